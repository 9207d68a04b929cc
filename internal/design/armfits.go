package design

import (
	"context"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
)

// armFits holds each outcome column's predictions.
type armFits struct {
	byArm    map[*table.Column]nuisance.Prediction // under each arm
	marginal map[*table.Column][]float64           // from the covariates alone, for the partial slope
}

// fitArms fits the propensity and the outcomes of a treatment with arms, all at once.
func (a *Analysis) fitArms(ctx context.Context, f Fitter) (armFits, error) {
	s, t := a.Study, a.Study.Treatment
	partial := slices.Contains(s.Spec.Estimators, partialEstimator)
	var requests []request
	for _, y := range s.outcomeColumns() {
		if !partial || len(s.Spec.Estimators) > 1 {
			requests = append(requests, s.armModel(OutcomeRole, y, t))
		}
		if partial {
			requests = append(requests, s.model(OutcomeRole, y))
		}
	}
	propensities := s.propensityModels(TreatmentRole, t)
	fitted, err := a.fit(ctx, f, slices.Concat(requests, propensities)...)
	if err != nil {
		return armFits{}, err
	}
	fits := armFits{map[*table.Column]nuisance.Prediction{}, map[*table.Column][]float64{}}
	for k, r := range requests {
		if r.Arm != nil {
			fits.byArm[r.Y] = fitted[k]
		} else {
			fits.marginal[r.Y] = fitted[k].Values[0]
		}
	}
	if fitted, err = a.calibrate(ctx, f, propensities, fitted[len(requests):]); err != nil {
		return fits, err
	}
	for _, arm := range t.Compared {
		g := s.assignment(t, arm, estimators.Estimand(s.Spec.Estimand), fitted)
		if err := a.accept(g); err != nil {
			return fits, err
		}
		for _, o := range s.Outcomes {
			if q := fits.byArm[o.Y].Values; o.Denominator == nil && q != nil {
				a.Outcomes = append(a.Outcomes, OutcomeFit{o.Name, g, o.Y.Values(), q[0], q[arm]})
			}
		}
	}
	if g := a.Assignments[0]; g.Estimand == estimators.ATO && !g.Known && !*s.Spec.Propensity.VarianceFloor && s.Spec.Bootstrap == 0 {
		a.note("The intervals of aiptw and tmle take the ato's weights as given, so they are for the population that the fitted propensities define. `propensity: {variance_floor: true}` or `bootstrap` counts the weights' own error.")
	}
	a.keepArmColumns(fits)
	return fits, nil
}

// outcomeColumns lists, once each, the columns behind the outcomes.
func (s Study) outcomeColumns() (columns []*table.Column) {
	for _, o := range s.Outcomes {
		for _, c := range []*table.Column{o.Y, o.Denominator} {
			if c != nil && !slices.Contains(columns, c) {
				columns = append(columns, c)
			}
		}
	}
	return columns
}

// comparison gathers what the estimators need for the k-th compared arm and one column.
func (fits armFits) comparison(a *Analysis, y *table.Column, k int, units []int32) comparison {
	s, arm := a.Study, a.Study.Treatment.Compared[k]
	c := comparison{study: s, assignment: a.Assignments[k]}
	c.sample = estimators.Sample{Y: y.Values(), A: c.assignment.A, W: s.Weights.Values(), Units: units}
	q, fitted := fits.byArm[y]
	if fitted {
		c.q0, c.q1 = q.Values[0], q.Values[arm]
	}
	if q.Correction != nil {
		c.correctQ = func(dQ0, dQ1 []float64) ([]float64, error) {
			gradient := make([][]float64, len(q.Values))
			gradient[0], gradient[arm] = dQ0, dQ1
			return q.Correction(gradient)
		}
	}
	return c
}

func (a *Analysis) keepArmColumns(fits armFits) {
	s, t := a.Study, a.Study.Treatment
	if s.Rerun {
		return
	}
	a.reweights = true
	for _, g := range a.Assignments {
		a.keep(suffixed("propensity", g.Treated, len(t.Arms) > 2), g.G)
	}
	columns := s.outcomeColumns()
	for _, y := range columns {
		for arm, q := range fits.byArm[y].Values {
			name := "q_" + t.Arms[arm].String()
			if len(t.Arms) == 2 {
				name = []string{"q_control", "q_treated"}[arm]
			}
			a.keep(suffixed(name, y.Name(), len(columns) > 1), q)
		}
		if q := fits.marginal[y]; q != nil {
			a.keep(suffixed("q", y.Name(), len(columns) > 1), q)
		}
	}
}

func suffixed(name, suffix string, needed bool) string {
	if needed {
		return name + "_" + suffix
	}
	return name
}
