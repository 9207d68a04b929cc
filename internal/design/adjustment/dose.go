package adjustment

import (
	"context"
	"fmt"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/spec"
)

// bindDose binds the design to a continuous treatment.
func bindDose(s study.Study, dose *table.Column) (study.Study, error) {
	s.Treatment, s.Spec.Estimand = study.Treatment{Column: dose}, study.Slope
	if len(s.Spec.Estimators) == 0 {
		s.Spec.Estimators = []string{arms.Partial}
	}
	if study.FewValues(dose, study.MaxArms) {
		s.Note("The treatment %q has few values but is taken as a dose, so the effect is per unit of it. "+
			"To compare its levels as arms, name the `control` level.", dose.Name())
	}
	p := study.Problems{checkPartial(s)}
	continuous := fmt.Sprintf("the treatment %q is continuous", dose.Name())
	if len(s.Spec.Estimators) > 1 {
		p.Refuse("estimators", continuous+", and only `partial` can estimate its effect",
			"use `estimators: [partial]`, or band the treatment with `derive`")
	}
	if s.Spec.Propensity.Trim > 0 || s.Spec.Propensity.Calibrate {
		p.Refuse("propensity", continuous+", so it has no propensity to trim or calibrate", "remove `propensity`")
	}
	return s, p.Err()
}

func checkPartial(s study.Study) error {
	if n := len(s.Treatment.Arms); n > 2 {
		return fault.New("`partial` takes a dose or two arms, but %q has %d arms", s.Spec.Treatment, n).
			In("estimators").Try("use `aiptw`")
	}
	if study.HasRatio(s.Spec) {
		return fault.New("`partial` does not take an outcome that is a ratio").In("outcome").
			Try("derive the ratio for each row, or study its two columns")
	}
	return nil
}

func runDose(ctx context.Context, f study.Fitter, s study.Study) (study.Analysis, error) {
	a, dose := study.Analysis{Study: s}, s.Treatment.Column
	fitted, err := fitDose(ctx, f, &a)
	if err != nil {
		return a, err
	}
	expected := fitted[len(s.Outcomes)].Values[0]
	if s.Explained(dose, func(i int) float64 { return dose.Values()[i] - expected[i] }) {
		return a, fault.New("the covariates fix the treatment %q exactly, so its effect cannot be told from theirs",
			dose.Name()).In("covariates").Try("remove any covariate that the treatment is computed from")
	}
	a.Keep("expected_treatment", expected)
	for k, o := range s.Outcomes {
		a.Keep(s.PerOutcome("q", o.Name), fitted[k].Values[0])
		a.Doses = append(a.Doses, study.DoseFit{
			Name: o.Name, Y: o.Y, ExpectedY: fitted[k].Values[0], A: dose.Values(), ExpectedDose: expected,
		})
	}
	for _, g := range s.Groups() {
		for _, d := range a.Doses {
			if err := addSlope(&a, g, d); err != nil {
				return a, err
			}
		}
	}
	return a, nil
}

func addSlope(a *study.Analysis, g study.Group, d study.DoseFit) (err error) {
	s := a.Study
	e := g.Effect(s, d.Name, arms.Partial, nil)
	e.Estimand = study.Slope
	if g.By != nil && !s.VariesWithin(g.Units, s.Treatment.Column) {
		e.Estimate = study.Unknown
		a.Note("The treatment does not vary in the group %s, so its effect there cannot be estimated.", g.By)
	} else {
		e.Estimate, err = s.Slope(d.Y.Values(), d.A, estimators.Conditional{Y: d.ExpectedY, A: d.ExpectedDose}, g.Units)
		e.Sides = s.SlopeSides(g.Units, num.Map(s.Len(), func(i int) float64 { return d.A[i] - d.ExpectedDose[i] }))
	}
	if err != nil {
		return study.CannotEstimate(d.Name, err)
	}
	a.Add(e)
	return nil
}

// fitDose predicts the outcomes and then the dose.
//
// Unless an outcome's model errs as the dose's does, the dose's error shrinks the
// slope by a share of itself, which for a strong effect is many standard errors.
// So auto fits the outcome less a rough slope times the dose, and adds back that
// slope times the dose's own prediction (Chernozhukov et al., 2018, section 4.1).
func fitDose(ctx context.Context, f study.Fitter, a *study.Analysis) ([]nuisance.Prediction, error) {
	s := a.Study
	outcomes, dose := s.OutcomeModels(), s.SlopeModel(study.TreatmentRole, s.Treatment.Column)
	if s.Spec.Learners.Outcome.Kind != study.Auto || len(s.X) == 0 {
		return a.Fit(ctx, f, append(outcomes, dose)...)
	}
	aside := study.Analysis{Study: s.Reduced()} // The fit is recorded below, after the outcomes'.
	ofDose, err := aside.Fit(ctx, f, dose)
	if err != nil {
		return nil, err
	}
	fitted := make([]nuisance.Prediction, len(outcomes))
	for k, r := range outcomes {
		if fitted[k], err = fitBesideDose(ctx, f, s, r.Model, ofDose[0].Values[0]); err != nil {
			return nil, err
		}
		a.Record(r, fitted[k])
	}
	a.Record(dose, ofDose[0])
	return append(fitted, ofDose[0]), nil
}

// fitBesideDose fits one outcome for fitDose, given the expected dose.
func fitBesideDose(
	ctx context.Context, f study.Fitter, s study.Study, m nuisance.Model, expected []float64,
) (nuisance.Prediction, error) {
	y, dose, slope := m.Y.Values(), s.Treatment.Column.Values(), 0.0
	if m.Y.Kind() != table.Binary { // No effect on a 0/1 outcome is strong enough to matter.
		pilot := m
		pilot.Learner = spec.Learner{Kind: "lasso"}
		rough, err := f.Fit(ctx, s.Folds, pilot)
		if err != nil {
			return nuisance.Prediction{}, err
		}
		// A dose that the covariates fix has no slope, and runDose refuses it.
		sample := estimators.Sample{Y: y, A: dose, W: m.W.Values()}
		e, _ := estimators.Partial(sample, estimators.Conditional{Y: rough[0].Values[0], A: expected})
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
