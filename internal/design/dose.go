package design

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

const (
	partialEstimator = "partial"
	slope            = "slope" // the estimand of a dose
)

// bindDose binds the adjustment design to a continuous treatment.
func bindDose(s Study, dose *table.Column) (Study, error) {
	s.Treatment, s.Spec.Estimand = Treatment{Column: dose}, slope
	if len(s.Spec.Estimators) == 0 {
		s.Spec.Estimators = []string{partialEstimator}
	}
	if fewValues(dose, maxArms) {
		s.note(fmt.Sprintf("The treatment %q has few values but is taken as a dose, so the effect is per unit of it. To compare its levels as arms, name the `control` level.", dose.Name()))
	}
	problems := []error{checkPartial(s)}
	if len(s.Spec.Estimators) > 1 {
		problems = append(problems, fault.New("the treatment %q is continuous, and only `partial` can estimate its effect", dose.Name()).In("estimators").
			Try("use `estimators: [partial]`, or band the treatment with `derive`"))
	}
	if p := s.Spec.Propensity; p.Trim > 0 || p.Calibrate {
		problems = append(problems, fault.New("the treatment %q is continuous, so it has no propensity to trim or calibrate", dose.Name()).In("propensity").Try("remove `propensity`"))
	}
	return s, errors.Join(problems...)
}

func checkPartial(s Study) error {
	if len(s.Treatment.Arms) > 2 {
		return fault.New("`partial` takes a dose or two arms, but %q has %d arms", s.Spec.Treatment, len(s.Treatment.Arms)).In("estimators").Try("use `aiptw`")
	}
	if slices.ContainsFunc(s.Outcomes, func(o Outcome) bool { return o.Denominator != nil }) {
		return fault.New("`partial` does not take an outcome that is a ratio").In("outcome").Try("derive the ratio for each row, or study its two columns")
	}
	return nil
}

func runDose(ctx context.Context, f Fitter, s Study) (Analysis, error) {
	a, dose := Analysis{Study: s}, s.Treatment.Column
	requests := num.Map(len(s.Outcomes), func(k int) request { return s.model(OutcomeRole, s.Outcomes[k].Y) })
	fitted, err := a.fitDose(ctx, f, requests, s.model(TreatmentRole, dose))
	if err != nil {
		return a, err
	}
	expected, w := fitted[len(requests)].Values[0], s.Weights.Values()
	left := num.MeanOf(s.Len(), w, func(i int) float64 { return (dose.Values()[i] - expected[i]) * (dose.Values()[i] - expected[i]) })
	if left <= 1e-12*num.Variance(dose.Values(), w) {
		return a, fault.New("the covariates fix the treatment %q exactly, so its effect cannot be told from theirs", dose.Name()).In("covariates").
			Try("remove any covariate that the treatment is computed from")
	}
	a.keep("expected_treatment", expected)
	for k, o := range s.Outcomes {
		a.keep(suffixed("q", o.Name, len(s.Outcomes) > 1), fitted[k].Values[0])
		a.Doses = append(a.Doses, DoseFit{o.Name, o.Y, fitted[k].Values[0], dose.Values(), expected})
	}
	for _, g := range s.groups() {
		for k, o := range s.Outcomes {
			e := g.effect(s, o.Name, partialEstimator, nil)
			sample := estimators.Sample{Y: o.Y.Values(), A: dose.Values(), W: w, Units: g.units}
			if g.by != nil && fewValues(dose.Take(g.units), 1) {
				e.Estimate = unknown
				a.note(fmt.Sprintf("The treatment does not vary in the group %s, so its effect there cannot be estimated.", g.by))
			} else if e.Estimate, err = estimators.Partial(sample, estimators.Conditional{Y: fitted[k].Values[0], A: expected}); err != nil {
				return a, cannotEstimate(o.Name, err)
			}
			a.add(e)
		}
	}
	return a, nil
}

// fitDose answers the outcomes' requests and then the dose's.
//
// Unless an outcome's model errs as the dose's does, the dose's error shrinks the
// slope by a share of itself, which for a strong effect is many standard errors.
// So auto fits the outcome less a rough slope times the dose, and adds back that
// slope times the dose's own prediction (Chernozhukov et al., 2018, section 4.1).
func (a *Analysis) fitDose(ctx context.Context, f Fitter, outcomes []request, dose request) ([]nuisance.Prediction, error) {
	s := a.Study
	if s.Spec.Learners.Outcome.Kind != autoLearner || len(s.X) == 0 {
		return a.fit(ctx, f, append(outcomes, dose)...)
	}
	ofDose, err := (&Analysis{Study: s}).fit(ctx, f, dose) // It is recorded below, after the outcomes.
	if err != nil {
		return nil, err
	}
	fitted := make([]nuisance.Prediction, len(outcomes))
	for k, r := range outcomes {
		if fitted[k], err = s.fitBesideDose(ctx, f, r.Model, ofDose[0].Values[0]); err != nil {
			return nil, err
		}
		a.record(r, fitted[k])
	}
	a.record(dose, ofDose[0])
	return append(fitted, ofDose[0]), nil
}

// fitBesideDose fits one outcome for fitDose, given the expected dose.
func (s Study) fitBesideDose(ctx context.Context, f Fitter, m nuisance.Model, expected []float64) (nuisance.Prediction, error) {
	y, dose, slope := m.Y.Values(), s.Treatment.Column.Values(), 0.0
	if m.Y.Kind() != table.Binary { // No effect on a 0/1 outcome is strong enough to matter.
		pilot := m
		pilot.Learner = spec.Learner{Kind: "lasso"}
		rough, err := f.Fit(ctx, s.Folds, pilot)
		if err != nil {
			return nuisance.Prediction{}, err
		}
		// A dose that the covariates fix has no slope, and runDose refuses it.
		e, _ := estimators.Partial(estimators.Sample{Y: y, A: dose, W: m.W.Values()}, estimators.Conditional{Y: rough[0].Values[0], A: expected})
		slope = e.Value
		m.Y = table.Numbers(m.Y.Name(), num.Map(len(y), func(i int) float64 { return y[i] - slope*dose[i] }))
	}
	fitted, err := f.Fit(ctx, s.Folds, m)
	if err != nil {
		return nuisance.Prediction{}, err
	}
	for i, v := range expected {
		fitted[0].Values[0][i] += slope * v
	}
	return fitted[0], nil
}
