package levels

import (
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/io/table"
)

// View returns how a scorer makes the columns that [Separate] returned from those that it was given.
func View(given, returned []*table.Column, factors []Factor) []scorer.Column {
	return num.Map(len(returned), func(j int) scorer.Column {
		c := returned[j]
		for _, f := range factors {
			if other, made := f.made[c]; made {
				return scorer.Column{From: f.place, Steps: scorer.Tabulate(f.source, c.Values(), other)}
			}
		}
		return scorer.Column{From: slices.Index(given, c)}
	})
}

// Scorer returns [Effects.Apply] to what a formula predicts, over the columns that [Separate] was given.
func (e Effects) Scorer(predicted *scorer.Formula, arm int) *scorer.Formula {
	sum := &scorer.Formula{}
	for _, t := range e.terms {
		if t.factor == nil {
			sum.Constant += t.effects[arm]
			continue
		}
		gaps := t.factor.Count - 1
		effects := num.Map(t.factor.Count, func(level int) float64 { return t.effects[level*t.arms+arm%t.arms] })
		lookup := scorer.Lookup(effects[:gaps], 0, effects[gaps])
		sum.Columns = append(sum.Columns, scorer.Column{From: t.factor.place, Steps: []scorer.Step{lookup}})
		sum.Slopes = append(sum.Slopes, 1)
	}
	if !e.binary {
		return scorer.Sum(predicted, sum)
	}
	moved := scorer.Sum(predicted)
	moved.Nudge = sum
	return moved
}
