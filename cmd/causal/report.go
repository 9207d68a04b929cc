package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/fault"
	"github.com/causal/causal/internal/runfolder"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports"
)

func reportCommand(c *console) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "report DIR",
		Short:   "Draw a finished run's reports again, with no data and no fitting",
		Long:    "Draw report.html, report.md, estimates.csv and plots/ again from DIR/results.json, and print the summary.",
		Example: "  causal report causal-out",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := openFolder(cmd.Context(), runDir(args[0]))
			if err != nil {
				return err
			}
			r, stored, err := readResult(cmd.Context(), dir)
			if err != nil {
				return err
			}
			files, err := reportFiles(r)
			if err != nil {
				return err
			}
			if err := dir.Update(cmd.Context(), files); err != nil {
				return err
			}
			if asJSON {
				_, err = c.out.Write(stored)
				return err
			}
			return printSummary(c, r, dir.String())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print results.json instead of the summary")
	return cmd
}

// runDir lets results.json stand for the folder that holds it.
func runDir(arg string) string {
	if dir, found := strings.CutSuffix(arg, "/"+runfolder.Marker); found {
		return dir
	}
	if arg == runfolder.Marker {
		return "."
	}
	return arg
}

// readResult returns the result in dir, and the bytes that it was read from.
func readResult(ctx context.Context, dir folder) (*result.Result, []byte, error) {
	stored, err := dir.Read(ctx, runfolder.Marker)
	if err != nil {
		return nil, nil, err
	}
	where := strings.TrimSuffix(dir.String(), "/") + "/" + runfolder.Marker
	// The format is read first, since a newer one may give other fields other shapes.
	var head struct{ Format int }
	r := new(result.Result)
	if err = json.Unmarshal(stored, &head); err == nil && head.Format > result.Format {
		return nil, nil, fault.New("a newer causal wrote this, in format %d; this one reads formats up to %d", head.Format, result.Format).
			At("%s", where).Try("upgrade causal, or run the study again with this one")
	}
	if err == nil {
		err = json.Unmarshal(stored, r)
	}
	switch {
	case err != nil:
		return nil, nil, fault.New("the file is damaged: %v", err).At("%s", where).Try("run the study again")
	case r.Format < 1:
		return nil, nil, fault.New("causal did not write this file: it has no format").At("%s", where).Try("name the --out folder of a run")
	}
	return r, stored, nil
}

func reportFiles(r *result.Result) ([]runfolder.File, error) {
	drawn, err := reports.Render(r)
	files := make([]runfolder.File, len(drawn))
	for i, f := range drawn {
		files[i] = runfolder.Bytes(f.Name, f.Data)
	}
	return files, err
}

func printSummary(c *console, r *result.Result, dir string) error {
	if err := reports.Summary(c.out, r); err != nil {
		return err
	}
	_, err := fmt.Fprintf(c.out, "\nReport: %s/report.html\n", strings.TrimSuffix(dir, "/"))
	return err
}
