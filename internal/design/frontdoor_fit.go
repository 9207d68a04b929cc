package design

import (
	"context"
	"fmt"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/frontdoor"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
)

// frontdoorFits holds each outcome column's predictions.
type frontdoorFits struct {
	mediator
	predictions map[*table.Column]frontdoor.Predictions
	// linear are the mediator's models, if their error can be counted and no bootstrap will count it.
	linear []nuisance.Prediction
}

// fitFrontdoor fits the treatment, the mediator and each outcome column, all at once.
func (a *Analysis) fitFrontdoor(ctx context.Context, f Fitter, m mediator) (fits frontdoorFits, err error) {
	s, t, levels := a.Study, a.Study.Treatment, len(m.levels)
	columns, withMediator := s.outcomeColumns(), append(slices.Clip(s.X), m.regressor())
	outcomes := num.Map(len(columns), func(k int) request {
		r := s.armModel(OutcomeRole, columns[k], t)
		r.X, r.At = withMediator, num.Map(levels, func(level int) map[string]float64 { return map[string]float64{m.name: float64(level)} })
		return r
	})
	mediators, propensities := m.models(s), s.propensityModels(TreatmentRole, t)
	fitted, err := a.fit(ctx, f, slices.Concat(outcomes, mediators, propensities)...)
	if err != nil {
		return fits, err
	}
	ofQ, ofM := fitted[:len(outcomes)], fitted[len(outcomes):len(outcomes)+len(mediators)]
	fits = frontdoorFits{mediator: m, predictions: map[*table.Column]frontdoor.Predictions{}}
	// Without covariates the models are saturated, and so right.
	if len(s.X) > 0 && s.Spec.Bootstrap == 0 && !slices.ContainsFunc(ofM, func(p nuisance.Prediction) bool { return p.Correction == nil }) {
		fits.linear = ofM
	}
	ofG, err := a.calibrate(ctx, f, propensities, fitted[len(outcomes)+len(mediators):])
	if err != nil {
		return fits, err
	}
	g := s.assignment(t, 1, estimators.ATE, ofG)
	if err := a.accept(g); err != nil {
		return fits, err
	}
	shared := frontdoor.Predictions{G: g.G, M: m.chances(ofM)}
	if shared.Shift, err = a.mediatorShift(m, shared); err != nil {
		return fits, err
	}
	a.keep("propensity", g.G)
	a.keep("weight", g.Weights(s.Weights.Values()))
	for arm, name := range []string{"control", "treated"} {
		a.keep("p_mediator_"+name, num.Map(s.Len(), func(i int) float64 { return shared.M[arm][m.of[i]][i] }))
	}
	for k, y := range columns {
		shared.Q = [2][][]float64{ofQ[k].Values[:levels], ofQ[k].Values[levels:]}
		fits.predictions[y] = shared
		// The fit is judged, and kept, at the mediator that each row had.
		seen, r := ofQ[k], outcomes[k]
		seen.Values, r.At = num.Map(2, func(arm int) []float64 {
			return num.Map(s.Len(), func(i int) float64 { return shared.Q[arm][m.of[i]][i] })
		}), nil
		a.record(r, seen)
		a.keep(suffixed("q_control", y.Name(), len(columns) > 1), seen.Values[0])
		a.keep(suffixed("q_treated", y.Name(), len(columns) > 1), seen.Values[1])
	}
	return fits, nil
}

// estimate applies an estimator to one column.
//
// The efficient influence function leaves out the error of the mediator's model,
// which is right only if the other two models are. A linear outcome model gives
// the mediator one effect for all rows, and where that is wrong the term left out
// can be most of the variance. A study that names its learners is promised the
// textbook estimator, so its variance stands, with a note, until it is far too small.
func (fits frontdoorFits) estimate(a *Analysis, estimator string, y *table.Column, units []int32) (estimators.Effect, error) {
	const (
		noted, replaced = 1.1, 1.5 // A 95% interval too narrow by these factors covers 93% and 81%.
		advice          = "The mediator's effect may vary with the covariates: `learners: auto` can fit that, and `bootstrap` counts every model's error."
	)
	s, p := a.Study, fits.predictions[y]
	sample := frontdoor.Sample{Sample: estimators.Sample{Y: y.Values(), A: s.Treatment.Column.Values(), W: s.Weights.Values(), Units: units}, M: fits.of}
	efficient := frontdoor.AIPTW(sample, p)
	counted, err := fits.sandwich(sample, p, efficient)
	spread := func(e estimators.Effect) float64 {
		return estimators.Infer(e.Estimate, s.Clusters, s.Spec.Level).StdError
	}
	switch factor := spread(counted) / spread(efficient); {
	case factor > replaced:
		efficient = counted
		a.note(fmt.Sprintf("An interval for %s was far too narrow without the error of the mediator's model, so a sandwich variance counts it. %s", y.Name(), advice))
	case factor > noted:
		a.note(fmt.Sprintf("An interval for %s leaves out the error of the mediator's model, which would make it %.1f times as wide. %s", y.Name(), factor, advice))
	}
	return frontdoorEstimators[estimator].estimate(sample, p, efficient), err
}

// sandwich adds to the efficient estimate each row's influence through the mediator's models, if they are linear.
func (fits frontdoorFits) sandwich(s frontdoor.Sample, p frontdoor.Predictions, e estimators.Effect) (estimators.Effect, error) {
	if fits.linear == nil {
		return e, nil
	}
	for arm, mean := range []*estimators.Estimate{&e.Control, &e.Treated} {
		influence, err := fits.influence(fits.linear, p.M, frontdoor.Gradient(s, p, arm))
		if err != nil {
			return e, err
		}
		*mean = mean.Plus(estimators.New(0, nil, influence))
		mean.Basis = estimators.Sandwich
	}
	e.Estimate = e.Treated.Minus(e.Control)
	return e, nil
}
