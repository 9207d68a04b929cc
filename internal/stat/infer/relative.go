package infer

import (
	"math"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
)

// A Baseline is the control's mean, with its variance and its covariance with the effect.
type Baseline struct{ Mean, Variance, Covariance float64 }

// Baseline takes both from the influence. They are NaN if either estimate has none.
func (s Sampling) Baseline(effect, control estimators.Estimate) Baseline {
	_, ofEffect := effect.Influence()
	_, ofControl := control.Influence()
	if len(ofEffect) == 0 || len(ofControl) == 0 {
		return Baseline{control.Value, math.NaN(), math.NaN()}
	}
	f := s.Family(effect, control)
	return Baseline{control.Value, f.Covariance[3], f.Covariance[1]}
}

// Relative returns the effect as a share of a positive baseline, for an outcome that cannot be negative.
// Its interval is Fieller's (1954), the ρ at which effect − ρ·baseline could be zero, and is built on the
// effect's own ends, so the two hold zero together. It is nil if the baseline could be zero.
func Relative(effect estimators.Interval, t *Thin, b Baseline, level float64) *estimators.Interval {
	d, c := effect.Estimate, b.Mean
	if !(c > 0) || d < -c*(1+1e-9) || !num.Finite(effect.High-effect.Low+b.Variance+b.Covariance) {
		return nil
	}
	var m margin
	q := num.Critical(level, effect.DF)
	if t != nil {
		m, q = t.margin(1-level), num.Critical(level, 0)
	}
	// In units of the baseline, an end solves (ratio − ρ)² = reach² − 2ρ·shared + ρ²·own.
	ratio, variance, covariance := max(d/c, -1), b.Variance/c/c, b.Covariance/c/c
	end := func(sign, reach, control float64) (rho float64, bounded bool) {
		own := max(q*q*variance, (control/c)*(control/c))
		shared := q*q*covariance - (own - q*q*variance)
		square, linear, constant := 1-own, ratio-shared, ratio*ratio-(reach/c)*(reach/c)
		return (linear + sign*math.Sqrt(linear*linear-square*constant)) / square, square > 0
	}
	low, _ := end(-1, d-effect.Low, m.controlBelow)
	high, bounded := end(1, effect.High-d, m.controlAbove)
	if !(low > -1 && low <= ratio) {
		low = -1
	}
	bounded = bounded && high > low
	if t != nil && t.ratios != nil {
		low, high = t.ratios(1 - level)
		low, high, bounded = min(low, ratio), max(high, ratio), num.Finite(high-low)
	}
	if !bounded {
		return nil
	}
	se := math.Sqrt(max(0, effect.Variance/c/c-2*ratio*covariance+ratio*ratio*variance))
	return &estimators.Interval{Estimate: ratio, Variance: se * se, StdError: se, Low: low, High: high}
}

// FromLog returns the relative effect, given the effect on a logarithm whose base has the natural log unit.
func FromLog(effect estimators.Interval, unit float64) *estimators.Interval {
	relative := func(x float64) float64 { return math.Expm1(unit * x) }
	se := unit * math.Exp(unit*effect.Estimate) * effect.StdError
	if !num.Finite(se + relative(effect.High)) {
		return nil
	}
	return &estimators.Interval{
		Estimate: relative(effect.Estimate), Variance: se * se, StdError: se,
		Low: relative(effect.Low), High: relative(effect.High),
	}
}
