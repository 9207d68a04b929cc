package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/attack/hetero"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/internal/output/runfolder"
	"github.com/causal/causal/internal/output/sink"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
	"github.com/causal/causal/reports"
)

// decisions lists the commands below decide, in the order of the help.
var decisions = []func(*decider) *cobra.Command{
	powerCommand,
	testAndRollCommand,
	allocateCommand,
	evaluateCommand,
	policyCommand,
	applyCommand,
	mdpCommand,
	lstdCommand,
	fittedQCommand,
	learnCommand,
	diagramCommand,
	labelCommand,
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

	readsTable, fitsModels bool             // these decide which of the machine's flags it takes
	fitting                nuisance.Options // the cache and the workers, once they are open
	engine                 *nuisance.Engine // nil until it fits
}

// A method makes a decision from a command's arguments, once its flags are read.
type method func(ctx context.Context, args []string) (decide.Decision, error)

// finish adds the flags that every decision takes, after the command's own, and makes it run work.
func (d *decider) finish(cmd *cobra.Command, work method, required ...string) *cobra.Command {
	flags := cmd.Flags()
	d.outputFlags.add(flags, "", "also write the report and the results to this `DIR`")
	if d.readsTable {
		d.machine.add(flags)
	} else {
		d.machine.addThreads(flags)
	}
	if d.fitsModels {
		d.fits.add(flags)
	}
	for _, name := range required {
		flags.Lookup(name).Usage += " (required)"
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return d.decide(cmd, args, work) }
	return cmd
}

// decide makes the decision, writes any folder, and prints the answer.
func (d *decider) decide(cmd *cobra.Command, args []string, work method) error {
	ctx, err := d.machine.apply(cmd.Context())
	if err = errors.Join(err, d.loadKeys(cmd, args)); err != nil {
		return err
	}
	destination, err := d.destination(ctx)
	if err != nil {
		return err
	}
	if d.fitsModels {
		var done func()
		if d.fitting, done, err = d.fits.open(ctx, d.c); err != nil {
			return err
		}
		defer done()
	}
	started := time.Now()
	d.progress = newProgress(d.c, d.quiet)
	decision, err := work(ctx, args)
	d.progress.end()
	if err != nil {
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
	if d.engine != nil {
		fitsRun, fitsCached := d.engine.Fits()
		d.c.finished("the decision is made", d.out, fitsRun, fitsCached, started)
	}
	if err := d.show(decision); err != nil {
		return err
	}
	return failedChecks(report.Checks, d.study.Spec.FailOn)
}

// destination returns the folder that --out names, or nil without one.
func (d *decider) destination(ctx context.Context) (folder, error) {
	if d.out == "" {
		return nil, nil
	}
	dir, err := openFolder(ctx, d.out)
	if err != nil {
		return nil, err
	}
	return dir, dir.Check(ctx, runfolder.Marker, "report.html", "report.md")
}

// source returns where a study's data lies.
func (d *decider) source(ctx context.Context, s spec.Spec) (decide.Source, error) {
	files, err := dataFS(ctx, s.Data)
	return decide.Source{Spec: s, FS: files, Stdin: d.c.in, Memory: d.machine.memoryLimit()}, err
}

// read returns the command's log.
func (d *decider) read(ctx context.Context, need decide.Need) (decide.Log, error) {
	src, err := d.source(ctx, d.study.Spec)
	if err != nil {
		return decide.Log{}, err
	}
	return src.Read(ctx, need)
}

// target returns the table named by --apply, or nil if there is none.
func (d *decider) target(ctx context.Context, log decide.Log, patterns []string) (*decide.Target, error) {
	if d.apply == "" {
		return nil, nil
	}
	s := d.study.Spec
	s.Data, s.Query = d.apply, ""
	src, err := d.source(ctx, s)
	if err != nil {
		return nil, err
	}
	return src.TargetOf(ctx, log, patterns)
}

// fitter returns an engine that keeps to the log's plan for memory, and shows its progress.
func (d *decider) fitter(ctx context.Context, log decide.Log) *nuisance.Engine {
	d.progress.stage("fitting")
	d.fitting.Progress, d.fitting.Memory = d.progress.fits, log.Memory.ScratchLimit(num.Threads(ctx))
	d.engine = nuisance.NewEngine(d.fitting)
	return d.engine
}

func (d *decider) write(ctx context.Context, destination folder, decision decide.Decision) error {
	report, files := decision.Common(), d.extra
	for _, sheet := range report.Sheets {
		exact, shown, err := sheet.Tables()
		if err != nil {
			return err
		}
		name := strings.TrimSuffix(sheet.Name, ".csv") + ".parquet"
		if shown != nil && d.c.caller == nil {
			d.c.warn(fmt.Errorf("in %s, text that a spreadsheet would run as a formula starts with an apostrophe; "+
				"%s has it unchanged", sheet.Name, name))
		}
		if shown != nil || d.c.caller != nil { // Python reads this, in which the columns keep their types.
			files = append(files, runfolder.File{Name: name, Write: func(w io.Writer) error {
				return sink.Parquet(w, exact, "row")
			}})
		}
		write := func(w io.Writer) error { return sink.CSV(w, cmp.Or(shown, exact)) }
		files = append(files, runfolder.File{Name: sheet.Name, Write: write})
	}
	if report.Effects != nil {
		files = append(files, runfolder.Bytes(hetero.ModelFile, report.Effects))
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
			d.c.warn(errors.New("text that a spreadsheet would run as a formula starts with an apostrophe; " +
				"with --out, a Parquet file has it unchanged"))
		}
		return printData(d.c, func(w io.Writer) error { return sink.CSV(w, shown) })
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
	_, err := fmt.Fprint(d.c.out, "\n", printableLines(written))
	return err
}
