package mediation

import (
	"math"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
)

// weight makes row i, if it were in the world's arm of treatment, stand for everyone in that world.
func (f fits) weight(at world, i int) float64 {
	g, m := [2]float64{1 - f.g.G[i], f.g.G[i]}, [2]float64{1 - f.informed.G[i], f.informed.G[i]}
	if at.treatment == at.mediator {
		return 1 / g[at.treatment]
	}
	return m[at.mediator] / (m[at.treatment] * g[at.mediator])
}

// floored stretches e's influence until the outcome's noise counts for as much as it would over fresh draws of the
// treatment. The heaviest weights are seldom drawn, so most samples show too little of that noise.
func (f fits) floored(s study.Study, e estimators.Estimate, y *table.Column, c contrast) estimators.Estimate {
	units, influence := e.Influence()
	if units == nil {
		units = num.Every(s.Len())
	}
	w, mu := s.Weights.Values(), f.outcomes[y].given
	var mass, observed float64
	var expected, squares, size [2]float64
	for _, unit := range units {
		i := int(unit)
		own, share := int(f.g.A[i]), num.Weight(w, i)
		var factor [2]float64 // of Y, if the row were in each arm
		factor[c.to.treatment] += share * f.weight(c.to, i)
		factor[c.from.treatment] -= share * f.weight(c.from, i)
		expected[0] += (1 - f.informed.G[i]) * factor[0] * factor[0]
		expected[1] += f.informed.G[i] * factor[1] * factor[1]
		miss := y.Values()[i] - mu[own][i]
		observed += factor[own] * miss * factor[own] * miss
		squares[own] += share * miss * miss
		size[own] += share
		mass += share
	}
	unseen := expected[0]*squares[0]/size[0] + expected[1]*squares[1]/size[1] - observed
	stretch := math.Sqrt(1 + unseen/(mass*mass*num.Dot(influence, influence)))
	if !num.Finite(stretch) || stretch <= 1 {
		return e
	}
	return study.Stretch(e, stretch)
}
