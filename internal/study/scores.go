package study

import (
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// Weights returns a column for each assignment: what makes a unit's arm resemble
// the estimand's population, times its sampling weight.
func (a Analysis) Weights() []*table.Column {
	if !a.Reweights {
		return nil
	}
	s := a.Study
	return num.Map(len(a.Assignments), func(k int) *table.Column {
		g := a.Assignments[k]
		return table.Numbers(Suffixed("weight", g.Treated, len(s.Treatment.Arms) > 2), g.Weights(s.Weights.Values()))
	})
}

// Scores returns a column for each overall effect of the primary estimator: the
// estimate plus the unit's influence on it. A column's weighted mean is the
// estimate. For aiptw and the ate it is the doubly robust score.
func (a Analysis) Scores() (columns []*table.Column) {
	s, w := a.Study, a.Study.Weights.Values()
	for _, e := range a.Effects {
		units, influence := e.Influence()
		named := result.Estimate{By: e.By, Compares: e.Compares}
		if !interpret.IsForAll(named) || e.Aside || e.Estimand == interpret.Quantile || len(influence) == 0 {
			continue
		}
		scores := num.Filled(s.Len(), e.Value)
		for j, v := range influence {
			i := j
			if units != nil {
				i = int(units[j])
			}
			scores[i] += v * float64(s.Len()) / math.Max(num.Weight(w, i), math.SmallestNonzeroFloat64)
		}
		arm, several := interpret.Arm(named)
		name := Suffixed(s.PerOutcome("score", e.Outcome), arm.String(), several)
		columns = append(columns, table.Numbers(name, scores))
	}
	return columns
}
