package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/output/runfolder"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
)

// runFlags say how a study is run, and where its results go.
type runFlags struct {
	outputFlags
	machine machineFlags
	fits    fitFlags
	figures figureFlags
}

func (f *runFlags) add(cmd *cobra.Command) {
	f.outputFlags.add(cmd.Flags(), "causal-out", "write the report and the results to this `DIR`")
	f.figures.add(cmd.Flags())
	f.machine.add(cmd.Flags())
	f.fits.add(cmd.Flags())
}

func runCommand(c *console) *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run STUDY.yaml | DATA",
		Short: "Estimate an effect, check it and write a report",
		Long: "Run a study: read the data, cross-fit the models, estimate the effect, " +
			"attack the answer and write a report.\n" +
			"Give a study file, or give the data and name its columns with flags. Flags override a study file's keys.",
		Example: "  causal run study.yaml --out results\n" +
			"  causal run data.parquet --treatment treat --outcome earnings --covariates 'age,educ,x*'\n" +
			"  causal run pupils.csv --design iv --instrument invited --treatment tutored --outcome score\n" +
			"  causal run clinics.csv --design did --unit clinic --time year " +
			"--first-treated adopted --outcome visits\n" +
			"  causal run study.yaml --set crossfit.repeats=5 --set placebo=false",
		Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := loadStudy(cmd, c, args)
			if err != nil {
				return err
			}
			return flags.run(cmd.Context(), c, file, pipeline.Options{Stdin: c.in})
		},
	}
	flags.add(cmd)
	addStudyFlags(cmd.Flags())
	return cmd
}

// run runs a study, writes its folder, with any extra files, and prints its result.
func (f *runFlags) run(
	ctx context.Context, c *console, file *studyfile.File, options pipeline.Options, extra ...runfolder.File,
) error {
	ctx, err := f.machine.apply(ctx)
	if err != nil {
		return err
	}
	if err := f.figures.open(c); err != nil {
		return err
	}
	destination, err := openFolder(ctx, f.out)
	if err != nil {
		return err
	}
	if err := destination.Check(ctx); err != nil {
		return err
	}
	if options.FS, err = dataFS(ctx, file.Spec.Data); err != nil {
		return err
	}
	fits, done, err := f.fits.open(ctx, c)
	if err != nil {
		return err
	}
	defer done()
	started, progress := time.Now(), newProgress(c, f.quiet)
	options.Threads, options.Memory = num.Threads(ctx), int64(f.machine.memory)
	options.Cache, options.Remote, options.Warn = fits.Cache, fits.Remote, fits.Warn
	options.Stage, options.Progress = progress.stage, progress.fits
	options.Streamed, options.RowsInBlocks = progress.streamed, true
	out, err := pipeline.Run(ctx, file.Spec, options)
	if err == nil {
		defer out.Close()
		out.Result.Notes = append(out.Result.Notes, file.Notes...)
		if c.caller.Holds(out.Study.Data) {
			out.Study.Data = "" // A data frame's file ends with the command.
		}
		progress.stage("writing")
		var figures []runfolder.File
		if figures, err = f.figures.files(out.Result); err == nil {
			err = writeRun(ctx, destination, out, options, started, append(figures, extra...))
		}
	}
	progress.end()
	if err != nil {
		return file.Locate(err)
	}
	c.finished("the run is written", destination.String(), out.FitsRun, out.FitsCached, started)
	if err := f.print(c, destination.String(), out.Result); err != nil {
		return err
	}
	return errors.Join(failedChecks(out.Result.Checks, out.Study.FailOn), failedVariants(out))
}

// failedVariants holds each variant to the study's `fail_on`, or to its own.
func failedVariants(out *pipeline.Output) error {
	var failures []error
	for k, v := range out.Result.Variants {
		varied, _ := studyfile.Vary(out.Study, out.Study.Variants[k]) // It has been run.
		if err := failedChecks(v.Checks, varied.FailOn); err != nil {
			failures = append(failures, fmt.Errorf("variant %q: %w", v.Name, err))
		}
	}
	return errors.Join(failures...)
}

// finished logs the end of a command that fits.
func (c *console) finished(message, out string, fitsRun, fitsCached int, started time.Time) {
	c.event("finished", message, slog.String("out", out),
		slog.Int("fits_run", fitsRun), slog.Int("fits_cached", fitsCached),
		slog.Float64("seconds", time.Since(started).Seconds()))
}

func failedChecks(checks []result.Check, failOn []string) error {
	var failed []string
	for _, check := range checks {
		if check.Status == result.Fail && slices.Contains(failOn, check.Name) {
			failed = append(failed, check.Name)
		}
	}
	if failed == nil {
		return nil
	}
	return fmt.Errorf("%w: %s", errCheckFailed, strings.Join(failed, ", "))
}
