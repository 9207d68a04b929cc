package hetero

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

const (
	maxRatio     = 50   // the most that a row's dose may weigh
	densityKnots = 400  // a density is worked out at this many quantiles, and interpolated
	densityRows  = 2000 // and averaged over at most this many rows
)

// locate returns the interval between increasing knots that holds x, and how far along it x lies, from 0 to 1.
func locate(knots []float64, x float64) (k int, t float64) {
	k, _ = slices.BinarySearch(knots, x)
	k = min(max(k-1, 0), len(knots)-2)
	return k, num.Clamp((x-knots[k])/(knots[k+1]-knots[k]), 0, 1)
}

// bandwidth is the normal reference rule, with a spread that resists outliers.
func bandwidth(x []float64) float64 {
	sorted, spread := slices.Sorted(slices.Values(x)), math.Sqrt(num.Variance(x, nil))
	if quartiles := (num.Quantile(sorted, 0.75) - num.Quantile(sorted, 0.25)) / 1.34; quartiles > 0 {
		spread = min(spread, quartiles)
	}
	return 1.06 * spread * math.Pow(float64(len(x)), -0.2)
}

// tabulate returns a quick stand-in for f over the range of x, and zero beyond it.
func tabulate(x []float64, f func(float64) float64) func(float64) float64 {
	sorted := slices.Sorted(slices.Values(x))
	quantile := func(k int) float64 { return num.Quantile(sorted, float64(k)/densityKnots) }
	knots := slices.Compact(num.Map(densityKnots+1, quantile))
	if len(knots) < 2 {
		return f
	}
	values := num.Map(len(knots), func(k int) float64 { return f(knots[k]) })
	return func(at float64) float64 {
		if at < sorted[0] || at > sorted[len(sorted)-1] {
			return 0
		}
		k, t := locate(knots, at)
		return (1-t)*values[k] + t*values[k+1]
	}
}

// densityRatios returns π(A)/π(A|X) for each row, and how many were capped. The
// dose is its prediction plus a predicted spread times noise of one shape, whose
// density is estimated with a kernel.
func densityRatios(dose, surprise, spread, w []float64) (ratios []float64, capped int) {
	n := len(dose)
	typical := num.MeanOf(n, w, func(i int) float64 { return math.Abs(surprise[i]) })
	spread = num.Map(n, func(i int) float64 { return max(spread[i], typical/4) })
	noise := num.Map(n, func(i int) float64 { return surprise[i] / spread[i] })
	sample := num.Every(min(n, densityRows))
	if n > densityRows {
		random := num.Seed(1).For("density").Rand()
		sample = num.Map(densityRows, func(int) int32 { return int32(random.IntN(n)) })
	}
	average := func(f func(row int32) float64) float64 {
		return num.MeanOf(len(sample), num.Take(w, sample), func(k int) float64 { return f(sample[k]) })
	}
	width := bandwidth(num.Take(noise, sample))
	shape := tabulate(noise, func(at float64) float64 {
		return average(func(j int32) float64 { return kernel((at - noise[j]) / width) })
	})
	given := func(at float64, j int32) float64 { return shape((at-dose[j]+surprise[j])/spread[j]) / spread[j] }
	overall := tabulate(dose, func(at float64) float64 {
		return average(func(j int32) float64 { return given(at, j) })
	})
	return num.Map(n, func(i int) float64 {
		if ratio := overall(dose[i]) / (shape(noise[i]) / spread[i]); ratio <= maxRatio {
			return ratio
		}
		capped++
		return maxRatio
	}), capped
}

func kernel(u float64) float64 { return math.Exp(-u * u / 2) }

// localQuadratic fits a parabola to y near x = at, and returns its height there
// with each row's influence. Unlike a local line it has no bias from curvature,
// which would spoil the interval (Calonico, Cattaneo and Farrell, 2018).
func localQuadratic(x, y, w []float64, at, width float64) (height float64, influence []float64) {
	const fewest = 30
	// Where doses are sparse, the window widens until it holds enough rows.
	for len(num.Where(len(x), func(i int) bool { return math.Abs(x[i]-at) <= width })) < min(fewest, len(x)) {
		width *= 1.25
	}
	weights, gram, moments := make([]float64, len(x)), make([]float64, 9), make([]float64, 3)
	for i := range x {
		u := (x[i] - at) / width
		if weights[i] = num.Weight(w, i) * kernel(u); weights[i] == 0 {
			continue
		}
		powers := [3]float64{1, u, u * u}
		for a, p := range powers {
			moments[a] += weights[i] * p * y[i]
			for b, q := range powers {
				gram[3*a+b] += weights[i] * p * q
			}
		}
	}
	solver := num.NewSolver(gram, 3)
	parabola, share := solver.Solve(moments), solver.Solve([]float64{1, 0, 0})
	for i := range x {
		if weights[i] != 0 {
			u := (x[i] - at) / width
			weights[i] *= (share[0] + u*(share[1]+u*share[2])) * (y[i] - parabola[0] - u*(parabola[1]+u*parabola[2]))
		}
	}
	return parabola[0], weights
}
