package estimators

import (
	"errors"
	"fmt"
	"math"

	"github.com/causal/causal/internal/base/num"
)

// AIPTW estimates the average effect of a binary treatment. For the ATE it is the mean of
//
//	Q1 - Q0 + A(Y-Q1)/G - (1-A)(Y-Q0)/(1-G)
//
// (Robins, Rotnitzky and Zhao, 1994). Given no unmeasured confounding, it is
// consistent if either Q or G is; its interval needs both, predicted out of
// fold. It returns an error where a unit's weight would be infinite.
func AIPTW(s Sample, p Predictions, o Options) (Effect, error) {
	how := recipe{model: true, residual: true, normalize: o.Normalize}
	treated, control, err := arms(s, p, o.Estimand, how)
	if err != nil {
		return Effect{}, fmt.Errorf("aiptw: %w", err)
	}
	effect, err := contrast(treated, control, func(a arm) (Estimate, error) {
		if how.normalize && p.Correction == nil {
			return a.rescaled()
		}
		return a.mean(how)
	})
	if err != nil {
		return Effect{}, fmt.Errorf("aiptw: %w", err)
	}
	if o.VarianceFloor {
		if o.Estimand == ATO && p.Correction == nil {
			effect.Estimate = effect.Plus(treated.reweighting(control, effect.Value))
		}
		effect.Estimate = floored(effect.Estimate, treated, control)
	}
	return effect, nil
}

// rescaled is the normalised mean whose variance takes the weights' scale as known.
func (a arm) rescaled() (Estimate, error) {
	scale := a.population() / a.total(a.own("weight"), func(i int) float64 { return a.weight(i).v })
	model, residual := a.model(), a.residual("count", a.count)
	mean := combine(model.Value+scale*residual.Value, 1, model, scale, residual)
	if !num.Finite(mean.Value) {
		return Estimate{}, errWeights
	}
	return mean, nil
}

// reweighting is the influence that units have on the ATO through its estimated
// weights. With two arms it is (1-2G)(A-G)(Q1-Q0-τ) over the sum of G(1-G).
func (a arm) reweighting(control arm, tau float64) Estimate {
	return a.excess(fraction{"moved effect", "moved"}, func(i int) (b, moved float64) {
		g, g0 := a.propensities(i)
		d := a.count(i)
		moved = d.dG*(num.Indicator(a.A[i] == 1)-g) + d.dG0*(num.Indicator(a.A[i] == 0)-g0)
		return moved * (a.q[i] - control.q[i]), moved
	}, tau, a.population())
}

// floored stretches e's influence until its variance is at least the one
// expected over fresh draws of the treatment. For the ATE that is
//
//	(var(Q1-Q0) + mean(σ1²/G + σ0²/(1-G))) / n
//
// The observed influence misses a region where an arm happens to have no
// units, though that is where the estimate leans hardest on the outcome model.
func floored(e Estimate, treated, control arm) Estimate {
	expected := treated.squares(treated.excess(fraction{"effect", "count"}, func(i int) (b, d float64) {
		d = treated.count(i).v
		return d * (treated.q[i] - control.q[i]), d
	}, e.Value, 1))
	for _, a := range []arm{treated, control} {
		squares := a.total(a.own("squared miss"), func(i int) float64 {
			return a.shows(i) * a.miss(i) * a.miss(i)
		})
		expected += squares / a.shown() * a.total(a.own("expected weight"), func(i int) float64 {
			g, g0 := a.propensities(i)
			r := a.tilt(i).v
			return num.Weight(a.W, i) * ((a.level*g + (1-a.level)*g0) * num.Weight(a.seen, i) * r * r)
		})
	}
	stretch := math.Sqrt(expected/treated.squares(e)) / treated.population()
	if !num.Finite(stretch) || stretch <= 1 {
		return e
	}
	return combine(e.Value, stretch, e, 0, Estimate{})
}

// Outcome estimates the effect as the mean of Q1 - Q0, and is consistent only
// if Q is. The spread of Q1 - Q0 leaves out the error of the fit, so without a
// Correction it borrows the variance of [AIPTW], and needs G for that.
func Outcome(s Sample, p Predictions, o Options) (Effect, error) {
	effect, err := apply("outcome", s, p, o.Estimand, recipe{model: true})
	if err != nil || p.Correction != nil {
		return effect, err
	}
	borrowed, err := AIPTW(s, p, o)
	borrowed.Value = effect.Value
	borrowed.Treated.Value, borrowed.Control.Value = effect.Treated.Value, effect.Control.Value
	return borrowed.on(Approximate), err
}

// IPTW estimates the effect by inverse weighting (Horvitz and Thompson, 1952).
// For the ATE it is the mean of AY/G - (1-A)Y/(1-G). It is consistent only if G
// is, and is noisy because its weights are never normalised.
func IPTW(s Sample, p Predictions, o Options) (Effect, error) {
	return weighting("iptw", s, p, o.Estimand, recipe{residual: true})
}

// Hajek is [IPTW] with each arm's weights scaled to sum to one: the difference
// of two weighted means.
func Hajek(s Sample, p Predictions, o Options) (Effect, error) {
	return weighting("hajek", s, p, o.Estimand, recipe{residual: true, normalize: true})
}

func weighting(name string, s Sample, p Predictions, estimand Estimand, how recipe) (Effect, error) {
	effect, err := apply(name, s, p, estimand, how)
	switch {
	case p.Correction != nil:
		return effect, err
	case estimand == ATE || estimand == "":
		return effect.on(Conservative), err
	}
	return effect.on(Approximate), err
}

func apply(name string, s Sample, p Predictions, estimand Estimand, how recipe) (Effect, error) {
	treated, control, err := arms(s, p, estimand, how)
	var effect Effect
	if err == nil {
		effect, err = contrast(treated, control, func(a arm) (Estimate, error) { return a.mean(how) })
	}
	if err != nil {
		return Effect{}, fmt.Errorf("%s: %w", name, err)
	}
	return effect, nil
}

func (e Effect) on(basis Basis) Effect {
	e.Basis, e.Treated.Basis, e.Control.Basis = basis, basis, basis
	return e
}

// Difference is the unadjusted difference of the arms' means. Its variance is
// s1²/n1 + s0²/n0. Each s² divides by its n-1 if unbiased is true, which suits
// only independent, unweighted units, and by n otherwise.
func Difference(s Sample, unbiased bool) (Effect, error) {
	treated, control, err := arms(s, Predictions{}, ATE, recipe{})
	if err != nil {
		return Effect{}, fmt.Errorf("difference: %w", err)
	}
	return contrast(treated, control, func(a arm) (Estimate, error) {
		mean := a.Mean(a.level)
		if unbiased && a.W == nil {
			n := a.shown()
			mean = combine(mean.Value, math.Sqrt(n/(n-1)), mean, 0, Estimate{})
		}
		return mean, nil
	})
}

// Conditional holds each unit's out-of-fold predictions of the outcome and of
// the treatment from the covariates alone.
type Conditional struct{ Y, A []float64 }

// Partial estimates the slope of the outcome in a treatment that may be
// continuous, by regressing one's residual on the other's (Robinson, 1988).
// Where the slope varies, it is an average weighted by the treatment's
// remaining variance.
func Partial(s Sample, c Conditional) (Estimate, error) {
	if err := s.validate(vector{"the prediction of Y", c.Y}, vector{"the prediction of A", c.A}); err != nil {
		return Estimate{}, fmt.Errorf("partial: %w", err)
	}
	slope := s.ratio(fraction{"covariance", "variance"}, func(i int) (b, d float64) {
		a := s.A[i] - c.A[i]
		return a * (s.Y[i] - c.Y[i]), a * a
	})
	if !num.Finite(slope.Value) {
		return Estimate{}, errors.New("partial: the covariates leave no variation in the treatment")
	}
	return slope, nil
}
