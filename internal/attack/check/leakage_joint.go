package check

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// computedFrom returns the covariates, if any, of which y is all but exactly a weighted sum, a product or a ratio,
// and the share of its variance that they explain.
func computedFrom(covariates []*table.Column, y *table.Column) (names []string, share float64) {
	const enough, exact = 1000, 0.995
	if y == nil {
		return nil, 0
	}
	x := slices.DeleteFunc(slices.Clone(covariates), func(c *table.Column) bool {
		return c.Kind() == table.Category || 2*c.Missing() > c.Len()
	})
	sample := sampled(y.Len(), enough)
	if sample == nil {
		sample = num.Every(y.Len())
	}
	same := func(v float64) float64 { return v }
	for _, scale := range []func(float64) float64{same, math.Log} {
		rows := usableRows(sample, x, y, scale)
		read := func(c *table.Column) []float64 {
			return standardised(num.Map(len(rows), func(k int) float64 { return scale(c.Values()[rows[k]]) }))
		}
		chosen, share := bestSum(num.Map(len(x), func(j int) []float64 { return read(x[j]) }), read(y), exact)
		if share > exact {
			return num.Map(len(chosen), func(k int) string { return x[chosen[k]].Name() }), share
		}
	}
	return nil, 0
}

// usableRows keeps the rows in which y has a value on the scale and, if that leaves enough, no covariate has a gap.
func usableRows(sample []int32, x []*table.Column, y *table.Column, scale func(float64) float64) []int32 {
	const enough = 100
	rows := slices.DeleteFunc(slices.Clone(sample), func(i int32) bool { return !num.Finite(scale(y.Values()[i])) })
	complete := slices.DeleteFunc(slices.Clone(rows), func(i int32) bool {
		return slices.ContainsFunc(x, func(c *table.Column) bool { return math.IsNaN(c.Values()[i]) })
	})
	if len(complete) >= enough {
		return complete
	}
	return rows
}

// standardised gives x a mean of zero and a length of one, in place. What is not finite becomes zero, as does a
// constant.
func standardised(x []float64) []float64 {
	present := num.Map(len(x), func(i int) float64 { return num.Indicator(num.Finite(x[i])) })
	mean := num.MeanOf(len(x), present, func(i int) float64 { return orZero(x[i]) })
	for i := range x {
		x[i] = orZero(x[i] - mean)
	}
	length := math.Sqrt(num.Dot(x, x))
	for i := range x {
		x[i] = orZero(x[i] / length * num.Indicator(length > 1e-9*math.Abs(mean)))
	}
	return x
}

// bestSum regresses y on the columns, adding the most useful one at a time until they explain more than a share of it.
// All are standardised. It returns those that then matter, and the share explained.
func bestSum(columns [][]float64, y []float64, goal float64) (chosen []int, share float64) {
	const most, rowsForEach, slight = 30, 10, 0.02
	// Each step takes the chosen column out of the others (Gram-Schmidt).
	left := num.Map(len(columns), func(j int) []float64 { return slices.Clone(columns[j]) })
	for len(chosen) < min(most, len(y)/rowsForEach) && share <= goal {
		gains := num.Map(len(left), func(j int) float64 {
			along, square := num.Dot(left[j], y), num.Dot(left[j], left[j])
			return along * along / max(square, 1e-10)
		})
		best := largest(gains, 1, reach{side: 1})
		if len(best) == 0 || best[0].size < 1e-8 {
			break
		}
		chosen, share = append(chosen, best[0].at), share+best[0].size
		taken := slices.Clone(left[best[0].at])
		square := num.Dot(taken, taken)
		for _, c := range left {
			along := num.Dot(c, taken) / square
			for i, v := range taken {
				c[i] -= along * v
			}
		}
	}
	if share <= goal {
		return nil, share
	}
	n := len(chosen)
	gram := num.Map(n*n, func(k int) float64 { return num.Dot(columns[chosen[k/n]], columns[chosen[k%n]]) })
	slopes := num.NewSolver(gram, n).Solve(num.Map(n, func(k int) float64 { return num.Dot(columns[chosen[k]], y) }))
	matter := largest(num.Map(n, func(k int) float64 { return math.Abs(slopes[k]) }), n, reach{centre: slight, side: 1})
	return num.Map(len(matter), func(k int) int { return chosen[matter[k].at] }), min(1, share)
}
