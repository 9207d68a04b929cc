package study

import (
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/doubt"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/nuisance"
)

// An interval counts the noise of the fits, and not their bias. These turn what auto knows of its own
// error into the likely size of that bias. They were set on the simulation suite's practice designs.
const (
	sharedError = 0.8  // of the bias if all the distance between two members were confounding
	movedError  = 0.35 // of what holding the effect to its trend moved
)

// Doubt returns the likely size of the bias that an outcome's fit leaves in an effect of the assignment.
//
// What the fit missed is taken to follow the treatment as closely as what it found. The bias is then its mean
// squared error times the slope of the treatment's log odds in the outcome. No propensity is likely to repair that,
// since a 0/1 column tells less of a faint curve than the outcome does.
func (g Assignment) Doubt(fit nuisance.Prediction) float64 {
	const mostRows, tail = 50_000, 0.025
	signs := doubt.Of(&fit)
	if g.Known || signs.Apart == 0 && signs.Moved == nil {
		return 0
	}
	q0, q1 := fit.Values[0], fit.Values[len(fit.Values)-1]
	stride := 1 + len(g.A)/mostRows
	rows := num.Where(len(g.A), func(i int) bool { return i%stride == 0 && g.A[i] >= 0 && num.Finite(q0[i]+q1[i]) })
	if len(rows) == 0 {
		return 0
	}
	arm := num.Take(g.A, rows)
	level := num.Map(len(rows), func(k int) float64 { return (q0[rows[k]] + q1[rows[k]]) / 2 })
	sorted := slices.Sorted(slices.Values(level))
	low, high := num.Quantile(sorted, tail), num.Quantile(sorted, 1-tail)
	for k, v := range level {
		level[k] = num.Clamp(v, low, high)
	}
	share, mean := num.Mean(arm, nil), num.Mean(level, nil)
	covariance := num.MeanOf(len(rows), nil, func(k int) float64 { return (arm[k] - share) * (level[k] - mean) })
	// The fit's error is part of the outcome's spread, which keeps the slope finite where nothing was found.
	slope := covariance / (num.Variance(level, nil) + signs.Apart) / (share * (1 - share))
	bias := math.Hypot(sharedError*slope*signs.Apart, movedError*g.mean(signs.Moved))
	if !num.Finite(bias) {
		return 0
	}
	return bias
}

// mean averages some values over the estimand's population. It is 0 for none.
func (g Assignment) mean(values []float64) float64 {
	if values == nil {
		return 0
	}
	counts := num.Map(len(values), func(i int) float64 {
		switch treated, control := g.Propensities(i); g.Estimand {
		case estimators.ATT:
			return num.Indicator(g.A[i] == 1)
		case estimators.ATC:
			return num.Indicator(g.A[i] == 0)
		case estimators.ATO:
			return treated * control
		}
		return 1
	})
	return num.Mean(values, counts)
}

// allowForDoubt widens each interval by its effect's doubt, and records that against the error of chance alone.
func (found *Findings) allowForDoubt(pooled []summary) {
	const noticeable = 0.3 // standard errors, which add 4% to the width
	found.Doubts = make([]float64, len(pooled))
	for k := range pooled {
		p := &pooled[k]
		if !(p.doubt > 0 && p.effect.StdError > 0) {
			continue
		}
		chance := p.effect.StdError
		if found.Moves != nil && found.Moves[k].Size > 0 { // The cap has widened it already.
			chance = found.Moves[k].StdError
		}
		found.Doubts[k] = p.doubt / chance
		p.effect, p.method = infer.Biased(p.effect, p.method, p.doubt, found.Study.Spec.Level)
		if k == 0 && found.Doubts[k] > noticeable {
			found.Note("The standard error is %.0f%% more than that of chance alone, to allow for bias in the fits.",
				100*(p.effect.StdError/chance-1))
		}
	}
	found.doubted = len(pooled) > 0 && found.Doubts[0] > 0
}
