package design

import (
	"context"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design/iv/instrument"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/io/table"
)

// A lateFit estimates the compliers' effect as the instrument's effect on the
// outcome over its effect on the treatment.
type lateFit struct {
	study    Study
	z        Assignment
	uptake   response
	outcomes []response
	treated  []response // of the outcome times the treatment, which tell the compliers' mean when treated
}

// A response is a column with its predictions under each arm of the instrument.
type response struct {
	y []float64
	q [][]float64
}

func (a *Analysis) fitLATE(ctx context.Context, f Fitter) (ivFit, error) {
	s, n := a.Study, len(a.Study.Outcomes)
	l := lateFit{study: s, z: a.Assignments[0]}
	requests := num.Map(n, func(k int) request { return s.armModel(OutcomeRole, s.Outcomes[k].Y, s.Instruments[0]) })
	responses, err := a.respond(ctx, f, append(requests, s.armModel(TreatmentRole, s.Treatment.Column, s.Instruments[0])))
	if err != nil {
		return nil, err
	}
	l.outcomes, l.uptake = responses[:n], responses[n]
	for arm, suffix := range []string{"_z0", "_z1"} {
		a.keep("expected_treatment"+suffix, l.uptake.q[arm])
		for k, o := range s.Outcomes {
			a.keep(suffixed("q"+suffix, o.Name, n > 1), l.outcomes[k].q[arm])
		}
	}
	if s.reducedForm || s.Supplied(OutcomeRole) {
		return l, nil
	}
	aside := Analysis{Study: a.Quick()} // These fits serve only the arms' means, and stay out of the report.
	l.treated, err = aside.respond(ctx, f, num.Map(n, func(k int) request {
		product := num.Map(s.Len(), func(i int) float64 { return l.uptake.y[i] * l.outcomes[k].y[i] })
		return aside.Study.armModel(OutcomeRole, table.Numbers(s.Outcomes[k].Name+" of the treated", product), s.Instruments[0])
	}))
	return l, err
}

// respond answers requests for both arms. Where the target is constant in an
// arm, as under one-sided compliance, that constant is the arm's model.
func (a *Analysis) respond(ctx context.Context, f Fitter, requests []request) ([]response, error) {
	z := a.Study.Instruments[0].Column.Values()
	arms := num.Map(2, func(arm int) []int32 { return num.Where(len(z), func(i int) bool { return int(z[i]) == arm }) })
	responses := make([]response, len(requests))
	var asked []request
	for k, r := range requests {
		y := r.Y.Values()
		responses[k] = response{y, make([][]float64, 2)}
		for arm, rows := range arms {
			if len(r.Learner.Columns) == 0 && !slices.ContainsFunc(rows, func(i int32) bool { return y[i] != y[rows[0]] }) {
				responses[k].q[arm] = num.Filled(len(y), y[rows[0]])
				r.Arm, r.Arms, r.Train = nil, 0, arms[1-arm]
			}
		}
		if responses[k].open() {
			asked = append(asked, r)
		}
	}
	fitted, err := a.fit(ctx, f, asked...)
	if err != nil {
		return nil, err
	}
	for _, r := range responses {
		if !r.open() {
			continue
		}
		for arm := range r.q {
			if r.q[arm] == nil {
				r.q[arm] = fitted[0].Values[min(arm, len(fitted[0].Values)-1)]
			}
		}
		fitted = fitted[1:]
	}
	return responses, nil
}

// open reports whether an arm still lacks its predictions.
func (r response) open() bool { return r.q[0] == nil || r.q[1] == nil }

// on returns the instrument's effect on a response.
func (l lateFit) on(r response, units []int32) (estimators.Effect, error) {
	return estimators.AIPTW(
		estimators.Sample{Y: r.y, A: l.z.A, W: l.study.Weights.Values(), Units: units},
		estimators.Predictions{Q0: r.q[0], Q1: r.q[1], G: l.z.G},
		estimators.Options{Normalize: *l.study.Spec.Propensity.Normalize},
	)
}

// sure is [lateFit.on] where effect has already shown that it succeeds.
func (l lateFit) sure(r response, units []int32) estimators.Effect {
	effect, _ := l.on(r, units)
	return effect
}

func (l lateFit) effect(e *Effect, k int, units []int32) error {
	reduced, err := l.on(l.outcomes[k], units)
	if e.Estimate = reduced.Estimate; err != nil || l.study.reducedForm {
		return err
	}
	first, err := l.on(l.uptake, units)
	if err != nil {
		return err
	} else if math.Abs(first.Value) < 1e-12 {
		return instrument.ErrUnmoved
	}
	if e.Estimate = reduced.Over(first.Estimate); l.treated != nil {
		e.Treated = new(l.sure(l.treated[k], units).Over(first.Estimate))
		e.Control = new(e.Treated.Minus(e.Estimate))
	}
	return nil
}

func (l lateFit) firstStage(units []int32) (infer.Family, float64) {
	stage := infer.NewFamily([]estimators.Estimate{l.sure(l.uptake, units).Estimate}, l.study.Clusters)
	return stage, stage.Values[0] * stage.Values[0] / stage.Covariance[0]
}

func (l lateFit) moments(k int) instrument.Moments {
	return instrument.NewMoments([]estimators.Estimate{l.sure(l.outcomes[k], nil).Estimate}, []estimators.Estimate{l.sure(l.uptake, nil).Estimate}, l.study.Clusters)
}
