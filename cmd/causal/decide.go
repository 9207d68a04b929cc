package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/output/runfolder"
	"github.com/causal/causal/internal/output/sink"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/reports"
)

// decisions lists the commands below decide, in the order of the help.
var decisions = []func(*decider) *cobra.Command{
	testAndRollCommand,
	allocateCommand,
	evaluateCommand,
	policyCommand,
	applyCommand,
	mdpCommand,
	lstdCommand,
	fittedQCommand,
	diagramCommand,
}

func decideCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "decide",
		Short: "Size a test, share out a batch, or value and learn policies from logs",
		Long:  "Go from effects to decisions. Each command prints its answer, and with --out also writes a report.",
		Example: "  causal decide test-and-roll --population 100000 --mean 0.05 --prior-sd 0.005\n" +
			"  causal demo policy",
	}
	subcommandOnly(cmd)
	for _, decision := range decisions {
		cmd.AddCommand(decision(&decider{c: c}))
	}
	return cmd
}

// A decider carries one decision from its flags to its output.
type decider struct {
	runFlags
	c        *console
	study    *studyfile.File // the keys that say how to read and fit
	keys     []keyFlag
	apply    string
	extra    []runfolder.File
	progress *progress
	// sheetOut sends the result's table to standard output, where there is no folder for it.
	sheetOut bool
}

// finish adds the flags that every decision takes, after the command's own, and makes it run work.
func (d *decider) finish(cmd *cobra.Command, work func(ctx context.Context, args []string) (decide.Decision, error), required ...string) *cobra.Command {
	flags := cmd.Flags()
	d.outputFlags.add(flags, "", "also write the report and the results to this `DIR`")
	listUnder(machineHeading, flags, func(flags *pflag.FlagSet) { flags.IntVar(&d.machine.threads, "threads", 0, threadsUsage) })
	for _, name := range required {
		flags.Lookup(name).Usage += " (required)"
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, err := d.machine.apply(cmd.Context())
		if err = errors.Join(err, d.loadKeys(cmd, args)); err != nil {
			return err
		}
		var destination folder
		if d.out != "" {
			if destination, err = openFolder(ctx, d.out); err == nil {
				err = destination.Check(ctx, runfolder.Marker, "report.html", "report.md")
			}
			if err != nil {
				return err
			}
		}
		d.progress = newProgress(d.c, d.quiet)
		decision, err := work(ctx, args)
		if d.progress.end(); err != nil {
			return d.study.Locate(err)
		}
		report := decision.Common()
		report.Notes = append(report.Notes, d.study.Notes...)
		if destination != nil {
			d.out = destination.String()
			if err := d.write(ctx, destination, decision); err != nil {
				return err
			}
		}
		if err := d.show(decision); err != nil {
			return err
		}
		return failedChecks(decision.Common().Checks, d.study.Spec.FailOn)
	}
	return cmd
}

// engine returns a fitter that shows its progress.
func (d *decider) engine(options nuisance.Options) *nuisance.Engine {
	d.progress.stage("fitting")
	options.Progress = d.progress.fits
	return nuisance.NewEngine(options)
}

func (d *decider) write(ctx context.Context, destination folder, decision decide.Decision) error {
	report, files := decision.Common(), d.extra
	for _, sheet := range report.Sheets {
		exact, shown, err := sheet.Tables()
		if err != nil {
			return err
		}
		if shown == nil {
			shown = exact
		} else {
			name := strings.TrimSuffix(sheet.Name, ".csv") + ".parquet"
			d.c.warn(fmt.Errorf("in %s, text that a spreadsheet would run as a formula starts with an apostrophe; %s has it unchanged", sheet.Name, name))
			files = append(files, runfolder.File{Name: name, Write: func(w io.Writer) error { return sink.Parquet(w, exact, "row") }})
		}
		files = append(files, runfolder.File{Name: sheet.Name, Write: func(w io.Writer) error { return sink.CSV(w, shown) }})
	}
	drawn, err := reportFiles(&report.Result)
	if err != nil {
		return err
	}
	files = append(files, drawn...)
	return destination.Write(ctx, append(files, resultsFile(decision)))
}

func (d *decider) show(decision decide.Decision) error {
	report := decision.Common()
	sheetOut := d.sheetOut && d.out == "" && !d.json
	if d.json || d.quiet || sheetOut || d.c.jsonLog {
		d.c.warnOfChecks(report.Checks)
	}
	switch {
	case d.json:
		return printJSON(d.c, decision)
	case sheetOut:
		for _, note := range report.Notes {
			d.c.warn(errors.New(printable(note)))
		}
		shown, guarded, err := report.Sheets[0].Tables()
		if err != nil {
			return err
		} else if guarded != nil {
			shown = guarded
			d.c.warn(errors.New("text that a spreadsheet would run as a formula starts with an apostrophe; with --out, a Parquet file has it unchanged"))
		}
		return sink.CSV(d.c.out, shown)
	case d.quiet:
		return nil
	}
	if err := reports.Summary(d.c.out, &report.Result); err != nil {
		return err
	}
	written := "Nothing was saved. For the report and results.json, add --out DIR.\n"
	if d.out != "" {
		written = "Report: " + inFolder(d.out, "report.html") + "\n"
		for _, sheet := range report.Sheets {
			written += "Table:  " + inFolder(d.out, sheet.Name) + "\n"
		}
	}
	_, err := fmt.Fprint(d.c.out, "\n", written)
	return err
}
