package main

import (
	"context"
	"strings"

	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/label"
	"github.com/spf13/cobra"
)

func labelCommand(d *decider) *cobra.Command {
	var o label.Options
	cmd := &cobra.Command{
		Use:   "label DATA",
		Short: "Choose which rows to label next",
		Long: "Choose, among the rows that lack the outcome, a batch whose labels would most improve a model of it.\n" +
			"The outcome is a number or has two values. Fill in those labels, and run it again.",
		Example: "  causal decide label claims.csv --outcome fraud --covariates 'amount,age,channel' --batch 50",
		Args:    takes(1, 1),
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Outcome, "outcome", "", "the `COLUMN` of the labels, empty where there is none yet")
	flags.Var((*nameList)(&o.Covariates), "covariates", "the `COLUMNS` or globs that predict it")
	flags.IntVar(&o.Batch, "batch", 0, "the `NUMBER` of rows to choose")
	flags.StringVar(&o.Method, "method", label.Methods()[0], "the `METHOD`: "+strings.Join(label.Methods(), ", "))
	d.fitsModels = true
	d.addKeys(cmd, keyFlag{"id", "a `COLUMN` to copy to batch.csv", false},
		keyFlag{"learners", "the `KIND` of learner in the ensemble (default: a small forest)", false}, seedKey)
	return d.finish(cmd, func(ctx context.Context, _ []string) (decide.Decision, error) {
		o.ID, o.Learner, o.Seed = d.study.Spec.ID, d.study.Spec.Learners.Outcome, d.seed()
		log, err := d.read(ctx, o.Need())
		if err != nil {
			return nil, err
		}
		return label.Run(ctx, d.fitter(ctx, log), log, o)
	}, "outcome", "covariates", "batch")
}
