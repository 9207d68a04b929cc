package design

import (
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/did/panel"
	"github.com/causal/causal/pipeline/result"
)

// gatherEvidence keeps the cells' notes, their fits' mean quality, and each cohort's first assignment after adoption.
func (a *Analysis) gatherEvidence(cells []panel.Cell, results []cellResult) {
	var clipped int
	var lone, few []int32
	for k, r := range results {
		c := cells[k]
		for _, note := range r.Notes {
			a.note(note)
		}
		if n := r.census.independent[1]; n == 1 {
			lone = append(lone, c.Cohort)
		} else if min(n, r.census.independent[0]) < 10 {
			few = append(few, c.Cohort)
		}
		if r.clipped {
			clipped++
		}
		if len(r.Assignments) > 0 {
			a.Refit = r.Refit
			a.keepAssignment(c, r.Assignments[0])
		}
	}
	a.Fits = meanFits(results)
	p, unit := a.Study.Panel, a.Study.independentNoun()
	if clip := *a.Study.Spec.Propensity.Clip; clipped > 0 {
		a.note(fmt.Sprintf("Some propensities were clipped to between %s and %s in %d of %s.", num.Format(clip), num.Format(1-clip), clipped, num.Counted(len(cells), "comparison")))
	}
	if few != nil {
		a.Thin = fmt.Sprintf("Some comparisons of %s have fewer than 10 treated or 10 control %ss, so their intervals may be too narrow.", p.Names(slices.Compact(few)), unit)
		a.note(a.Thin)
	}
	if lone != nil {
		a.Thin = fmt.Sprintf("There is a single treated %s in %s, whose own noise cannot be measured. It is taken to be as noisy as a control, so the intervals are approximate.", unit, p.Names(slices.Compact(lone)))
		a.note(a.Thin)
	}
}

// keepAssignment spreads a cell's assignment over all the units. Those outside the cell are in a third arm.
func (a *Analysis) keepAssignment(c panel.Cell, g Assignment) {
	s := a.Study
	spread := func(x []float64, outside float64) []float64 {
		whole := num.Filled(s.Len(), outside)
		for j, u := range c.Units {
			whole[u] = x[j]
		}
		return whole
	}
	g.A, g.Raw = spread(g.A, -1), spread(g.Raw, math.NaN())
	g.G = clipped(g.Raw, *s.Spec.Propensity.Clip)
	if len(s.Panel.Periods) > 2 {
		g.By = result.By{cohortKey: s.Panel.Labels[c.Cohort]}
	}
	if len(s.Panel.x) > 0 {
		rows := slices.Clone(s.Panel.Head)
		for _, u := range c.Units {
			rows[u] = s.Panel.Rows[c.Base][u]
		}
		g.X = s.Panel.covariatesAt(s.X, rows)
	}
	a.Assignments = append(a.Assignments, g)
	a.keep(suffixed("propensity", s.Panel.Labels[c.Cohort].String(), g.By != nil), g.G)
}

// meanFits averages each model's loss over the cells that measured it.
func meanFits(results []cellResult) (fits []result.Nuisance) {
	var all []result.Nuisance
	for _, r := range results {
		all = append(all, r.Fits...)
	}
	for len(all) > 0 {
		fit := all[0]
		same := func(other result.Nuisance) bool { return other.Role == fit.Role && other.Target == fit.Target }
		mean := func(of func(result.Nuisance) *result.Number) *result.Number {
			var values []float64
			for _, other := range all {
				if v := of(other); same(other) && v != nil && num.Finite(float64(*v)) {
					values = append(values, float64(*v))
				}
			}
			if values == nil {
				return nil
			}
			return new(result.Number(num.Mean(values, nil)))
		}
		fit.RMSE, fit.R2 = mean(func(f result.Nuisance) *result.Number { return f.RMSE }), mean(func(f result.Nuisance) *result.Number { return f.R2 })
		fit.LogLoss = mean(func(f result.Nuisance) *result.Number { return f.LogLoss })
		if slices.ContainsFunc(all, func(other result.Nuisance) bool { return same(other) && other.Chosen != fit.Chosen }) {
			fit.Chosen = "differs between cohorts"
		}
		fits, all = append(fits, fit), slices.DeleteFunc(all, same)
	}
	return fits
}
