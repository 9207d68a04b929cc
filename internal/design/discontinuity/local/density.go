package local

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

// A Density is the test of a jump in the density of x (Cattaneo, Jansson and Ma, 2020).
type Density struct {
	Bandwidth float64
	Limits    [2]float64
	PValue    float64
}

// Density fits a cubic to the distribution function on each side, and compares the slopes at the cutoff.
// A bandwidth of zero is a rule of thumb that shrinks a little faster than the best for estimation,
// so that the cubic's bias stays small beside its noise.
func (s Sample) Density(bandwidth float64) (Density, error) {
	n := float64(s.Sides[Left].Len() + s.Sides[Right].Len())
	if bandwidth == 0 {
		const constant, fewestValues = 2.3, 12
		least := max(s.Sides[Left].nth(fewestValues), s.Sides[Right].nth(fewestValues))
		bandwidth = max(constant*s.scale()*math.Pow(n, -1.0/6), least)
	}
	d := Density{Bandwidth: bandwidth}
	s.Kernel, s.W = Kernels["triangular"], nil
	if !s.clustersShareX() {
		s.Clusters = nil
	}
	var variance float64
	for k, side := range s.Sides {
		f, err := s.fit(side, 3, bandwidth)
		if err != nil {
			return d, err
		}
		// The slope's multipliers sum to zero, so rows outside the window add nothing to it or its variance.
		multipliers := f.multipliers(1)
		influence := make([]float64, f.Len())
		for j, above := range f.totalsFrom(multipliers, k == Right) {
			d.Limits[k] += above / (n - 1)
			influence[j] = (above - multipliers[j]) / (n - 1)
		}
		totals := s.byCluster(f.Side, influence)
		variance += num.Dot(totals, totals)
	}
	d.PValue = num.PValue((d.Limits[Right]-d.Limits[Left])/math.Sqrt(variance), 0)
	return d, nil
}

// totalsFrom returns, for each row, the total of the terms of the rows whose x is at least its own.
func (s Side) totalsFrom(terms []float64, ascending bool) []float64 {
	order := num.Every(s.Len())
	if ascending {
		slices.Reverse(order)
	}
	totals, total := make([]float64, s.Len()), 0.0
	for start, end := 0, 0; start < len(order); start = end {
		for ; end < len(order) && s.X[order[end]] == s.X[order[start]]; end++ {
			total += terms[order[end]]
		}
		for _, k := range order[start:end] {
			totals[k] = total
		}
	}
	return totals
}

// clustersShareX reports whether x belongs to whole clusters, whose rows then count as one draw of it.
func (s Sample) clustersShareX() bool {
	if s.Clusters == nil {
		return false
	}
	seen := num.Filled(int(slices.Max(s.Clusters))+1, math.NaN())
	for _, side := range s.Sides {
		for k, row := range side.Rows {
			first := &seen[s.Clusters[row]]
			if !math.IsNaN(*first) && *first != side.X[k] {
				return false
			}
			*first = side.X[k]
		}
	}
	return true
}
