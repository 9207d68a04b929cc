// Command checkrates measures, on seeded simulations, how often the checks
// object to a sound study and how often each catches its own flaw.
//
//	go run ./internal/dev/checkrates -runs 200 -learners linear
//
// It exits 1 if sound studies fail more than 3% of the time or warn more than
// 15%, or if a flaw is caught less than 90% of the time.
package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/studyfile"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
)

const mostFailures, mostWarnings, leastCaught = 0.03, 0.15, 0.9

// A tally counts the runs of a world, or of several.
type tally struct {
	runs, failed, warned int            // warned includes failed
	flagged              map[string]int // by check
	placeboErrors        float64        // the sum of the placebo outcome's z
}

func (t *tally) add(r *result.Result) {
	failed, warned := false, false
	for _, c := range r.Checks {
		if c.Status == result.Warn || c.Status == result.Fail {
			t.flagged[c.Name]++
			failed, warned = failed || c.Status == result.Fail, true
		}
	}
	for _, p := range r.Placebos {
		if p.Kind == "outcome" {
			t.placeboErrors += float64(p.Estimate / p.StdError)
		}
	}
	t.runs++
	if failed {
		t.failed++
	}
	if warned {
		t.warned++
	}
}

func (t tally) share(count int) float64 { return float64(count) / float64(t.runs) }

// simulate runs a world's study on fresh data so many times.
func (w world) simulate(ctx context.Context, learners string, runs int, seed uint64) (tally, error) {
	t := tally{flagged: map[string]int{}}
	if w.randomised { // Its propensity is known.
		learners = "{outcome: " + learners + "}"
	}
	// Sensitivity is off: it never fails, and its warning is about the effect, not the data or the fit.
	const common = "data: simulated\ntreatment: a\noutcome: y\ncovariates: ['x*']\nsensitivity: false\n"
	file, err := studyfile.Parse(w.name, fmt.Appendf(nil, common+"learners: %s\n%s", learners, w.study))
	if err != nil {
		return t, err
	}
	for run := range runs {
		data, err := w.draw(num.Seed(seed).For(fmt.Sprint(w.name, run)).Rand())
		if err != nil {
			return t, err
		}
		file.Spec.Crossfit.Seed = &run
		out, err := pipeline.Run(ctx, file.Spec, pipeline.Options{Table: data})
		if err != nil {
			return t, fmt.Errorf("%s, run %d: %w", w.name, run, err)
		}
		if e := out.Result.Estimates[0]; w.flaw == "" && !num.Finite(float64(e.Estimate+e.StdError)) {
			return t, fmt.Errorf("%s, run %d: a sound study has no estimate", w.name, run)
		}
		t.add(out.Result)
	}
	return t, nil
}

func (w world) describe(t tally) string {
	var flagged []string
	for _, name := range slices.Sorted(maps.Keys(t.flagged)) {
		flagged = append(flagged, fmt.Sprint(name, " ", t.flagged[name]))
	}
	line := fmt.Sprintf("fail %5.1f%%  warn %5.1f%%", 100*t.share(t.failed), 100*t.share(t.warned))
	if w.flaw != "" {
		line = fmt.Sprintf("caught %5.1f%%", 100*t.share(t.flagged[w.flaw]))
	}
	if w.hidden {
		line += fmt.Sprintf(", z %.1f", math.Abs(t.placeboErrors)/float64(t.runs))
	}
	return fmt.Sprintf("%-20s %5d runs  %-25s %s", w.name, t.runs, line, strings.Join(flagged, ", "))
}

func main() {
	runs := flag.Int("runs", 200, "the runs of each world")
	learners := flag.String("learners", "auto", "the learners' kind")
	only := flag.String("only", "", "a regular expression for the worlds to run")
	seed := flag.Uint64("seed", 1, "the seed of the data")
	flag.Parse()
	if err := measure(*only, *learners, *runs, *seed); err != nil {
		fmt.Fprintln(os.Stderr, "checkrates:", err)
		os.Exit(1)
	}
}

func measure(only, learners string, runs int, seed uint64) error {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	var sound tally
	var missed []string
	for _, w := range worlds {
		if !wanted.MatchString(w.name) || w.curved && learners == "linear" {
			continue
		}
		t, err := w.simulate(context.Background(), learners, runs, seed)
		if err != nil {
			return err
		}
		fmt.Println(w.describe(t))
		if w.flaw == "" {
			sound.runs, sound.failed, sound.warned = sound.runs+t.runs, sound.failed+t.failed, sound.warned+t.warned
		} else if t.share(t.flagged[w.flaw]) < leastCaught {
			missed = append(missed, w.name)
		}
	}
	if sound.runs > 0 {
		all := world{name: "all sound studies"}
		fmt.Println(all.describe(sound))
		if sound.share(sound.failed) > mostFailures || sound.share(sound.warned) > mostWarnings {
			missed = append(missed, all.name)
		}
	}
	if len(missed) > 0 {
		return fmt.Errorf("off target: %s", strings.Join(missed, ", "))
	}
	return nil
}
