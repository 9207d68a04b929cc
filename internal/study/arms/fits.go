package arms

import (
	"context"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
)

// fits holds each outcome column's predictions.
type fits struct {
	byArm    map[*table.Column]nuisance.Prediction // under each arm
	marginal map[*table.Column][]float64           // from the covariates alone, for the partial slope
	expected []float64                             // the treatment's, for the same
	seen     map[*table.Column]observation         // of each column with gaps
}

// fit fits the propensity and the outcomes of a treatment with arms, all at once.
func fit(ctx context.Context, f study.Fitter, a *study.Analysis) (fits, error) {
	s, t := a.Study, a.Study.Treatment
	partial := slices.Contains(s.Spec.Estimators, Partial)
	var outcomes []study.Request
	for _, y := range meanColumns(s) {
		if !partial || len(s.Spec.Estimators) > 1 {
			outcomes = append(outcomes, s.ArmModel(study.OutcomeRole, y, t))
		}
		if partial {
			outcomes = append(outcomes, s.Model(study.OutcomeRole, y))
		}
	}
	propensities := PropensityModels(s, study.TreatmentRole, t)
	fitted, err := a.Fit(ctx, f, slices.Concat(outcomes, propensities)...)
	if err != nil {
		return fits{}, err
	}
	q := fits{byArm: map[*table.Column]nuisance.Prediction{}, marginal: map[*table.Column][]float64{}}
	for k, r := range outcomes {
		if r.Arm != nil {
			q.byArm[r.Y] = fitted[k]
		} else {
			q.marginal[r.Y] = fitted[k].Values[0]
		}
	}
	if q.seen, err = fitObservation(ctx, f, a); err != nil {
		return q, err
	}
	if fitted, err = Calibrate(ctx, f, a, propensities, fitted[len(outcomes):]); err != nil {
		return q, err
	}
	for _, arm := range t.Compared {
		g := Assign(s, t, arm, study.Population(s.Spec), fitted)
		if err := Accept(a, g); err != nil {
			return q, err
		}
		q.keepEvidence(a, g, arm)
	}
	noteOverlapWeights(a)
	q.keepColumns(a)
	if partial {
		q.expected, err = expectedTreatment(ctx, f, a)
	}
	return q, err
}

// expectedTreatment returns what the partial slope subtracts from a treatment of two arms.
func expectedTreatment(ctx context.Context, f study.Fitter, a *study.Analysis) ([]float64, error) {
	s, g := a.Study, a.Assignments[0]
	switch {
	case len(s.Absorbed) > 0 && !g.Known:
		fitted, err := a.Fit(ctx, f, s.SlopeModel(study.TreatmentRole, s.Treatment.Column))
		if err != nil {
			return nil, err
		}
		return fitted[0].Values[0], nil
	case s.Spec.Propensity.ClipSides == study.NeededSides:
		return g.Raw, nil // The slope divides by no propensity.
	}
	return g.G, nil
}

func noteOverlapWeights(a *study.Analysis) {
	g, sp := a.Assignments[0], a.Study.Spec
	if g.Estimand == estimators.ATO && !g.Known && !*sp.Propensity.VarianceFloor && sp.Bootstrap == 0 {
		a.Note("The intervals of aiptw and tmle take the ato's weights as given, " +
			"so they are for the population that the fitted propensities define. " +
			"`propensity: {variance_floor: true}` or `bootstrap` counts the weights' own error.")
	}
}

func (q fits) keepEvidence(a *study.Analysis, g study.Assignment, arm int) {
	for _, o := range a.Study.Outcomes {
		ofMean := o.Denominator == nil && study.QuantilesOf(a.Study.Spec, o.Name) == nil
		if predicted := q.byArm[o.Y].Values; ofMean && predicted != nil {
			a.Outcomes = append(a.Outcomes, study.OutcomeFit{
				Name: o.Name, Assignment: g, Y: o.Y.Values(), Q0: predicted[0], Q1: predicted[arm],
				Seen: q.seen[o.Y].against(arm), Model: scorer.Of(q.byArm[o.Y]), Arm: arm,
			})
		}
	}
}

func (q fits) keepColumns(a *study.Analysis) {
	s, t := a.Study, a.Study.Treatment
	if s.Rerun {
		return
	}
	a.Reweights = true
	for _, g := range a.Assignments {
		a.Keep(study.Suffixed("propensity", g.Treated, len(t.Arms) > 2), g.G)
	}
	columns := s.OutcomeColumns()
	for _, y := range columns {
		for arm, predicted := range q.byArm[y].Values {
			name := "q_" + t.Arms[arm].String()
			if len(t.Arms) == 2 {
				name = []string{"q_control", "q_treated"}[arm]
			}
			a.Keep(study.Suffixed(name, y.Name(), len(columns) > 1), predicted)
		}
		if seen, gappy := q.seen[y]; gappy {
			a.Keep(study.Suffixed("chance_observed", y.Name(), len(columns) > 1), seen.inOwnArm(t))
		}
		if predicted := q.marginal[y]; predicted != nil {
			a.Keep(study.Suffixed("q", y.Name(), len(columns) > 1), predicted)
		}
	}
}
