package local

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

// neighbours is how many rows each is compared with to measure its noise, before ties.
const neighbours = 3

// noise returns the error of each row of a window: from its nearest neighbours
// or, with clusters, from the fit, scaled for the degrees of freedom.
func (s Sample) noise(f fit, window Side, y []float64) []float64 {
	if s.Clusters == nil {
		return nearestResiduals(window.X, y)
	}
	n, clusters := float64(window.Len()), float64(s.Independent(window))
	scale := math.Sqrt(clusters / (clusters - 1) * (n - 1) / (n - float64(f.terms)))
	errs := f.residuals(window, y)
	for k := range errs {
		errs[k] *= scale
	}
	return errs
}

// Independent counts a side's rows, or their clusters if there are any.
func (s Sample) Independent(side Side) (count int) {
	if s.Clusters == nil {
		return side.Len()
	}
	for _, size := range s.byCluster(side, num.Filled(side.Len(), 1)) {
		count += int(min(size, 1))
	}
	return count
}

// byCluster totals the terms of a side's first rows within each cluster, if there are any.
func (s Sample) byCluster(side Side, terms []float64) []float64 {
	if s.Clusters == nil {
		return terms
	}
	totals := make([]float64, slices.Max(s.Clusters)+1)
	for k, term := range terms {
		totals[s.Clusters[side.Rows[k]]] += term
	}
	return totals
}

// spread returns each row's influence on Σℓ·y, and that sum's variance.
func (s Sample) spread(f fit, window Side, multipliers, y []float64) (influence []float64, variance float64) {
	influence = s.noise(f, window, y)[:len(multipliers)]
	for k, l := range multipliers {
		influence[k] *= l
	}
	totals := s.byCluster(window, influence)
	return influence, num.Dot(totals, totals)
}

// nearestResiduals compares each y with the mean of its nearest neighbours in the sorted x, ties included.
func nearestResiduals(x, y []float64) []float64 {
	const tied = 1e-9 // Distances that differ by less than this share differ only by rounding.
	var starts []int  // of each run of equal values, and last the end
	var sums []float64
	for k := range x {
		if k == 0 || x[k] != x[k-1] {
			starts, sums = append(starts, k), append(sums, 0)
		}
		sums[len(sums)-1] += y[k]
	}
	starts = append(starts, len(x))
	distance := func(run, other int) float64 {
		if other < 0 || other >= len(sums) {
			return math.Inf(1)
		}
		return math.Abs(x[starts[run]] - x[starts[other]])
	}
	residuals := make([]float64, len(x))
	for run, sum := range sums {
		first, last := run, run
		for starts[last+1]-starts[first] <= min(neighbours, len(x)-1) {
			before, after := distance(run, first-1), distance(run, last+1)
			if before <= after*(1+tied) {
				first--
				sum += sums[first]
			}
			if after <= before*(1+tied) {
				last++
				sum += sums[last]
			}
		}
		others := float64(starts[last+1] - starts[first] - 1)
		for k := starts[run]; k < starts[run+1]; k++ {
			residuals[k] = math.Sqrt(others/(others+1)) * (y[k] - (sum-y[k])/others)
		}
	}
	return residuals
}
