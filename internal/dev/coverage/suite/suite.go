// Package suite holds simulated studies on which the default learner is tuned
// and judged, each beside AIPTW given the true functions.
package suite

import (
	"context"
	"fmt"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

// A Trial is what the two estimators made of one sample.
type Trial struct{ Fitted, Oracle estimators.Interval }

// Run estimates the effect on one sample, with every setting but the learner at its default.
func (d Design) Run(ctx context.Context, learner string, seed int) (Trial, error) {
	drawn := d.sample(seed)
	data, err := d.table(drawn)
	if err != nil {
		return Trial{}, err
	}
	sp, l := d.study(), spec.Learner{Kind: learner}
	sp.Learners = spec.Learners{Outcome: l, Treatment: l, Instrument: l}
	found, err := analyse(ctx, data, sp)
	if err != nil {
		return Trial{}, fmt.Errorf("%s, seed %d: %w", d.Name, seed, err)
	}
	oracle, err := d.oracle(drawn)
	return Trial{Fitted: found.Intervals[0], Oracle: oracle}, err
}

func analyse(ctx context.Context, data *table.Table, sp spec.Spec) (study.Findings, error) {
	s, err := study.Bind(design.Of(sp), study.Whole(data), sp)
	if err != nil {
		return study.Findings{}, err
	}
	return study.Analyse(ctx, nuisance.NewEngine(nuisance.Options{}), s)
}

func square(x float64) float64 { return x * x }
