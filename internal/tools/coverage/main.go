// Command coverage runs the simulation suite and prints a Markdown table: how
// often a learner's intervals cover, and its error and width as multiples of
// those of AIPTW given the true functions.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/causal/causal/internal/num"
	"github.com/causal/causal/internal/tools/coverage/suite"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "coverage:", err)
		os.Exit(1)
	}
}

func run() error {
	learner := flag.String("learner", "auto", "the kind of learner for both roles")
	names := flag.String("designs", "", "the designs to run, with commas between; all by default")
	seeds := flag.Int("seeds", 200, "the number of samples from each design")
	first := flag.Int("first", 1, "the first seed; tune on seeds above 1000, and keep the rest for judging")
	threads := flag.Int("threads", 0, "the number of threads; all by default")
	flag.Parse()
	designs, err := named(*names)
	if err != nil {
		return err
	}
	if *seeds < 1 {
		return fmt.Errorf("-seeds is %d, and must be at least 1", *seeds)
	}
	ctx := num.WithThreads(context.Background(), *threads)
	fmt.Println("| design | size | coverage | oracle's | RMSE | width | bias | gap | outcome error |\n|---|---|---|---|---|---|---|---|---|")
	var scores []suite.Score
	for _, d := range designs {
		s, err := d.Score(ctx, *learner, *first, *seeds)
		if err != nil {
			return err
		}
		scores = append(scores, s)
		printRow(d.Name, fmt.Sprintf("%s × %d", num.Count(d.Rows), d.Columns), s)
	}
	printRow("all", "", suite.Overall(scores))
	return nil
}

func named(names string) ([]suite.Design, error) {
	all := suite.Designs()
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
	fmt.Printf("| %-8s | %11s | %5.1f%% | %5.1f%% | %.2f | %.2f | %+.2f | %.3f | %.4f |\n",
		name, size, 100*s.Coverage, 100*s.OracleCoverage, s.RMSE, s.Width, s.Bias, s.Gap, s.OutcomeError)
}
