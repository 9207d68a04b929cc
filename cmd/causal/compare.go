package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/command/compare"
	"github.com/causal/causal/internal/output/runfolder"
	"github.com/causal/causal/pipeline/result"
)

var errMovedTooFar = errors.New("past --max-move")

func compareCommand(c *console) *cobra.Command {
	var flags outputFlags
	var figures figureFlags
	var maxMove float64
	cmd := &cobra.Command{
		Use:   "compare DIR DIR...",
		Short: "Set runs side by side: what moved, and what changed in the study or the data",
		Long: "Compare runs, given from the oldest to the newest, in the terminal and as a page.\n" +
			"It leads with the move between the last two. Only each run's results.json is read.",
		Example: "  causal compare last-week causal-out\n  causal compare monday tuesday wednesday --max-move 2",
		Args:    takes(2, unlimited),
		RunE: func(cmd *cobra.Command, args []string) error {
			if maxMove < 0 || !num.Finite(maxMove) {
				return fault.New("%v is not a number of standard errors", maxMove).At("--max-move").
					Try("give 0 or more, as in --max-move 2")
			}
			if err := figures.open(c); err != nil {
				return err
			}
			runs, err := readRuns(cmd.Context(), args)
			if err != nil {
				return err
			}
			r, err := compare.Runs(runs)
			var tooFar string
			if err == nil && cmd.Flags().Changed("max-move") {
				tooFar, err = compare.Gate(r, runs, maxMove)
			}
			if err != nil {
				return err
			}
			dir, err := openFolder(cmd.Context(), flags.out)
			if err != nil {
				return err
			}
			if err := writeComparison(cmd.Context(), dir, r, figures); err != nil {
				return err
			}
			if err := flags.print(c, dir.String(), r); err != nil || tooFar == "" {
				return err
			}
			return fmt.Errorf("%w %g: %s", errMovedTooFar, maxMove, tooFar)
		},
	}
	flags.add(cmd.Flags(), "causal-compare", "write the comparison to this `DIR`")
	cmd.Flags().Float64Var(&maxMove, "max-move", 0,
		"exit 3 if a primary estimate moved by more than `Z` standard errors between the last two runs")
	figures.add(cmd.Flags())
	return cmd
}

// readRuns names each run by its folder's last part, unless two would share it.
func readRuns(ctx context.Context, args []string) ([]compare.Run, error) {
	var runs []compare.Run
	short := map[string]bool{}
	for _, arg := range args {
		dir, err := openFolder(ctx, runDir(arg))
		if err != nil {
			return nil, err
		}
		r, _, err := readResult(ctx, dir)
		if err != nil {
			return nil, err
		}
		runs = append(runs, compare.Run{Name: dir.String(), Result: r})
		short[filepath.Base(dir.String())] = true
	}
	if len(short) == len(runs) {
		for i := range runs {
			runs[i].Name = filepath.Base(runs[i].Name)
		}
	}
	return runs, nil
}

// writeComparison replaces an earlier comparison, but never a run, which took work to make.
func writeComparison(ctx context.Context, out folder, r *result.Result, figures figureFlags) error {
	if stored, err := out.Read(ctx, runfolder.Marker); err == nil {
		var earlier result.Result
		if json.Unmarshal(stored, &earlier) != nil || !compare.Made(&earlier) {
			return fault.New("this folder holds a run, which the comparison would replace").At("%s", out).
				Try("name another --out")
		}
	}
	files, err := reportFiles(r)
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(f runfolder.File) bool { return f.Name == "estimates.csv" })
	drawn, err := figures.files(r)
	if err != nil {
		return err
	}
	return out.Write(ctx, append(slices.Concat(files, drawn), resultsFile(r)))
}
