package main

import (
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/output/runfolder"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports"
)

// figureFlags ask for a report's figures as files for a manuscript.
type figureFlags struct {
	formats nameList
	font    string
	options reports.FigureOptions
}

func (f *figureFlags) add(flags *pflag.FlagSet) {
	flags.Var(&f.formats, "figures", "also write figures/, with no titles, in these `FORMATS`: pdf, png, svg")
	flags.StringVar(&f.font, "font", "", "a font's `FILE`, for the figures' text beyond Latin, Greek and Cyrillic")
}

// open reads the font, and refuses what could not be drawn, before any work is done.
func (f *figureFlags) open(c *console) (err error) {
	f.options = reports.FigureOptions{Warn: c.warn}
	for _, format := range f.formats {
		f.options.Formats = append(f.options.Formats, strings.ToLower(format))
	}
	if f.font != "" && len(f.formats) == 0 {
		return fault.New("only --figures has a use for a font").At("--font").Try("add --figures pdf")
	}
	if f.font != "" {
		if f.options.Font, err = os.ReadFile(f.font); err != nil {
			return fault.New("%v", err).At("--font").Try("give the path of a .ttf, .otf or .ttc file")
		}
	}
	_, err = f.files(&result.Result{})
	return err
}

// files draws the figures, if any were asked for.
func (f *figureFlags) files(r *result.Result) ([]runfolder.File, error) {
	if len(f.formats) == 0 {
		return nil, nil
	}
	return folderFiles(reports.Figures(r, f.options))
}
