package check

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

// quantileBins returns a function that puts values into at most that many bins
// of about equal size, numbered from 0, with missing values in the bin numbered count.
func quantileBins(values []float64, count int) func(v float64) int {
	const enough = 20_000
	sorted := slices.DeleteFunc(slices.Clone(num.Take(values, sampled(len(values), enough))), math.IsNaN)
	slices.Sort(sorted)
	var edges []float64
	for b := 1; b < count && len(sorted) > 0; b++ {
		edges = append(edges, sorted[b*len(sorted)/count])
	}
	edges = slices.Compact(edges)
	return func(v float64) int {
		if math.IsNaN(v) {
			return count
		}
		below := 0
		for _, edge := range edges {
			step := 0 // A branch here would mostly be mispredicted.
			if v >= edge {
				step = 1
			}
			below += step
		}
		return below
	}
}
