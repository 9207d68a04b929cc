package reports

import (
	"errors"
	"fmt"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports/internal/plot"
)

// FigureOptions say how [Figures] draws.
type FigureOptions struct {
	// Formats are any of pdf, png and svg.
	Formats []string
	// Font, if not nil, is a TrueType or OpenType file for the characters of a PDF or PNG that the built-in
	// font lacks. That one has the Latin, Greek and Cyrillic alphabets.
	Font []byte
	// Warn, if not nil, is told of figures that are left out, because their text would not come out right.
	Warn func(error)
}

var figureFormats = []string{"pdf", "png", "svg"}

// Figures returns each figure of the report for a manuscript, under figures/: 6.5 inches wide, and with no title.
// The same result always gives the same bytes.
func Figures(r *result.Result, o FigureOptions) ([]File, error) {
	for _, format := range o.Formats {
		if !slices.Contains(figureFormats, format) {
			return nil, fault.New("figures cannot be drawn as %q", format).
				Try("%s", fault.Suggest(format, figureFormats))
		}
	}
	face, err := plot.NewTypeface(o.Font)
	if err != nil {
		return nil, fault.New("the font cannot be read: %v", err).Try("give a .ttf, .otf or .ttc file")
	}
	if r, err = asStored(r); err != nil {
		return nil, err
	}
	_, p, err := shown(r)
	if err != nil {
		return nil, err
	}
	var files []File
	var left unset
	for _, f := range p.figures() {
		d := plot.Draw(*f, plot.Options{Width: plot.Printed, Margin: 4})
		for _, format := range figureFormats {
			if !slices.Contains(o.Formats, format) || format != "svg" && left.add(f.Name, face, d) {
				continue
			}
			data, err := encoded(d, format, face)
			if err != nil {
				return nil, fmt.Errorf("drawing %s.%s: %w", f.Name, format, err)
			}
			files = append(files, File{"figures/" + f.Name + "." + format, data})
		}
	}
	if left.figures != nil && o.Warn != nil {
		o.Warn(left.warning())
	}
	return files, nil
}

func encoded(d plot.Drawing, format string, face *plot.Typeface) ([]byte, error) {
	switch format {
	case "pdf":
		return d.PDF(face)
	case "png":
		return d.PNG(face)
	}
	return []byte(d.SVG()), nil
}

// unset gathers the figures whose text cannot be set, and the characters to blame.
type unset struct {
	figures           []string
	lacking, unshaped []rune
}

// add reports whether the drawing is one of them.
func (u *unset) add(name string, face *plot.Typeface, d plot.Drawing) bool {
	lacking, unshaped := face.Unset(d)
	if lacking == nil && unshaped == nil {
		return false
	}
	u.figures = slices.Compact(append(u.figures, name))
	u.lacking, u.unshaped = append(u.lacking, lacking...), append(u.unshaped, unshaped...)
	return true
}

func (u unset) warning() error {
	some := func(chars []rune) string {
		chars = slices.Compact(slices.Sorted(slices.Values(chars)))
		return string(chars[:min(len(chars), 8)])
	}
	words := "no PDF or PNG is drawn of " + firstNames(u.figures)
	if u.lacking != nil {
		words += fmt.Sprintf("; the font lacks %q, so give one that has them with --font", some(u.lacking))
	}
	if u.unshaped != nil {
		words += fmt.Sprintf("; the script of %q is set only in SVG, so use --figures svg or other `labels`",
			some(u.unshaped))
	}
	return errors.New(words)
}
