package panel

import (
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
)

// A Break asks how far trends may part after adoption before the effect is
// undone. It uses the relative magnitudes of Rambachan and Roth (2023): from one
// period to the next the groups may drift apart by M times the largest such
// drift before treatment, which biases the effect by at most M·Largest·reach.
//
// Its intervals are quantiles of those bounds over normal draws of the
// estimates. Noise inflates the largest drift in each draw, so they err wide.
type Break struct {
	Effect  float64
	Largest float64 // the largest drift in one period before treatment

	reach          float64
	effects, drift []float64 // the draws
}

// NewBreak takes a family of the event study before the base period, earliest
// first, and then the overall effect. Before gives the number of periods from
// each of the former to the base, and reach is [Sizes.Reach].
func NewBreak(family infer.Family, before []int, reach float64, seed num.Seed) Break {
	const draws = 10000
	n := len(before)
	largest := func(errors []float64) float64 {
		most, next, at := 0.0, 0.0, 0
		for k := n - 1; k >= 0; k-- {
			gap := family.Values[k] + errors[k]
			most, next, at = max(most, math.Abs(gap-next)/float64(before[k]-at)), gap, before[k]
		}
		return most
	}
	b := Break{Effect: family.Values[n], Largest: largest(make([]float64, n)), reach: reach}
	random := seed.For("scale").Rand()
	family.Draws(draws, seed, func(errors []float64) {
		if family.DF > 0 && family.DF < 200 { // Few clusters make the draws Student's.
			squares := 0.0
			for range int(family.DF) {
				squares += math.Pow(random.NormFloat64(), 2)
			}
			for k := range errors {
				errors[k] *= math.Sqrt(family.DF / squares)
			}
		}
		b.effects, b.drift = append(b.effects, b.Effect+errors[n]), append(b.drift, largest(errors))
	})
	return b
}

// NewRoughBreak is [NewBreak] where the event study's covariance is unknown or too large. It takes the drift in
// one period between each two of its points, and draws them and the effect as if they were independent.
func NewRoughBreak(effect estimators.Interval, drifts []estimators.Interval, reach float64, seed num.Seed) Break {
	const draws = 2000
	b, random := Break{Effect: effect.Estimate, reach: reach}, seed.Rand()
	for _, d := range drifts {
		b.Largest = max(b.Largest, math.Abs(d.Estimate))
	}
	for k := range draws {
		p, most := (float64(k)+0.5)/draws, 0.0 // Even quantiles keep the effect's own interval.
		for _, d := range drifts {
			most = max(most, math.Abs(d.Estimate+d.StdError*random.NormFloat64()))
		}
		miss := math.Copysign(num.Critical(math.Abs(2*p-1), effect.DF), p-0.5) * effect.StdError
		b.effects, b.drift = append(b.effects, b.Effect+miss), append(b.drift, most)
	}
	return b
}

func (b Break) quantile(p float64, f func(effect, bias float64) float64) float64 {
	values := num.Map(len(b.effects), func(k int) float64 { return f(b.effects[k], b.reach*b.drift[k]) })
	slices.Sort(values)
	return num.Quantile(values, p)
}

// Bias returns the most that a break of size m moves the estimate.
func (b Break) Bias(m float64) float64 { return m * b.reach * b.Largest }

// Interval returns the effects that the data allow at a level, given a break of size m.
func (b Break) Interval(m, level float64) (low, high float64) {
	return b.quantile((1-level)/2, func(effect, bias float64) float64 { return effect - m*bias }),
		b.quantile((1+level)/2, func(effect, bias float64) float64 { return effect + m*bias })
}

// Breakdown returns the size of break that brings the estimate to zero, and the one that brings its interval there.
func (b Break) Breakdown(level float64) (estimate, interval float64) {
	sign := math.Copysign(1, b.Effect)
	breakAtZero := func(effect, bias float64) float64 { return sign * effect / bias }
	return math.Abs(b.Effect) / b.Bias(1), max(0, b.quantile((1-level)/2, breakAtZero))
}
