package did

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/panel"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// gatherEvidence keeps the cells' notes, their fits' mean quality, and each cohort's first assignment after adoption.
func gatherEvidence(a *study.Analysis, cells []panel.Cell, results []cellResult) {
	clipped, bounds := 0, ""
	for k, r := range results {
		a.AddNotes(r.Notes)
		if r.clipped != "" {
			clipped, bounds = clipped+1, r.clipped
		}
		if len(r.Assignments) > 0 {
			a.Refit = r.Refit
			keepAssignment(a, cells[k], r.Assignments[0])
		}
	}
	a.Fits = meanFits(results)
	if clipped > 0 {
		a.Note("Some propensities were clipped to %s in %d of %s.",
			bounds, clipped, num.Counted(len(cells), "comparison"))
	}
}

// keepAssignment spreads a cell's assignment over all the units. Those outside the cell are in a third arm.
func keepAssignment(a *study.Analysis, c panel.Cell, g study.Assignment) {
	s, p := a.Study, panelOf(a.Study)
	spread := func(x []float64, outside float64) []float64 {
		whole := num.Filled(s.Len(), outside)
		for j, u := range c.Units {
			whole[u] = x[j]
		}
		return whole
	}
	g.A, g.Raw, g.G = spread(g.A, -1), spread(g.Raw, math.NaN()), spread(g.G, math.NaN())
	if len(p.Periods) > 2 {
		g.By = result.By{cohortKey: p.Labels[c.Cohort]}
	}
	if len(p.changing) > 0 {
		rows := slices.Clone(p.Head)
		for _, u := range c.Units {
			rows[u] = p.Rows[c.Base][u]
		}
		g.X = p.covariatesAt(s.X, rows)
	}
	a.Assignments = append(a.Assignments, g)
	a.Keep(study.Suffixed("propensity", p.Labels[c.Cohort].String(), g.By != nil), g.G)
}

// meanFits averages each model's loss over the cells that measured it.
func meanFits(results []cellResult) (fits []result.Nuisance) {
	var byModel [][]result.Nuisance
	for _, r := range results {
		for _, fit := range r.Fits {
			k := slices.IndexFunc(byModel, func(m []result.Nuisance) bool {
				return m[0].Role == fit.Role && m[0].Target == fit.Target
			})
			if k < 0 {
				k, byModel = len(byModel), append(byModel, nil)
			}
			byModel[k] = append(byModel[k], fit)
		}
	}
	for _, all := range byModel {
		fit := all[0]
		fit.RMSE = meanLoss(all, func(f result.Nuisance) *result.Number { return f.RMSE })
		fit.R2 = meanLoss(all, func(f result.Nuisance) *result.Number { return f.R2 })
		fit.LogLoss = meanLoss(all, func(f result.Nuisance) *result.Number { return f.LogLoss })
		if slices.ContainsFunc(all, func(other result.Nuisance) bool { return other.Chosen != fit.Chosen }) {
			fit.Chosen = "differs between cohorts"
		}
		fits = append(fits, fit)
	}
	return fits
}

func meanLoss(fits []result.Nuisance, of func(result.Nuisance) *result.Number) *result.Number {
	var values []float64
	for _, fit := range fits {
		if v := of(fit); v != nil && num.Finite(float64(*v)) {
			values = append(values, float64(*v))
		}
	}
	if values == nil {
		return nil
	}
	return new(result.Number(num.Mean(values, nil)))
}
