// Command own-predictions uses the parts beneath the pipeline: it cross-fits two
// models and passes their predictions to an estimator. Predictions from any
// other model can take their place, as long as each was made out of fold.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/causal/causal/datasets"
	"github.com/causal/causal/estimators"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	training, err := datasets.Named("training")
	if err != nil {
		return err
	}
	data, truth, err := training.Simulate(5000, 1)
	if err != nil {
		return err
	}
	treated, earnings := data.Column("trained"), data.Column("earnings")
	var covariates []*table.Column
	for _, name := range []string{"age", "schooling", "region", "months_jobless", "earnings_before"} {
		covariates = append(covariates, data.Column(name))
	}
	arms, _ := treated.Groups()

	fitted, err := nuisance.NewEngine(nuisance.Options{}).Fit(context.Background(), nuisance.NewFolds(5, arms, nil, 1),
		nuisance.Model{X: covariates, Y: earnings, Arm: treated, Arms: 2, Learner: spec.Learner{Kind: "boost"}},
		nuisance.Model{X: covariates, Y: treated, Learner: spec.Learner{Kind: "linear"}},
	)
	if err != nil {
		return err
	}
	effect, err := estimators.AIPTW(
		estimators.Sample{Y: earnings.Values(), A: treated.Values()},
		estimators.Predictions{Q0: fitted[0].Values[0], Q1: fitted[0].Values[1], G: fitted[1].Values[0]},
		estimators.Options{},
	)
	if err != nil {
		return err
	}
	interval := estimators.Infer(effect.Estimate, nil, 0.95)
	fmt.Printf("%.0f (%.0f to %.0f); the truth is %.0f\n", interval.Estimate, interval.Low, interval.High, truth)
	return nil
}
