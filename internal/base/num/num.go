// Package num holds the numerical ground that every package shares: sums in a
// fixed order, seeds, small solves and parallel loops. Nothing here depends on
// the thread count, slice alignment or map order.
package num

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// Sum adds x in index order.
func Sum(x []float64) float64 {
	total := 0.0
	for _, v := range x {
		total += v
	}
	return total
}

// Weight returns w[i], or 1 when w is nil.
func Weight[I int | int32](w []float64, i I) float64 {
	if w == nil {
		return 1
	}
	return w[i]
}

// Mean returns the mean of x under the weights w, which may be nil.
func Mean(x, w []float64) float64 {
	if w == nil {
		return Sum(x) / float64(len(x))
	}
	return MeanOf(len(x), w, func(i int) float64 { return x[i] })
}

// MeanOf returns the mean of f(0), ..., f(n-1) under the weights w, which may
// be nil. It does not call f where the weight is zero.
func MeanOf(n int, w []float64, f func(i int) float64) float64 {
	total, mass := 0.0, 0.0
	for i := range n {
		if wi := Weight(w, i); wi != 0 {
			total += wi * f(i)
			mass += wi
		}
	}
	return total / mass
}

// Variance returns the weighted mean squared distance of x from its mean.
func Variance(x, w []float64) float64 {
	mean := Mean(x, w)
	return MeanOf(len(x), w, func(i int) float64 { return (x[i] - mean) * (x[i] - mean) })
}

// Quantile interpolates the p quantile of sorted, as R's type 7 does.
func Quantile(sorted []float64, p float64) float64 {
	if len(sorted) == 0 {
		return math.NaN()
	}
	position := p * float64(len(sorted)-1)
	low := int(position)
	if position == float64(low) {
		return sorted[low]
	}
	return sorted[low] + (position-float64(low))*(sorted[low+1]-sorted[low])
}

// Median returns the median of x, which it leaves in its order.
func Median(x []float64) float64 {
	return Quantile(slices.Sorted(slices.Values(x)), 0.5)
}

// Indicator returns 1 if a condition holds, and otherwise 0.
func Indicator(holds bool) float64 {
	n := 0 // An integer compiles without a branch.
	if holds {
		n = 1
	}
	return float64(n)
}

// Clamp moves x into [low, high].
func Clamp(x, low, high float64) float64 { return min(max(x, low), high) }

// Sigmoid is the inverse of [Logit].
func Sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// Logit returns the log odds of p.
func Logit(p float64) float64 { return math.Log(p / (1 - p)) }

// Finite reports whether x is neither NaN nor infinite.
func Finite(x float64) bool { return x-x == 0 }

// Filled returns n copies of value.
func Filled(n int, value float64) []float64 { return slices.Repeat([]float64{value}, n) }

// Map returns f(0), ..., f(n-1).
func Map[T any](n int, f func(i int) T) []T {
	out := make([]T, n)
	for i := range out {
		out[i] = f(i)
	}
	return out
}

// Take returns x at rows. Nil rows or a nil x give x itself.
func Take[T any](x []T, rows []int32) []T {
	if rows == nil || x == nil {
		return x
	}
	out := make([]T, len(rows))
	for k, i := range rows {
		out[k] = x[i]
	}
	return out
}

// Every returns, never as nil, all the rows below n.
func Every(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// Where returns, never as nil, the rows below n that keep accepts.
func Where(n int, keep func(i int) bool) []int32 {
	// Marking rows first needs no branch, which arms would mislead, and gives the list its exact size.
	marks, count := make([]uint64, (n+63)/64), 0
	for k := range marks {
		var word uint64
		for i := 64 * k; i < min(64*k+64, n); i++ {
			var bit uint64
			if keep(i) {
				bit = 1
			}
			word |= bit << (i & 63)
		}
		marks[k], count = word, count+bits.OnesCount64(word)
	}
	rows := make([]int32, 0, count)
	for k, word := range marks {
		for ; word != 0; word &= word - 1 {
			rows = append(rows, int32(64*k+bits.TrailingZeros64(word)))
		}
	}
	return rows
}

// Critical returns the two-sided critical value at a confidence level:
// Student's with df degrees of freedom, or the normal's when df is 0.
func Critical(level, df float64) float64 {
	if df > 0 {
		return distuv.StudentsT{Sigma: 1, Nu: df}.Quantile((1 + level) / 2)
	}
	return distuv.UnitNormal.Quantile((1 + level) / 2)
}

// PValue returns the two-sided p-value of z, with df as in [Critical].
func PValue(z, df float64) float64 {
	switch {
	case math.IsNaN(z):
		return z
	case math.IsInf(z, 0):
		return 0
	case df > 0:
		return 2 * distuv.StudentsT{Sigma: 1, Nu: df}.CDF(-math.Abs(z))
	}
	return math.Erfc(math.Abs(z) / math.Sqrt2)
}
