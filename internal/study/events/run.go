package events

import (
	"context"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/stat/survival"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/pipeline/spec"
)

// An outcome is one time to an event, on one split.
type outcome struct {
	spec.Outcome
	survival.FollowUp
	modelled *modelled // nil unless an estimator works in steps
}

// A comparison is what every outcome of a split shares.
type comparison struct {
	*study.Analysis
	inverse   []float64 // of each row's chance of its own arm
	balancing []float64 // that, times its sampling weight
}

// run gives all the effects of the study's estimand, and then all those of the other.
func run(ctx context.Context, fitter study.Fitter, s study.Study) (a study.Analysis, err error) {
	if a.Study, err = arms.Trim(ctx, fitter, s, study.TreatmentRole, s.Treatment); err != nil {
		return a, err
	}
	s = a.Study
	c := comparison{Analysis: &a}
	if err := c.weigh(ctx, fitter); err != nil {
		return a, err
	}
	outcomes := make([]*outcome, len(s.Outcomes))
	var found []evidence
	for k, stated := range s.Spec.Outcome {
		o := &outcome{Outcome: stated}
		if o.FollowUp, err = read(s, stated); err == nil {
			err = checkHorizon(s, stated, o.FollowUp)
		}
		if err == nil && slices.ContainsFunc(s.Spec.Estimators, inSteps) {
			err = o.model(ctx, fitter, &a, c.inverse)
		}
		if err != nil {
			return a, err
		}
		outcomes[k], found = o, append(found, c.evidenceOf(o))
	}
	a.Evidence = found
	estimands := []string{interpret.RiskDifference, interpret.RMST}
	if s.Spec.Estimand == interpret.RMST {
		slices.Reverse(estimands)
	}
	for _, estimand := range estimands {
		for _, g := range s.Groups() {
			for _, o := range outcomes {
				c.addEffects(o, estimand, g)
			}
		}
	}
	return a, ctx.Err()
}

// weigh fits the propensities.
func (c *comparison) weigh(ctx context.Context, fitter study.Fitter) error {
	s, t := c.Study, c.Study.Treatment
	fitted, err := arms.FitPropensities(ctx, fitter, c.Analysis, arms.PropensityModels(s, study.TreatmentRole, t))
	if err != nil {
		return err
	}
	c.inverse, c.Reweights = make([]float64, s.Len()), !s.Rerun
	for _, arm := range t.Compared {
		g := arms.Assign(s, t, arm, estimators.ATE, fitted)
		if err := arms.Accept(c.Analysis, g); err != nil {
			return err
		}
		c.Keep(study.Suffixed("propensity", g.Treated, len(t.Arms) > 2), g.G)
		for i, w := range g.Weights(nil) {
			c.inverse[i] = max(c.inverse[i], w)
		}
	}
	c.balancing = num.Map(s.Len(), func(i int) float64 { return c.inverse[i] * num.Weight(s.Weights.Values(), i) })
	return nil
}

// weightsOf returns the weights with which an estimator compares the arms.
func (c comparison) weightsOf(estimator string) []float64 {
	if estimator == arms.Difference {
		return c.Study.Weights.Values()
	}
	return c.balancing
}

// addEffects adds every estimator's effect of each arm.
func (c comparison) addEffects(o *outcome, estimand string, g study.Group) {
	s := c.Study
	y := observed(o.FollowUp, s.Spec.Horizon, estimand)
	for k, assignment := range c.Assignments {
		unknown := c.TooFew(g, assignment.A) || c.endsEarly(o, g, 0) || c.endsEarly(o, g, s.Treatment.Compared[k])
		for _, name := range s.Spec.Estimators {
			e := g.Effect(s, o.Name, name, assignment.By)
			e.Estimand, e.Estimate, e.Risk = estimand, study.Unknown, estimand == interpret.RiskDifference
			if e.Family != "" {
				e.Family += ", " + estimand
			}
			if !unknown {
				e.Sides = &infer.Sides{Arm: assignment.A, Weight: make([]float64, s.Len()), Units: g.Units, Y: y}
				if estimand == interpret.RiskDifference {
					e.Sides.Events, e.Risk = infer.EventsOf(y), true
				}
				control, treated := c.armMean(o, e, g, 0), c.armMean(o, e, g, k+1)
				e.Estimate, e.Treated, e.Control = treated.Minus(control), &treated, &control
			}
			c.Add(e)
		}
	}
}

// fewUnseen is the share of a group's arm that may be left to the event of its last row.
const fewUnseen = 0.02

// endsEarly reports whether a group's follow-up in an arm stops short of the horizon, and notes it.
func (c comparison) endsEarly(o *outcome, g study.Group, arm int) bool {
	s := c.Study
	w, members := s.Weights.Values(), membersOf(s, g.Units, arm)
	last := o.EndsEarly(w, members, s.Spec.Horizon)
	if g.By != nil && o.Unseen(w, members, s.Spec.Horizon) > fewUnseen { // The check speaks for a whole arm.
		last = o.Last(w, members)
	}
	if last >= 0 {
		c.Note("In the group %s, the follow-up of %s with %s ends at %s, before the horizon, "+
			"so the effect there cannot be estimated.", g.By, o.Name, armName(s, arm), written(o.FollowUp.Time[last]))
	}
	return last >= 0
}

// armMean estimates e's estimand in the k-th studied arm, and gives that arm's rows their weights in e's sides.
func (c comparison) armMean(o *outcome, e study.Effect, g study.Group, k int) (mean estimators.Estimate) {
	s := c.Study
	curve := o.Curve(c.weightsOf(e.Estimator), membersOf(s, g.Units, studied(s)[k]), s.Spec.Horizon)
	curve.Redistribute(e.Sides.Weight)
	switch {
	case inSteps(e.Estimator) && e.Estimand == interpret.RMST:
		return o.modelled.mean(s, e.Estimator, k, g.Units, func(b scores) []float64 { return b.free })
	case inSteps(e.Estimator):
		return o.modelled.mean(s, e.Estimator, k, g.Units, func(b scores) []float64 { return b.risk })
	case e.Estimand == interpret.RMST:
		mean = curve.TimeFree()
	default:
		mean = curve.Risk(s.Spec.Horizon)
	}
	if e.Estimator == weighted && !c.Assignments[0].Known {
		mean.Basis = estimators.Conservative
	}
	return mean
}
