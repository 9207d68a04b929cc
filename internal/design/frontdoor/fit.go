package frontdoor

import (
	"context"
	"fmt"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
)

// fits holds each outcome column's predictions.
type fits struct {
	mediator
	predictions map[*table.Column]Predictions
	// linear are the mediator's models, if their error can be counted and no bootstrap will count it.
	linear []nuisance.Prediction
}

// fit fits the treatment, the mediator and each outcome column, all at once.
func fit(ctx context.Context, f study.Fitter, a *study.Analysis) (fits, error) {
	s, t, m := a.Study, a.Study.Treatment, mediatorOf(a.Study)
	all := fits{mediator: m, predictions: map[*table.Column]Predictions{}}
	outcomes, mediators := m.outcomeModels(s), m.models(s)
	propensities := arms.PropensityModels(s, study.TreatmentRole, t)
	fitted, err := a.Fit(ctx, f, slices.Concat(outcomes, mediators, propensities)...)
	if err != nil {
		return all, err
	}
	ofQ, rest := fitted[:len(outcomes)], fitted[len(outcomes):]
	ofM, ofG := rest[:len(mediators)], rest[len(mediators):]
	// Without covariates the models are saturated, and so right.
	if len(s.X) > 0 && s.Spec.Bootstrap == 0 && arms.HaveSandwich(ofM) {
		all.linear = ofM
	}
	if ofG, err = arms.Calibrate(ctx, f, a, propensities, ofG); err != nil {
		return all, err
	}
	g := arms.Assign(s, t, 1, estimators.ATE, ofG)
	if err := arms.Accept(a, g); err != nil {
		return all, err
	}
	shared := Predictions{G: g.G, M: m.chances(ofM)}
	if shared.Shift, err = m.shift(a, shared); err != nil {
		return all, err
	}
	for k, level := range m.levels {
		a.KeepMisses(fmt.Sprintf("%s = %s", s.Spec.Mediator, level), func(i, arm int) float64 {
			return num.Indicator(int(m.of[i]) == k) - shared.M[arm][k][i]
		})
	}
	a.Keep("propensity", g.G)
	a.Keep("weight", g.Weights(s.Weights.Values()))
	a.Keep("p_mediator_control", m.asSeen(shared.M[0]))
	a.Keep("p_mediator_treated", m.asSeen(shared.M[1]))
	for k, r := range outcomes {
		q := ofQ[k]
		shared.Q = [2][][]float64{q.Values[:len(m.levels)], q.Values[len(m.levels):]}
		all.predictions[r.Y] = shared
		// The fit is judged, and kept, at the mediator that each row had.
		q.Values, r.At = [][]float64{m.asSeen(shared.Q[0]), m.asSeen(shared.Q[1])}, nil
		a.Record(r, q)
		a.Keep(study.Suffixed("q_control", r.Y.Name(), len(outcomes) > 1), q.Values[0])
		a.Keep(study.Suffixed("q_treated", r.Y.Name(), len(outcomes) > 1), q.Values[1])
	}
	return all, nil
}

// estimate applies an estimator to one column.
//
// The efficient influence function leaves out the error of the mediator's model,
// which is right only if the other two models are. A linear outcome model gives
// the mediator one effect for all rows, and where that is wrong the term left out
// can be most of the variance. A study that names its learners is promised the
// textbook estimator, so its variance stands, with a note, until it is far too small.
func (f fits) estimate(a *study.Analysis, estimator string, y *table.Column, units []int32) (estimators.Effect, error) {
	const noted, replaced = 1.1, 1.5 // A 95% interval too narrow by these factors covers 93% and 81%.
	const advice = "The mediator's effect may vary with the covariates: " +
		"`learners: auto` can fit that, and `bootstrap` counts every model's error."
	s, p := a.Study, f.predictions[y]
	sample := Sample{
		Sample: estimators.Sample{Y: y.Values(), A: s.Treatment.Column.Values(), W: s.Weights.Values(), Units: units},
		M:      f.of,
	}
	efficient := AIPTW(sample, p)
	if f.linear != nil {
		counted, err := f.sandwich(sample, p, efficient)
		if err != nil {
			return efficient, err
		}
		switch factor := s.Infer(counted.Estimate).StdError / s.Infer(efficient.Estimate).StdError; {
		case factor > replaced:
			efficient = counted
			a.Note("An interval for %s was far too narrow without the error of the mediator's model, "+
				"so a sandwich variance counts it. %s", y.Name(), advice)
		case factor > noted:
			a.Note("An interval for %s leaves out the error of the mediator's model, "+
				"which would make it %.1f times as wide. %s", y.Name(), factor, advice)
		}
	}
	if estimator == plugIn {
		return Outcome(sample, p, efficient), nil
	}
	return efficient, nil
}

// sandwich adds to the efficient estimate each row's influence through the mediator's linear models.
func (f fits) sandwich(s Sample, p Predictions, e estimators.Effect) (estimators.Effect, error) {
	for arm, mean := range []*estimators.Estimate{&e.Control, &e.Treated} {
		influence, err := f.influence(f.linear, p.M, Gradient(s, p, arm))
		if err != nil {
			return e, err
		}
		*mean = mean.Plus(estimators.New(0, nil, influence))
		mean.Basis = estimators.Sandwich
	}
	e.Estimate = e.Treated.Minus(e.Control)
	return e, nil
}
