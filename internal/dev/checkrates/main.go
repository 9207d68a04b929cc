// Command checkrates measures, on seeded simulations, how often the checks object to a sound
// study, how often its 95% interval covers the truth, and how often each check catches its own flaw.
//
//	go run ./internal/dev/checkrates -learners linear -runs 200 -only 'panel|rare'
//
// It prints the tables of docs/checks.md. It exits 1 if sound studies fail more than 1% of the time or warn
// more than 10%, if any world's intervals cover under 92%, or if a flaw is caught less than 90% of the time.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
)

const mostFailures, mostWarnings, leastCovered, leastCaught = 0.01, 0.1, 0.92, 0.9

// A tally counts the runs of a world, or of several.
type tally struct {
	runs, covered  int
	failed, warned int            // warned includes failed
	flagged        map[string]int // by check
}

// count adds one run, and logs the checks that objected to it.
func (t *tally) count(r *result.Result, truth float64, log io.Writer) {
	failed, warned := false, false
	for _, c := range r.Checks {
		if c.Status == result.Warn || c.Status == result.Fail {
			t.flagged[c.Name]++
			failed, warned = failed || c.Status == result.Fail, true
			fmt.Fprintf(log, "run %d: %s %s: %s\n", t.runs, c.Status, c.Name, c.Message)
		}
	}
	e := r.Estimates[0]
	t.runs++
	t.covered += int(num.Indicator(float64(e.CILow) <= truth && truth <= float64(e.CIHigh)))
	t.failed += int(num.Indicator(failed))
	t.warned += int(num.Indicator(warned))
}

func (t *tally) add(other tally) {
	t.runs, t.covered = t.runs+other.runs, t.covered+other.covered
	t.failed, t.warned = t.failed+other.failed, t.warned+other.warned
}

func (t tally) share(count int) float64 { return float64(count) / float64(t.runs) }

// A plan says how each world is run.
type plan struct {
	learners string
	runs     int
	seed     uint64
	log      io.Writer
}

// simulate runs a world's study on fresh data so many times.
func (w world) simulate(ctx context.Context, p plan) (tally, error) {
	t := tally{flagged: map[string]int{}}
	// Sensitivity is off: it never fails, and its warning is about the effect, not the data or the fit.
	text := "data: simulated\ntreatment: a\noutcome: y\nsensitivity: false\n" + w.study
	switch {
	case w.covariates < 0:
	case w.randomised: // Its propensity is known.
		text += "covariates: ['x*']\nlearners: {outcome: " + p.learners + "}\n"
	default:
		text += "covariates: ['x*']\nlearners: " + p.learners + "\n"
	}
	file, err := studyfile.Parse(w.name, []byte(text))
	if err != nil {
		return t, err
	}
	for run := range p.runs {
		drawn := w.draw(num.Seed(p.seed).For(fmt.Sprint(w.name, run)).Rand())
		for slices.Max(drawn.columns["y"]) == 0 { // With no event at all, there is nothing to study.
			drawn = w.draw(drawn.random)
		}
		data, err := drawn.table()
		if err != nil {
			return t, err
		}
		file.Spec.Crossfit.Seed = &run
		out, err := pipeline.Run(ctx, file.Spec, pipeline.Options{Table: data})
		if err != nil {
			return t, fmt.Errorf("%s, run %d: %w", w.name, run, err)
		}
		t.count(out.Result, drawn.truth, p.log)
	}
	return t, nil
}

// row is the world's line of its table.
func (w world) row(t tally) string {
	percent := func(count int) string { return fmt.Sprintf("%.1f%%", 100*t.share(count)) }
	if w.flaw != "" {
		return fmt.Sprintf("| %s | `%s` | %s |", w.name, w.flaw, percent(t.flagged[w.flaw]))
	}
	var flagged []string
	for _, name := range slices.Sorted(maps.Keys(t.flagged)) {
		flagged = append(flagged, fmt.Sprintf("`%s` %d", name, t.flagged[name]))
	}
	return fmt.Sprintf("| %s | %s | %s | %s | %s |",
		w.name, percent(t.covered), percent(t.failed), percent(t.warned), strings.Join(flagged, ", "))
}

func main() {
	p := plan{log: io.Discard}
	flag.IntVar(&p.runs, "runs", 200, "the runs of each world")
	flag.StringVar(&p.learners, "learners", "auto", "the learners' kind")
	flag.Uint64Var(&p.seed, "seed", 1, "the seed of the data")
	only := flag.String("only", "", "a regular expression for the worlds to run, by name, by check, or as `sound`")
	verbose := flag.Bool("v", false, "print each objection on standard error")
	flag.Parse()
	if *verbose {
		p.log = os.Stderr
	}
	if err := measure(*only, p); err != nil {
		fmt.Fprintln(os.Stderr, "checkrates:", err)
		os.Exit(1)
	}
}

func measure(only string, p plan) error {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	var sound, flawed []world
	for _, w := range worlds {
		switch {
		case !wanted.MatchString(w.name) && !wanted.MatchString(cmp.Or(w.flaw, "sound")):
		case w.curved && p.learners == "linear":
		case w.flaw == "":
			sound = append(sound, w)
		default:
			flawed = append(flawed, w)
		}
	}
	if len(sound)+len(flawed) == 0 {
		return fmt.Errorf("no world matches %q", only)
	}
	return errors.Join(measureSound(sound, p), measureFlawed(flawed, p))
}

func measureSound(sound []world, p plan) (missed error) {
	if len(sound) == 0 {
		return nil
	}
	fmt.Printf("| sound world, %d runs each | covers | fails | warns or fails | objections |\n", p.runs)
	fmt.Println("|---|---|---|---|---|")
	var all tally
	for _, w := range sound {
		t, err := w.simulate(context.Background(), p)
		if err != nil {
			return err
		}
		fmt.Println(w.row(t))
		all.add(t)
		if t.share(t.covered) < leastCovered {
			missed = errors.Join(missed, fmt.Errorf("intervals cover too seldom: %s", w.name))
		}
	}
	fmt.Println(world{name: "**all**"}.row(all) + "\n")
	if all.share(all.failed) > mostFailures || all.share(all.warned) > mostWarnings {
		missed = errors.Join(missed, errors.New("sound studies draw too many objections"))
	}
	return missed
}

func measureFlawed(flawed []world, p plan) (missed error) {
	if len(flawed) == 0 {
		return nil
	}
	fmt.Printf("| flaw, %d runs each | check | caught |\n|---|---|---|\n", p.runs)
	for _, w := range flawed {
		t, err := w.simulate(context.Background(), p)
		if err != nil {
			return err
		}
		fmt.Println(w.row(t))
		if t.share(t.flagged[w.flaw]) < leastCaught {
			missed = errors.Join(missed, fmt.Errorf("caught too seldom: %s", w.name))
		}
	}
	return missed
}
