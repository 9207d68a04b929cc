package study

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/absorb"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/io/table"
)

// readCodes takes as levels each covariate whose numbers only name groups. A line through them adjusts for nothing.
func (s *Study) readCodes() {
	for j, c := range s.X {
		why := "is also the cluster"
		switch {
		case c.Kind() != table.Number:
			continue
		case c.Name() == s.Spec.Cluster && s.Treatment.Shares == nil:
		case s.isCode(c):
			why = "has whole numbers from each of which to the next both the treatment and the outcome jump"
		default:
			continue
		}
		s.X = slices.Clone(s.X)
		s.X[j] = level.AsCategory(c)
		s.Note("The covariate %q %s, so its values are taken as names of groups and not as amounts.", c.Name(), why)
	}
}

// isCode reports whether c holds whole numbers in which the treatment and the outcome are both erratic.
func (s Study) isCode(c *table.Column) bool {
	a, y := s.Treatment.Column, s.Outcomes[0].Y
	if a == nil || a.Len() != c.Len() || y == nil || y.Len() != c.Len() || s.Treatment.Shares != nil ||
		slices.ContainsFunc(c.Values(), func(v float64) bool { return v-math.Floor(v) > 0 }) ||
		FewValues(c, fewLevels-1) {
		return false
	}
	if y.Missing() > 0 {
		seen := Observed(y)
		c, a, y = c.Take(seen), a.Take(seen), y.Take(seen)
	}
	f := absorb.FactorOf(c)
	return 3*f.Levels < 2*c.Len() && erratic(f, a.Values()) && erratic(f, y.Values())
}

// erratic reports whether y varies within levels, and its mean differs between neighbouring levels far
// beyond chance and nearly as much as between any two (von Neumann, 1941). A curve or a few steps do not.
func erratic(f absorb.Factor, y []float64) bool {
	sizes, means := f.Totals(func(int) float64 { return 1 }), f.Totals(func(i int) float64 { return y[i] })
	overall, levels := num.Mean(y, nil), float64(f.Levels)
	var between, neighbours, within float64
	for k, size := range sizes {
		means[k] /= size
		between += size * (means[k] - overall) * (means[k] - overall)
		if k > 0 {
			jump := means[k] - means[k-1]
			neighbours += jump * jump / (1/size + 1/sizes[k-1])
		}
	}
	for i, level := range f.Of {
		within += (y[i] - means[level]) * (y[i] - means[level])
	}
	spare := float64(len(y)) - levels
	excess := func(squares float64) float64 { return squares/(levels-1)/(within/spare) - 1 }
	const material = 0.04 // of the variance within levels; years of schooling jump too, but by less
	chance, jumps := math.Sqrt(3/levels+2/spare), excess(neighbours)
	return within > 1e-9*between && jumps > max(5*chance, 0.5*excess(between), material*float64(len(y))/levels)
}
