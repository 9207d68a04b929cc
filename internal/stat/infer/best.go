package infer

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/causal/causal/internal/base/num"
)

// Best takes the family as effects against a common control. For the control
// and then each member, it returns the probability of being the highest and
// the expected shortfall from the highest, under a flat prior. The truth is
// normal around the estimates or, with clusters, Student's t. One effect has
// closed forms; several are simulated, to within about 0.002 in probability.
func (f Family) Best(seed num.Seed) (probability, loss []float64) {
	const draws = 50_000 // each used with both signs
	n := len(f.Values) + 1
	if !num.Finite(num.Sum(f.Values)+num.Sum(f.Covariance)) || f.DF == 1 {
		return num.Filled(n, math.NaN()), num.Filled(n, math.NaN())
	}
	if n == 2 && f.Covariance[0] > 0 {
		se := math.Sqrt(f.Covariance[0])
		z := f.Values[0] / se
		return []float64{f.above(z), f.above(-z)}, []float64{se * f.excess(-z), se * f.excess(z)}
	}
	probability, loss = make([]float64, n), make([]float64, n)
	truth, spread := make([]float64, n), distuv.ChiSquared{K: f.DF, Src: seed.For("scale").Rand()}
	f.Draws(draws, seed, func(errors []float64) {
		scale := 1.0
		if f.DF > 0 {
			scale = math.Sqrt(f.DF / spread.Rand())
		}
		for _, sign := range []float64{scale, -scale} {
			best := 0
			for k, e := range errors {
				if truth[k+1] = f.Values[k] + sign*e; truth[k+1] > truth[best] {
					best = k + 1
				}
			}
			probability[best]++
			for k, v := range truth {
				loss[k] += truth[best] - v
			}
		}
	})
	for k := range n {
		probability[k], loss[k] = probability[k]/(2*draws), loss[k]/(2*draws)
	}
	return probability, loss
}

// above returns P(T > z) for the family's standard error distribution.
func (f Family) above(z float64) float64 {
	if z < 0 {
		return 1 - f.above(-z)
	}
	return num.PValue(z, f.DF) / 2
}

// excess returns E max(T − z, 0).
func (f Family) excess(z float64) float64 {
	tail := distuv.UnitNormal.Prob(z)
	if f.DF > 0 {
		tail = (f.DF + z*z) / (f.DF - 1) * distuv.StudentsT{Sigma: 1, Nu: f.DF}.Prob(z)
	}
	return max(0, tail-z*f.above(z))
}
