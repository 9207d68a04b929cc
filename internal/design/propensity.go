package design

import (
	"context"
	"fmt"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// An Assignment is one arm against the control, with each unit's propensity.
type Assignment struct {
	Name             string // the column
	Treated, Control string
	By               result.By // tells it from the study's other assignments
	Estimand         estimators.Estimand
	X                []*table.Column // the covariates, if they are from another period than the study's

	A         []float64 // 1, 0, or -1 in a third arm
	G, G0     []float64 // clipped; G0, the control's, is nil where it is 1-G
	Raw, Raw0 []float64 // the same before clipping
	Clipped   int       // the units whose propensity was moved
	Matched   []float64 // where the primary estimator matches, each unit's weight in it
	Known     bool      // the propensity is a constant of the design

	// correct is the sandwich term of the propensity's model, or nil if it has none.
	correct func(dG, dG0 []float64) ([]float64, error)
}

// Propensities returns the clipped probabilities of unit i being treated and being a control.
func (a Assignment) Propensities(i int) (g, g0 float64) {
	if a.G0 == nil {
		return a.G[i], 1 - a.G[i]
	}
	return a.G[i], a.G0[i]
}

// Weights returns, for each unit, the factor that makes its arm resemble the
// estimand's population, times its entry of w, which may be nil. It is 0 in a third arm.
func (a Assignment) Weights(w []float64) []float64 {
	weights := make([]float64, len(a.A))
	for i, arm := range a.A {
		if arm < 0 {
			continue
		}
		g, g0 := a.Propensities(i)
		chances := [2]float64{g0, g}
		own, other := chances[int(arm)], chances[1-int(arm)]
		weights[i] = num.Weight(w, i)
		switch {
		case a.Estimand == estimators.ATE:
			weights[i] *= 1 / own
		case a.Estimand == estimators.ATO:
			weights[i] *= other / (own + other)
		case (a.Estimand == estimators.ATT) != (arm == 1):
			weights[i] *= other / own
		}
	}
	return weights
}

// propensityModels asks for the probability of each of t's arms: one model for
// two arms, one for each arm against the rest where there are more, and none
// where the shares are known.
func (s Study) propensityModels(role Role, t Treatment) []request {
	switch {
	case s.Shares != nil:
		return nil
	case len(t.Arms) == 2:
		return []request{s.model(role, t.Column)}
	}
	return num.Map(len(t.Arms), func(arm int) request {
		return s.model(role, table.Numbers(fmt.Sprintf("%s = %s", t.Column.Name(), t.Arms[arm]), num.Map(s.Len(), func(i int) float64 {
			return num.Indicator(int(t.Column.Values()[i]) == arm)
		})))
	})
}

// calibrate replaces each propensity, if the study asks, by a cross-fitted
// logistic regression on its log odds (Platt, 1999).
func (a *Analysis) calibrate(ctx context.Context, f Fitter, requests []request, fitted []nuisance.Prediction) ([]nuisance.Prediction, error) {
	if !a.Study.Spec.Propensity.Calibrate || len(requests) == 0 {
		return fitted, nil
	}
	const edge = 1e-6 // keeps the log odds finite
	calibrated, err := f.Fit(ctx, a.Study.Folds, num.Map(len(requests), func(k int) nuisance.Model {
		m, g := requests[k].Model, fitted[k].Values[0]
		m.X = []*table.Column{table.Numbers("log odds", num.Map(len(g), func(i int) float64 { return num.Logit(num.Clamp(g[i], edge, 1-edge)) }))}
		m.Label, m.Learner = "calibration of the "+m.Label, spec.Learner{Kind: "linear"}
		return m
	})...)
	for k := range calibrated {
		calibrated[k].Correction = nil // It would count the calibration and not the model beneath.
	}
	a.note("The propensities were recalibrated by a cross-fitted logistic regression on their log odds.")
	return calibrated, err
}

// assignment turns the answers to propensityModels into one arm's clipped propensities.
func (s Study) assignment(t Treatment, arm int, estimand estimators.Estimand, fitted []nuisance.Prediction) Assignment {
	a := Assignment{
		Name: t.Column.Name(), Treated: t.Arms[arm].String(), Control: t.Arms[0].String(), By: t.by(arm),
		Estimand: estimand, A: t.against(arm), Known: len(fitted) == 0,
	}
	switch {
	case a.Known:
		if a.Raw = num.Filled(s.Len(), s.Shares[arm]); len(t.Arms) > 2 {
			a.Raw0 = num.Filled(s.Len(), s.Shares[0])
		}
		a.correct = func(_, _ []float64) ([]float64, error) { return nil, nil }
	case len(fitted) == 1:
		if a.Raw = fitted[0].Values[0]; fitted[0].Correction != nil {
			a.correct = func(dG, _ []float64) ([]float64, error) { return fitted[0].Correction([][]float64{dG}) }
		}
	default:
		a.shareOut(arm, fitted)
	}
	clip := *s.Spec.Propensity.Clip
	a.G, a.G0 = clipped(a.Raw, clip), clipped(a.Raw0, clip)
	for i, g := range a.G {
		if num.Finite(g) && (g != a.Raw[i] || a.G0 != nil && a.G0[i] != a.Raw0[i]) {
			a.Clipped++
		}
	}
	return a
}

// shareOut scales the arms' separate probabilities to sum to one.
func (a *Assignment) shareOut(arm int, fitted []nuisance.Prediction) {
	n := len(a.A)
	total := make([]float64, n)
	for _, p := range fitted {
		for i, v := range p.Values[0] {
			total[i] += v
		}
	}
	raw := num.Map(n, func(i int) float64 { return fitted[arm].Values[0][i] / total[i] })
	raw0 := num.Map(n, func(i int) float64 { return fitted[0].Values[0][i] / total[i] })
	if a.Raw, a.Raw0 = raw, raw0; slices.ContainsFunc(fitted, func(p nuisance.Prediction) bool { return p.Correction == nil }) {
		return
	}
	a.correct = func(dG, dG0 []float64) ([]float64, error) {
		var sum []float64
		for k, p := range fitted {
			term, err := p.Correction([][]float64{num.Map(n, func(i int) float64 {
				return (dG[i]*(num.Indicator(k == arm)-raw[i]) + dG0[i]*(num.Indicator(k == 0)-raw0[i])) / total[i]
			})})
			if err != nil {
				return nil, err
			}
			sum = added(sum, term)
		}
		return sum, nil
	}
}

// added adds term into sum, either of which may be nil.
func added(sum, term []float64) []float64 {
	if sum == nil {
		return term
	}
	for i, v := range term {
		sum[i] += v
	}
	return sum
}

func clipped(g []float64, clip float64) []float64 {
	if !slices.ContainsFunc(g, func(v float64) bool { return v < clip || v > 1-clip }) {
		return g
	}
	return num.Map(len(g), func(i int) float64 { return num.Clamp(g[i], clip, 1-clip) })
}

// accept notes what clipping did and keeps the assignment for the checks. It
// refuses one in which the estimand needs a weight that is as good as infinite.
func (a *Analysis) accept(g Assignment) error {
	const vanishing = 1e-8 // Where a logistic regression separates the arms, it stops below this.
	impossible := num.Where(len(g.A), func(i int) bool {
		treated, control := g.Propensities(i)
		return g.Estimand != estimators.ATO &&
			(treated < vanishing && g.Estimand != estimators.ATT || control < vanishing && g.Estimand != estimators.ATC)
	})
	if len(impossible) > 0 {
		return fault.New("in %s, first in row %d, the covariates leave no chance of one arm of %q, so a weight would be infinite",
			num.Counted(len(impossible), "row"), a.Study.Position(int(impossible[0]))+1, g.Name).In("propensity").
			Try("set `propensity: {clip: 0.01}` or `propensity: {trim: 0.01}`, or choose another `estimand`, such as ato")
	}
	if clip := *a.Study.Spec.Propensity.Clip; g.Clipped > 0 {
		a.note(fmt.Sprintf("The propensity of %s = %s was clipped to between %s and %s in %s of %s.",
			g.Name, g.Treated, num.Format(clip), num.Format(1-clip), num.Count(g.Clipped), num.Counted(len(g.A), "row")))
	}
	a.Assignments = append(a.Assignments, g)
	return nil
}

// trimmed returns the study without the units whose propensity for some arm
// of t lies outside the trim. Its models are then fitted again.
func (s Study) trimmed(ctx context.Context, f Fitter, role Role, t Treatment) (Study, error) {
	trim := s.Spec.Propensity.Trim
	if trim == 0 {
		return s, nil
	}
	first, requests := Analysis{Study: s}, s.propensityModels(role, t)
	fitted, err := first.fit(ctx, f, requests...)
	if err == nil {
		fitted, err = first.calibrate(ctx, f, requests, fitted)
	}
	if err != nil {
		return s, err
	}
	outside := make([]bool, s.Len())
	for _, arm := range t.Compared {
		g := s.assignment(t, arm, estimators.ATE, fitted)
		for i, v := range g.Raw {
			outside[i] = outside[i] || v < trim || v > 1-trim || g.Raw0 != nil && g.Raw0[i] < trim
		}
	}
	lost := num.Where(s.Len(), func(i int) bool { return outside[i] })
	s.countDropped("trim", fmt.Sprintf("a propensity outside %s to %s", num.Format(trim), num.Format(1-trim)), lost)
	s.Spec.Propensity.Trim = 0
	if len(lost) == 0 {
		return s, nil
	}
	refusal := fault.New("trimming at %v drops %s of %s, and leaves too little of an arm to fit", trim, num.Count(len(lost)), num.Counted(s.Len(), "row")).
		In("propensity.trim").Try("lower `trim`, or use `estimand: ato`")
	if len(lost) == s.Len() {
		return s, refusal
	}
	s.note(fmt.Sprintf("Trimming dropped %s with a propensity outside %s to %s, and the models were fitted again without them. The effect is that of the rows that remain, which is a different population.",
		num.Counted(len(lost), "row"), num.Format(trim), num.Format(1-trim)))
	if s = s.Take(num.Where(s.Len(), func(i int) bool { return !outside[i] })); s.checkTraining() != nil {
		return s, refusal
	}
	return s, nil
}
