// Command coverage runs the simulation suite and prints a Markdown table: how
// often a learner's intervals cover, and its error and width as multiples of
// those of AIPTW given the true functions. Interrupted, it reports the seeds that
// it has finished.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/coverage/suite"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "coverage:", err)
		os.Exit(1)
	}
}

func run() error {
	learner := flag.String("learner", "auto", "the kind of learner for both roles")
	names := flag.String("designs", "", "the designs to run, with commas between; all that auto is tuned on by default")
	heldOut := flag.Bool("held-out", false, "run the designs that have no part in tuning instead")
	seeds := flag.Int("seeds", 200, "the number of samples from each design")
	first := flag.Int("first", 1, "the first seed; tune on seeds above 1000, and keep the rest for judging")
	threads := flag.Int("threads", 0, "the number of threads; all by default")
	export := flag.String("export", "", "a folder to write the samples to, for a peer, in place of running them")
	flag.Parse()
	designs, err := named(*names, *heldOut)
	if err != nil {
		return err
	}
	if *seeds < 1 {
		return fmt.Errorf("-seeds is %d, and must be at least 1", *seeds)
	}
	if *export != "" {
		return suite.Export(*export, designs, *first, *seeds)
	}
	ctx, stop := signal.NotifyContext(num.WithThreads(context.Background(), *threads), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var rounds [][]suite.Trial
	for seed := *first; seed < *first+*seeds; seed++ {
		trials, err := suite.Round(ctx, designs, *learner, seed)
		if ctx.Err() != nil && len(rounds) > 0 {
			break
		}
		if err != nil {
			return err
		}
		rounds = append(rounds, trials)
		fmt.Fprintf(os.Stderr, "\r%d of %d seeds", len(rounds), *seeds)
	}
	fmt.Fprintln(os.Stderr)
	fmt.Printf("Seeds %d to %d.\n\n", *first, *first+len(rounds)-1)
	fmt.Println("| design | size | coverage | oracle's | RMSE | width | bias | gap |")
	fmt.Println("|---|---|---|---|---|---|---|---|")
	scores := suite.Scores(designs, rounds)
	for k, d := range designs {
		printRow(d.Name, fmt.Sprintf("%s × %d", num.Count(d.Rows), d.Columns()), scores[k])
	}
	printRow("all", "", suite.Overall(scores))
	return nil
}

func named(names string, heldOut bool) ([]suite.Design, error) {
	all := suite.Designs()
	if heldOut {
		all = suite.HeldOut()
	}
	if names == "" {
		return all, nil
	}
	var chosen []suite.Design
	for name := range strings.SplitSeq(names, ",") {
		k := slices.IndexFunc(all, func(d suite.Design) bool { return d.Name == name })
		if k < 0 {
			return nil, fmt.Errorf("there is no design %q", name)
		}
		chosen = append(chosen, all[k])
	}
	return chosen, nil
}

func printRow(name, size string, s suite.Score) {
	fmt.Printf("| %-10s | %11s | %5.1f%% | %5.1f%% | %.2f | %.2f | %+.2f | %.3f |\n",
		name, size, 100*s.Coverage, 100*s.OracleCoverage, s.RMSE, s.Width, s.Bias, s.Gap)
}
