package infer

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
)

// A Look is a moment in an experiment whose results may be read at any time. The zero Look is the only one taken.
//
// An estimate's error, times the share t of the planned size, is a Brownian motion W(t) in units of the standard error
// at that size. An interval of b(t)/√t standard errors misses at some look only if |W| ever reaches b. Here b is the
// lower of two boundaries, whose chances of being crossed add up to alpha:
//
//   - c up to t = 1, as in O'Brien and Fleming (1979), and then a line of slope m. It takes most of the error, which
//     keeps the interval short at the planned size. With m near c, the interval keeps that length afterwards.
//   - Robbins's (1970) normal mixture, which is about 4 standard errors at any time. It lets a large effect show
//     early, and the interval shrink to nothing in the end.
type Look struct {
	Share float64 // of the planned size; it may be above 1
}

const (
	mixtureShare = 0.08 // of alpha
	mixtureStart = 0.05 // the mixture's variance at t = 0; it is tightest at about ten times that
)

// Critical returns the standard errors that an interval must reach to miss, at any look, with probability alpha.
// Each end misses with half of that.
func (l Look) Critical(alpha float64) float64 {
	t := l.Share
	if t == 0 {
		return critical(alpha, 0)
	}
	// The flat part is crossed twice as often as a single look at its end would be, by reflection.
	const widening, leastShare, mostShare = 1.22, 0.35, 0.4
	line := num.Clamp(widening*critical(alpha, 0), critical(mostShare*alpha, 0), critical(leastShare*alpha, 0))
	if t > 1 {
		line += (t - 1) * slopeAfter(line, (1-mixtureShare)*alpha/2-2*distuv.UnitNormal.CDF(-line))
	}
	v := t + mixtureStart
	mixture := math.Sqrt(v * (math.Log(v/mixtureStart) - 2*math.Log(mixtureShare*alpha)))
	return min(line, mixture) / math.Sqrt(t)
}

// slopeAfter finds the slope m at which W, having stayed below c until t = 1, later crosses with the given chance.
// It is then at c − u with density φ(c−u) − φ(c+u), from where it crosses with chance exp(−2mu).
func slopeAfter(c, chance float64) float64 {
	const steepest = 12
	tilted := func(c, m float64) float64 { return math.Exp(2*m*(m-c)) * math.Erfc((2*m-c)/math.Sqrt2) / 2 }
	_, slope := num.Bisect(0, steepest, 50, func(m float64) bool { return tilted(c, m)-tilted(-c, m) <= chance })
	return slope
}

// PValue turns a single look's p-value into one that holds at every look: the alpha at which the boundary is reached.
func (l Look) PValue(p float64) float64 {
	const smallest = 1e-12
	if l.Share == 0 || math.IsNaN(p) {
		return p
	}
	z := critical(p, 0)
	_, high := num.Bisect(math.Log(smallest), 0, 50, func(log float64) bool { return l.Critical(math.Exp(log)) <= z })
	return math.Exp(high)
}

// A Reading is an effect with all that its intervals are built from.
type Reading struct {
	Effect   estimators.Interval // at Level
	Method   *Thin
	Baseline Baseline
	Level    float64
	Skewness float64 // of the estimate, where that is too little to call for a Method
}

// Skewness returns that of an estimate that rests on the sides, or 0 if it cannot be told.
func (s Sampling) Skewness(sides Sides, e estimators.Estimate) float64 {
	measured, variance := sides.measure(e, s.Clusters)
	if skewness := newWelch(measured, variance, 0, sides.factor(measured, 1)).skewness; num.Finite(skewness) {
		return skewness
	}
	return 0
}

// Read restates r so that it misses, at any look, with probability alpha. It becomes the interval of a single look
// at a stricter level, and so keeps its allowance for few clusters, rare events or a long tail (Pocock, 1977).
func (l Look) Read(r Reading, alpha float64) Reading {
	const furthest = 7 // Past this z a level cannot be told from 1, and the standard errors are stretched instead.
	z := l.Critical(alpha)
	stretch, level := max(1, z/furthest), 1-num.PValue(min(z, furthest), 0)
	i := &r.Effect
	m := margin{below: i.Estimate - i.Low, above: i.High - i.Estimate}
	m = m.scaled(stretch * num.Critical(level, i.DF) / num.Critical(r.Level, i.DF))
	if r.Method == nil && l.Share > 0 {
		// A skewness that one look can ignore matters further out. The long side gains the Cornish-Fisher term,
		// by degrees, so that the interval at the planned size stays as short as it is meant to be.
		shift := min(math.Abs(r.Skewness)*(2*z*z+1)/6, 2*max(0, z-Look{1}.Critical(alpha))) * i.StdError
		if r.Skewness > 0 {
			m.above += shift
		} else {
			m.below += shift
		}
	}
	if r.Method != nil {
		r.Method = r.Method.scaled(stretch)
		m = r.Method.margin(1 - level)
		if stretch > 1 && r.Method.ratios != nil { // They have no standard error to stretch.
			r.Method.ratios = func(float64) (low, high float64) { return -1, math.Inf(1) }
		}
	}
	i.Low, i.High = i.Estimate-m.below, i.Estimate+m.above
	i.StdError, i.Variance = stretch*i.StdError, stretch*stretch*i.Variance
	r.Baseline.Variance *= stretch * stretch
	r.Baseline.Covariance *= stretch * stretch
	r.Level = level
	return r
}
