package design

import (
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// Weights returns a column for each assignment: what makes a unit's arm resemble
// the estimand's population, times its sampling weight.
func (a Analysis) Weights() []*table.Column {
	if !a.reweights {
		return nil
	}
	s := a.Study
	return num.Map(len(a.Assignments), func(k int) *table.Column {
		g := a.Assignments[k]
		return table.Numbers(suffixed("weight", g.Treated, len(s.Treatment.Arms) > 2), g.Weights(s.Weights.Values()))
	})
}

// Scores returns a column for each overall effect of the primary estimator: the
// estimate plus the unit's influence on it. A column's weighted mean is the
// estimate. For aiptw and the ate it is the doubly robust score.
func (a Analysis) Scores() []*table.Column {
	s := a.Study
	var overall []Effect
	for _, e := range a.Effects {
		if _, infl := e.Influence(); IsOverall(e.By) && len(infl) > 0 {
			overall = append(overall, e)
		}
	}
	w := s.Weights.Values()
	return num.Map(len(overall), func(k int) *table.Column {
		e := overall[k]
		scores := num.Filled(s.Len(), e.Value)
		units, infl := e.Influence()
		for j, v := range infl {
			i := j
			if units != nil {
				i = int(units[j])
			}
			scores[i] += v * float64(s.Len()) / math.Max(num.Weight(w, i), math.SmallestNonzeroFloat64)
		}
		name := suffixed("score", e.Outcome, len(s.Outcomes) > 1)
		return table.Numbers(suffixed(name, e.By["arm"].String(), len(e.By) > 0), scores)
	})
}
