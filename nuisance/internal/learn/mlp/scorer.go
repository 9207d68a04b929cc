package mlp

import (
	"github.com/causal/causal/internal/base/neural"
	"github.com/causal/causal/internal/stat/scorer"
)

// Features grow as a logarithm between these sizes, and no further.
const bend, farthest = 3, 1e6

func (e *examples) scorer(networks []neural.Weights) *scorer.Formula {
	sources, features := e.encoder.Features()
	for f := range features {
		features[f].Steps = append(features[f].Steps, scorer.Soften(bend, farthest))
	}
	mean := &scorer.Formula{Columns: features}
	for _, w := range networks {
		network := &scorer.Network{Heads: e.arms, Units: w.Units, Weights: w.All}
		mean.Add(1/float64(len(networks)), &scorer.Formula{Network: network, Then: e.target.Value()})
	}
	return scorer.Viewed(sources, mean)
}
