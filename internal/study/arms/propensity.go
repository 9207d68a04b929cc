package arms

import (
	"context"
	"fmt"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

// PropensityModels asks for the probability of each of t's arms: one model for
// two arms, one for each arm against the rest where there are more, and none
// where the shares are known.
func PropensityModels(s study.Study, role study.Role, t study.Treatment) []study.Request {
	switch {
	case t.Shares != nil:
		return nil
	case len(t.Arms) == 2:
		return []study.Request{s.Model(role, t.Column)}
	}
	return num.Map(len(t.Arms), func(arm int) study.Request {
		return s.Model(role, Indicator(fmt.Sprintf("%s = %s", t.Column.Name(), t.Arms[arm]), t.Column, arm))
	})
}

// Calibrate replaces each propensity, if the study asks, by a cross-fitted
// logistic regression on its log odds (Platt, 1999).
func Calibrate(
	ctx context.Context, f study.Fitter, a *study.Analysis, requests []study.Request, fitted []nuisance.Prediction,
) ([]nuisance.Prediction, error) {
	if !a.Study.Spec.Propensity.Calibrate || len(requests) == 0 {
		return fitted, nil
	}
	const edge = 1e-6 // keeps the log odds finite
	calibrated, err := f.Fit(ctx, a.Study.Folds, num.Map(len(requests), func(k int) nuisance.Model {
		m, g := requests[k].Model, fitted[k].Values[0]
		logOdds := num.Map(len(g), func(i int) float64 { return num.Logit(num.Clamp(g[i], edge, 1-edge)) })
		m.X = []*table.Column{table.Numbers("log odds", logOdds)}
		m.Label, m.Learner = "calibration of the "+m.Label, spec.Learner{Kind: "linear"}
		return m
	})...)
	for k := range calibrated {
		calibrated[k].Correction = nil // It would count the calibration and not the model beneath.
	}
	a.Note("The propensities were recalibrated by a cross-fitted logistic regression on their log odds.")
	return calibrated, err
}

// FitPropensities answers the requests, and calibrates the answers if the study asks.
func FitPropensities(
	ctx context.Context, f study.Fitter, a *study.Analysis, requests []study.Request,
) ([]nuisance.Prediction, error) {
	fitted, err := a.Fit(ctx, f, requests...)
	if err != nil {
		return nil, err
	}
	return Calibrate(ctx, f, a, requests, fitted)
}

// Assign turns the answers to [PropensityModels] into one arm's clipped propensities.
func Assign(
	s study.Study, t study.Treatment, arm int, estimand estimators.Estimand, fitted []nuisance.Prediction,
) study.Assignment {
	a := study.Assignment{
		Name: t.Column.Name(), Treated: t.Arms[arm].String(), Control: t.Arms[0].String(),
		Estimand: estimand, A: against(t, arm), Known: len(fitted) == 0,
	}
	a.By = Key(t, arm)
	switch {
	case a.Known:
		a.Raw = num.Filled(s.Len(), t.Shares[arm])
		if len(t.Arms) > 2 {
			a.Raw0 = num.Filled(s.Len(), t.Shares[0])
		}
		a.Correction = func(_, _ []float64) ([]float64, error) { return nil, nil }
	case len(fitted) == 1:
		a.Raw = fitted[0].Values[0]
		if correction := fitted[0].Correction; correction != nil {
			a.Correction = func(dG, _ []float64) ([]float64, error) { return correction([][]float64{dG}) }
		}
	default:
		shareOut(&a, arm, fitted)
	}
	a.Lacking = s.Lacking(a.A, estimand)
	clip(&a, s.Spec.Propensity)
	for i := range a.G {
		if isClipped(&a, i) {
			a.Clipped++
		}
	}
	return a
}

func isClipped(a *study.Assignment, i int) bool {
	return num.Finite(a.G[i]) && (a.G[i] != a.Raw[i] || a.G0 != nil && a.G0[i] != a.Raw0[i])
}

// against returns A for comparing one arm with the control: 1, 0, or -1 in any other arm.
func against(t study.Treatment, arm int) []float64 {
	if len(t.Arms) == 2 {
		return t.Column.Values()
	}
	return num.Map(t.Column.Len(), func(i int) float64 {
		switch int(t.Column.Values()[i]) {
		case arm:
			return 1
		case 0:
			return 0
		}
		return -1
	})
}

// shareOut scales the arms' separate probabilities to sum to one.
func shareOut(a *study.Assignment, arm int, fitted []nuisance.Prediction) {
	n := len(a.A)
	total := make([]float64, n)
	for _, p := range fitted {
		num.Added(total, p.Values[0])
	}
	raw := num.Map(n, func(i int) float64 { return fitted[arm].Values[0][i] / total[i] })
	raw0 := num.Map(n, func(i int) float64 { return fitted[0].Values[0][i] / total[i] })
	a.Raw, a.Raw0 = raw, raw0
	if !HaveSandwich(fitted) {
		return
	}
	a.Correction = func(dG, dG0 []float64) ([]float64, error) {
		var sum []float64
		for k, p := range fitted {
			term, err := p.Correction([][]float64{num.Map(n, func(i int) float64 {
				return (dG[i]*(num.Indicator(k == arm)-raw[i]) + dG0[i]*(num.Indicator(k == 0)-raw0[i])) / total[i]
			})})
			if err != nil {
				return nil, err
			}
			sum = num.Added(sum, term)
		}
		return sum, nil
	}
}

// HaveSandwich reports whether the error of every one of the fits can be counted.
func HaveSandwich(fitted []nuisance.Prediction) bool {
	return !slices.ContainsFunc(fitted, func(p nuisance.Prediction) bool { return p.Correction == nil })
}

// clip bounds an assignment's propensities. Raising a chance that the estimand does not divide
// by steadies no weight, and gives weight to rows unlike any in the estimand's population.
func clip(a *study.Assignment, p spec.Propensity) {
	a.Clip = *p.Clip
	a.Low, a.High = a.Clip, 1-a.Clip
	lowControl := a.Clip
	if p.ClipSides == study.NeededSides {
		treated, control := study.Divisors(a.Estimand)
		a.Low, lowControl = a.Clip*num.Indicator(treated), a.Clip*num.Indicator(control)
		a.High = 1
		if a.Raw0 == nil {
			a.High -= lowControl
		}
	}
	a.G, a.G0 = clamped(a.Raw, a.Low, a.High), clamped(a.Raw0, lowControl, a.High)
}

func clamped(g []float64, low, high float64) []float64 {
	if !slices.ContainsFunc(g, func(v float64) bool { return v < low || v > high }) {
		return g
	}
	return num.Map(len(g), func(i int) float64 { return num.Clamp(g[i], low, high) })
}

// ThroughPropensity turns an estimate's gradient in the clipped propensities into
// each unit's influence through their model. A clipped one no longer moves with it.
func ThroughPropensity(a study.Assignment, dG, dG0 []float64) ([]float64, error) {
	unclipped := func(gradient, g, raw []float64) []float64 {
		for i := range gradient {
			if g[i] != raw[i] {
				gradient[i] = 0
			}
		}
		return gradient
	}
	return a.Correction(unclipped(dG, a.G, a.Raw), unclipped(dG0, a.G0, a.Raw0))
}

// CheckWeights refuses an assignment in which the estimand needs a weight that is as good as infinite.
func CheckWeights(s study.Study, g study.Assignment) error {
	const vanishing = 1e-8 // Where a logistic regression separates the arms, it stops below this.
	needsTreated, needsControl := study.Divisors(g.Estimand)
	impossible := num.Where(len(g.A), func(i int) bool {
		treated, control := g.Propensities(i)
		return needsTreated && treated < vanishing || needsControl && control < vanishing
	})
	if len(impossible) == 0 {
		return checkLacking(s, g)
	}
	return fault.New(
		"in %s, first in row %d, the covariates leave no chance of one arm of %q, so a weight would be infinite",
		num.Counted(len(impossible), "row"), s.Position(int(impossible[0]))+1, g.Name).In("propensity").
		Try("set `propensity: {clip: 0.01}`, or keep to the rows that overlap with %s", s.Narrowings(g))
}

// Accept checks an assignment's weights, notes what clipping did, and keeps it for the checks.
func Accept(a *study.Analysis, g study.Assignment) error {
	if err := CheckWeights(a.Study, g); err != nil {
		return err
	}
	clipped, rows := g.Clipped, len(g.A)
	if p := a.Study.Page(study.Group{}, g.Name, g.Treated); p != nil {
		clipped = int(p.Unweighted().Total("clipped", func(i int) float64 { return num.Indicator(isClipped(&g, i)) }))
		rows = a.Study.Count()
	}
	if clipped > 0 {
		a.Note("The propensity of %s = %s was clipped to %s in %s of %s.", g.Name, g.Treated,
			g.Bounds(), num.Count(clipped), num.Counted(rows, "row"))
	}
	a.Assignments = append(a.Assignments, g)
	return nil
}
