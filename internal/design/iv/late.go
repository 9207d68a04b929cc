package iv

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/tally"
	"github.com/causal/causal/internal/design/iv/instrument"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance"
)

// A lateFit estimates the compliers' effect as the instrument's effect on the
// outcome over its effect on the treatment.
type lateFit struct {
	study    study.Study
	z        study.Assignment
	uptake   response
	outcomes []response
	treated  []response // of the outcome times the treatment, which tell the compliers' mean when treated
}

var everyone study.Group

// A response is a column with its predictions under each arm of the instrument.
type response struct {
	name string
	y    []float64
	q    [][]float64
	fit  nuisance.Prediction // that gave q
}

func fitLATE(ctx context.Context, f study.Fitter, a *study.Analysis) (fit, error) {
	s, n := a.Study, len(a.Study.Outcomes)
	z := instrumentsOf(s).coded[0]
	requests := num.Map(n, func(k int) study.Request { return s.ArmModel(study.OutcomeRole, s.Outcomes[k].Y, z) })
	uptake := s.ArmModel(study.TreatmentRole, s.Treatment.Column, z)
	uptake.LeastSquares = true
	responses, err := respond(ctx, f, a, append(requests, uptake))
	if err != nil {
		return nil, err
	}
	l := lateFit{study: s, z: a.Assignments[0], outcomes: responses[:n], uptake: responses[n]}
	for arm, suffix := range []string{"_z0", "_z1"} {
		a.Keep("expected_treatment"+suffix, l.uptake.q[arm])
		for k, o := range s.Outcomes {
			a.Keep(s.PerOutcome("q"+suffix, o.Name), l.outcomes[k].q[arm])
		}
	}
	if instrumentsOf(s).reducedForm || s.Supplied(study.OutcomeRole) {
		return l, nil
	}
	aside := study.Analysis{Study: a.Quick()} // These fits serve only the arms' means, and stay out of the report.
	l.treated, err = respond(ctx, f, &aside, num.Map(n, func(k int) study.Request {
		product := num.Map(s.Len(), func(i int) float64 { return l.uptake.y[i] * l.outcomes[k].y[i] })
		return aside.Study.ArmModel(study.OutcomeRole, table.Numbers(s.Outcomes[k].Name+" of the treated", product), z)
	}))
	return l, err
}

// respond answers requests for both arms. Where the target is constant in an
// arm, as under one-sided compliance, that constant is the arm's model.
func respond(ctx context.Context, f study.Fitter, a *study.Analysis, requests []study.Request) ([]response, error) {
	z := instrumentsOf(a.Study).coded[0].Column.Values()
	inArm := num.Map(2, func(arm int) []int32 {
		return num.Where(len(z), func(i int) bool { return int(z[i]) == arm })
	})
	responses := make([]response, len(requests))
	var asked []study.Request
	for k, r := range requests {
		y := r.Y.Values()
		responses[k] = response{name: r.Y.Name(), y: y, q: make([][]float64, 2)}
		for arm, rows := range inArm {
			constant := a.Study.Page(everyone, r.Y.Name()).Fixed(fmt.Sprint("constant ", arm), func() float64 {
				if slices.ContainsFunc(rows, func(i int32) bool { return y[i] != y[rows[0]] }) {
					return math.NaN()
				}
				return y[rows[0]]
			})
			// An absorbed level's effect is shared by the arms, so both must be fitted.
			if len(r.Learner.Columns) == 0 && !math.IsNaN(constant) && len(r.Absorb) == 0 {
				responses[k].q[arm] = num.Filled(len(y), constant)
				r.Arm, r.Arms, r.Train = nil, 0, inArm[1-arm]
			}
		}
		if responses[k].open() {
			asked = append(asked, r)
		}
	}
	fitted, err := a.Fit(ctx, f, asked...)
	if err != nil {
		return nil, err
	}
	for k, r := range responses {
		if !r.open() {
			continue
		}
		for arm := range r.q {
			if r.q[arm] == nil {
				r.q[arm] = fitted[0].Values[min(arm, len(fitted[0].Values)-1)]
			}
		}
		responses[k].fit, fitted = fitted[0], fitted[1:]
	}
	return responses, nil
}

// open reports whether an arm still lacks its predictions.
func (r response) open() bool { return r.q[0] == nil || r.q[1] == nil }

// on returns the instrument's effect on a response.
func (l lateFit) on(r response, g study.Group) (estimators.Effect, error) {
	effect, err := l.narrow(r, g)
	return l.study.WidenedArms(effect, l.z), err
}

// narrow is [lateFit.on] with each unit's own score as its influence.
func (l lateFit) narrow(r response, g study.Group) (estimators.Effect, error) {
	sample := estimators.Sample{Y: r.y, A: l.z.A, W: l.study.Weights.Values(), Units: g.Units}
	tally.Attach(&sample, l.study.Page(g, r.name))
	return estimators.AIPTW(
		sample,
		estimators.Predictions{Q0: r.q[0], Q1: r.q[1], G: l.z.G},
		estimators.Options{Normalize: *l.study.Spec.Propensity.Normalize},
	)
}

// sure is [lateFit.on] where effect has already shown that it succeeds.
func (l lateFit) sure(r response, g study.Group) estimators.Effect {
	effect, _ := l.on(r, g)
	return effect
}

func (l lateFit) effect(e *study.Effect, k int, g study.Group) error {
	reduced, err := l.on(l.outcomes[k], g)
	e.Estimate, e.Doubt = reduced.Estimate, l.z.Doubt(l.outcomes[k].fit)
	e.Sides = new(l.study.Outcomes[k].Sides(l.z.A, l.z.Weights(l.study.Weights.Values())))
	e.Sides.Units, e.Sides.Fitted = g.Units, [2]float64{l.study.SlopesInSample(), l.study.SlopesInSample()}
	e.Sides.Tally = l.study.Page(g, e.Outcome, "sides")
	if err != nil || instrumentsOf(l.study).reducedForm {
		return err
	}
	first, err := l.on(l.uptake, g)
	if err != nil {
		return err
	}
	if math.Abs(first.Value) < 1e-12 {
		return instrument.ErrUnmoved
	}
	e.Estimate, e.Sides.Uptake = reduced.Over(first.Estimate), l.uptake.y
	e.Doubt /= math.Abs(first.Value)
	if l.treated != nil {
		e.Treated = new(l.sure(l.treated[k], g).Over(first.Estimate))
		e.Control = new(e.Treated.Minus(e.Estimate))
	}
	return nil
}

func (l lateFit) firstStage(g study.Group) (infer.Family, float64) {
	stage := l.study.Family(l.sure(l.uptake, g).Estimate)
	return stage, stage.Values[0] * stage.Values[0] / stage.Covariance[0]
}

func (l lateFit) moments(k int) instrument.Moments {
	outcome, treatment := l.sure(l.outcomes[k], everyone).Estimate, l.sure(l.uptake, everyone).Estimate
	return instrument.NewMoments([]estimators.Estimate{outcome}, []estimators.Estimate{treatment}, l.study.Sampling())
}
