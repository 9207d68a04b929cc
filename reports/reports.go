// Package reports turns a result into what people read: a page that works
// offline, Markdown, a table of estimates, plots, and a summary for a terminal.
// It reads nothing but the result, and treats all of the result's text as text.
package reports

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports/internal/plot"
)

// A File is one artifact. Its name is a relative path, with forward slashes.
type File struct {
	Name string
	Data []byte
}

// Render returns report.html, report.md, estimates.csv, a file under plots/ for each
// figure, and under tables/ those for a paper. The same result always gives the same bytes.
func Render(r *result.Result) ([]File, error) {
	r, err := asStored(r)
	if err != nil {
		return nil, err
	}
	s, p, err := shown(r)
	if err != nil {
		return nil, err
	}
	html, err := p.html()
	if err != nil {
		return nil, fmt.Errorf("drawing report.html: %w", err)
	}
	estimates, err := estimatesCSV(r.Estimates)
	if err != nil {
		return nil, fmt.Errorf("writing estimates.csv: %w", err)
	}
	files := []File{{"report.html", html}, {"report.md", p.markdown()}, {"estimates.csv", estimates}}
	for _, f := range p.figures() {
		files = append(files, File{plotPath(f), []byte(plot.SVG(*f, plot.Options{Width: plot.Wide, Standalone: true}))})
	}
	tables, err := s.tableFiles()
	if err != nil {
		return nil, fmt.Errorf("writing tables/: %w", err)
	}
	return append(files, tables...), nil
}

func plotPath(f *result.Figure) string { return "plots/" + f.Name + ".svg" }

// asStored returns a copy of r as it reads back from results.json, which holds
// no infinity, so that a report drawn later is the one that was drawn at first.
func asStored(r *result.Result) (*result.Result, error) {
	if r == nil {
		return nil, errors.New("there is no result to report")
	}
	if r.Format > result.Format {
		return nil, fmt.Errorf("the result is of format %d, and this release reads formats up to %d",
			r.Format, result.Format)
	}
	stored := new(result.Result)
	data, err := json.Marshal(r)
	if err == nil {
		err = json.Unmarshal(data, stored)
	}
	if err != nil {
		return nil, fmt.Errorf("copying the result: %w", err)
	}
	return stored, nil
}
