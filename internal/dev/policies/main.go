//go:build unix

// Command policies measures `causal decide learn` in simulated worlds whose best policy is known.
// It writes a line of JSON for each run. Given files of such lines, it sums them up as tables instead.
//
//	go run ./internal/dev/policies -seeds 5 > runs.jsonl
//	go run ./internal/dev/policies runs.jsonl
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide/learn"
	"github.com/causal/causal/internal/decide/learn/agent"
	"github.com/causal/causal/internal/dev/worlds"
	"github.com/causal/causal/pipeline/result"
)

// A run is what one log led to, beside the truth.
type run struct {
	World, Log string
	Seed       int
	Chosen     string
	Verdict    agent.Verdict
	// The true values of the logging policy, the best one, the one chosen, and each method's.
	Logging, Best, Value float64
	Methods              map[string]float64
	Valuations           []learn.Valuation
	Checks               []result.Check
	Seconds              float64 // on one thread
}

func main() {
	names := flag.String("worlds", "", "the worlds, with commas between them (default all)")
	logs := flag.String("logs", strings.Join(worlds.Qualities, ","), "the logging policies")
	first, seeds := flag.Int("first", 1001, "the first seed"), flag.Int("seeds", 1, "the runs for each world and log")
	method, steps := flag.String("method", learn.Auto, "the method"), flag.Int("steps", 20_000, "the steps in a log")
	imitate := flag.Bool("imitate", false, "hide the reward")
	flag.Parse()
	if flag.NArg() > 0 {
		check(summarise(flag.Args()))
		return
	}
	var all []*known
	for _, w := range worlds.All() {
		if *names == "" || slices.Contains(strings.Split(*names, ","), w.Name) {
			all = append(all, know(w))
		}
	}
	for seed := *first; seed < *first+*seeds; seed++ {
		for _, w := range all {
			for quality := range strings.SplitSeq(*logs, ",") {
				r, err := w.measure(quality, learn.Options{Method: *method}, *imitate, *steps, seed)
				check(err)
				check(json.NewEncoder(os.Stdout).Encode(r))
			}
		}
	}
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// A known world has the best policy's returns. Another policy is measured by its shortfall under the same noise.
type known struct {
	*worlds.World
	best    []float64
	logging map[string]float64
}

const manyEpisodes = 5_000

func know(w *worlds.World) *known {
	return &known{w, w.Returns(w.Policy("best"), manyEpisodes), map[string]float64{}}
}

func (w *known) value(p worlds.Policy, episodes int) float64 {
	return num.Mean(w.best, nil) + num.Mean(w.Returns(p, episodes), nil) - num.Mean(w.best[:episodes], nil)
}

func (w *known) measure(quality string, o learn.Options, imitate bool, steps, seed int) (run, error) {
	log, names := w.Log(w.Policy(quality), steps, num.Seed(seed))
	o.Steps, o.Level, o.Seed = names, 0.95, 1
	if imitate {
		o.Reward = ""
	}
	before := cpuSeconds()
	learned, err := learn.Run(num.WithThreads(context.Background(), 1), log, o)
	if err != nil {
		return run{}, err
	}
	r := run{
		World: w.Name, Log: quality, Seed: seed, Chosen: learned.Method, Verdict: learned.Policy.Verdict,
		Valuations: learned.Valuations, Checks: learned.Checks,
		Seconds: cpuSeconds() - before, Best: num.Mean(w.best, nil), Methods: map[string]float64{},
	}
	if _, found := w.logging[quality]; !found {
		w.logging[quality] = w.value(w.Policy(quality), manyEpisodes)
	}
	r.Logging, r.Value = w.logging[quality], w.value(w.Following(&learned.Policy.Frame, learned.Policy.Rule), 800)
	for _, c := range learned.Candidates {
		r.Methods[c.Method] = r.Value
		if c.Method != r.Chosen {
			r.Methods[c.Method] = w.value(w.Following(&learned.Policy.Frame, c.Rule), 200)
		}
	}
	return r, nil
}

func cpuSeconds() float64 {
	var u syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &u))
	return float64(u.Utime.Nano()+u.Stime.Nano()) / 1e9
}
