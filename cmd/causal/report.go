package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/output/runfolder"
	"github.com/causal/causal/pipeline/result"
)

func reportCommand(c *console) *cobra.Command {
	var flags outputFlags
	var figures figureFlags
	var digits int
	cmd := &cobra.Command{
		Use:   "report DIR",
		Short: "Draw a finished run's reports again, with no data and no fitting",
		Long: "Draw report.html, report.md, estimates.csv, plots/ and tables/ again from DIR/results.json, " +
			"and print the summary.\n" +
			"A report that was edited by hand is kept, under a name such as report.old.md.",
		Example: "  causal report causal-out\n  causal report causal-out --figures pdf --digits 3\n" +
			"  causal report s3://reports/orders --out orders",
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := figures.open(c); err != nil {
				return err
			}
			if digits < 0 || digits > 8 {
				return fault.New("`digits` must be from 0 to 8, but is %d", digits).At("--digits")
			}
			dir, err := openFolder(cmd.Context(), runDir(args[0]))
			if err != nil {
				return err
			}
			r, stored, err := readResult(cmd.Context(), dir)
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("digits") {
				r.Digits = &digits
			}
			files, err := figures.files(r)
			if err != nil {
				return err
			}
			if dir, err = redraw(cmd.Context(), c, dir, flags.out, r, stored, files); err != nil {
				return err
			}
			if flags.json { // A decision's results have fields of their own.
				_, err = c.out.Write(stored)
				return err
			}
			return flags.print(c, dir.String(), r)
		},
	}
	flags.add(cmd.Flags(), "", "write the reports and a copy of results.json to this `DIR` (default: the run's own)")
	figures.add(cmd.Flags())
	cmd.Flags().IntVar(&digits, "digits", 0, "show effects to `N` decimals (default: as the study says)")
	return cmd
}

// redraw writes the reports of the run in dir, there or to out, and returns the folder that has them.
func redraw(
	ctx context.Context, c *console, dir folder, out string, r *result.Result, stored []byte, figures []runfolder.File,
) (folder, error) {
	files, err := reportFiles(r)
	if err != nil {
		return nil, err
	}
	files = append(files, figures...)
	if out != "" {
		if dir, err = openFolder(ctx, out); err != nil {
			return nil, err
		}
		switch there, err := dir.Read(ctx, runfolder.Marker); {
		case errors.Is(err, fault.ErrInput): // It holds no run.
			return dir, dir.Write(ctx, append(files, runfolder.Bytes(runfolder.Marker, stored)))
		case err != nil:
			return nil, err
		case !bytes.Equal(there, stored):
			return nil, fault.New("this folder holds another run, which the reports would replace").At("%s", dir).
				Try("name another --out")
		}
	}
	return dir, dir.Update(ctx, files, func(from, to string) {
		c.warn(fmt.Errorf("%s was not as a run left it, and is kept as %s", inFolder(dir.String(), from), to))
	})
}

// runDir lets results.json stand for the folder that holds it.
func runDir(arg string) string {
	if dir, found := strings.CutSuffix(filepath.ToSlash(arg), "/"+runfolder.Marker); found {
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
	where := inFolder(dir.String(), runfolder.Marker)
	// The format is read first, since a newer one may give other fields other shapes.
	var head struct{ Format int }
	r := new(result.Result)
	if err = json.Unmarshal(stored, &head); err == nil && head.Format > result.Format {
		return nil, nil, fault.New("a newer causal wrote this, in format %d; this one reads formats up to %d",
			head.Format, result.Format).
			At("%s", where).Try("upgrade causal, or run the study again with this one")
	}
	if err == nil {
		err = json.Unmarshal(stored, r)
	}
	switch {
	case err != nil:
		return nil, nil, fault.New("the file is damaged: %v", err).At("%s", where).Try("run the study again")
	case r.Format < 1:
		return nil, nil, fault.New("causal did not write this file: it has no format").At("%s", where).
			Try("name the --out folder of a run")
	}
	return r, stored, nil
}
