package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/diagram"
	"github.com/causal/causal/internal/decide/testroll"
)

func testAndRollCommand(d *decider) *cobra.Command {
	var o testroll.Options
	cmd := &cobra.Command{
		Use:   "test-and-roll",
		Short: "Size an A/B test for the highest total, beside the classical size",
		Long: "Find how many people to test in each of two arms, so that the test and the roll-out of its winner\n" +
			"earn the most together. The outcome is a rate unless --noise-sd is given.",
		Example: "  causal decide test-and-roll --population 100000 --mean 0.68 --prior-sd 0.03\n" +
			"  causal decide test-and-roll --population 50000 --mean 42 --prior-sd 1.5 --noise-sd 30 --effect 1",
		Args: takes(0, 0),
	}
	flags := cmd.Flags()
	flags.IntVar(&o.Population, "population", 0, "the `NUMBER` of people in the test and the roll-out together")
	flags.Float64Var(&o.Mean, "mean", 0, "the expected `RATE` or amount for one person")
	flags.Float64Var(&o.PriorSD, "prior-sd", 0, "the standard deviation, `SD`, of an arm's true mean, from past tests")
	flags.Float64Var(&o.NoiseSD, "noise-sd", 0, "for an amount, its standard deviation, `SD`, between people")
	flags.Float64Var(&o.Effect, "effect", 0,
		"the `DIFFERENCE` that the classical test should detect (default: the one that the prior expects)")
	flags.Float64Var(&o.Power, "power", 0.8, "the classical test's `POWER`")
	flags.Float64Var(&o.Level, "level", 0.95, "the classical test's confidence `LEVEL`")
	return d.finish(cmd, func(context.Context, []string) (decide.Decision, error) {
		for _, name := range []string{"noise-sd", "effect"} {
			if value, _ := flags.GetFloat64(name); value == 0 && flags.Changed(name) {
				return nil, fault.New("--%s is 0, and must be a positive number", name)
			}
		}
		return testroll.Run(o)
	}, "population", "mean", "prior-sd")
}

func diagramCommand(d *decider) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diagram FILE.yaml",
		Short: "Solve an influence diagram or a partly observed process, and value information",
		Long: `Find the best policy of a small influence diagram, its expected utility, and what it would be worth
to learn each chance node before each decision. Decisions are taken in the order listed. For example:

  chance:
    weather: {states: [dry, rain], table: [0.7, 0.3]}
    forecast:
      states: [fine, wet]
      given: [weather]
      table: {dry: [0.8, 0.2], rain: [0.1, 0.9]}
  decisions:
    venue: {options: [garden, hall], knows: [forecast]}
  utilities:
    enjoyment:
      given: [venue, weather]
      table: {garden: {dry: 100, rain: 0}, hall: 60}

Or solve a process, in which one decision is taken again and again about a state that is never seen:

  process:
    states: [good, worn]
    actions: [run, fix]
    observations: [quiet, noisy]
    discount: 0.9
    next: {run: {good: [0.9, 0.1], worn: [0, 1]}, fix: [1, 0]}
    observe: {run: {good: [0.8, 0.2], worn: [0.3, 0.7]}, fix: [1, 0]}
    reward: {run: {good: 10, worn: 2}, fix: -5}`,
		Example: "  causal decide diagram party.yaml --out party\n  causal demo diagram",
		Args:    takes(1, 1),
	}
	return d.finish(cmd, func(ctx context.Context, args []string) (decide.Decision, error) {
		text, notes, err := readDiagram(d.c, args[0])
		if err != nil {
			return nil, err
		}
		d.study.Notes = notes
		return diagram.Run(ctx, args[0], text)
	})
}

func readDiagram(c *console, path string) (text string, notes []string, err error) {
	if path == "-" {
		return diagram.File.Read(c.in, path)
	}
	return diagram.File.ReadFile(path)
}
