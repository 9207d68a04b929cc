package check

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
)

// A weighedArm is an arm's rows, with each one's weight before and after the adjustment. Nil weights are equal.
type weighedArm struct {
	rows          []int32
	before, after []float64  // in the order of the rows
	masses        [2]moments // of all the rows, before and after
}

// newWeighedArm is given weights by the study's row.
func newWeighedArm(rows []int32, before, after []float64) weighedArm {
	a := weighedArm{rows: rows, before: num.Take(before, rows), after: num.Take(after, rows)}
	for k := range rows {
		a.masses[0].weigh(num.Weight(a.before, k))
		a.masses[1].weigh(num.Weight(a.after, k))
	}
	return a
}

// weigh returns the control arm of an assignment, and the treated.
func weigh(g study.Assignment, s study.Study) []weighedArm {
	before, after := s.Weights.Values(), g.Matched
	if after == nil {
		after = g.Weights(before)
		for i, weight := range after {
			after[i] = orZero(weight)
		}
	}
	return num.Map(2, func(arm int) weighedArm {
		return newWeighedArm(num.Where(len(g.A), func(i int) bool { return g.A[i] == float64(arm) }), before, after)
	})
}

// moments are weighted sums over the rows that have a value.
type moments struct{ mass, squaredMass, sum, squares float64 }

func (m *moments) weigh(w float64) { m.mass, m.squaredMass = m.mass+w, m.squaredMass+w*w }

func (m moments) mean() float64     { return m.sum / m.mass }
func (m moments) variance() float64 { return max(0, m.squares/m.mass-m.mean()*m.mean()) }

// originOf returns the first value, from which the others are measured so that large ones keep their digits.
func originOf(values []float64) float64 { return values[max(0, slices.IndexFunc(values, num.Finite))] }

// moments returns those of the values less the origin, before and after the adjustment.
func (a weighedArm) moments(values []float64, origin float64) (before, after moments) {
	var sumBefore, squaresBefore, sumAfter, squaresAfter float64
	gaps := false
	for k, i := range a.rows {
		v := values[i] - origin
		if math.IsNaN(v) {
			gaps = true
			continue
		}
		b, w := num.Weight(a.before, k)*v, num.Weight(a.after, k)*v
		sumBefore, squaresBefore, sumAfter, squaresAfter = sumBefore+b, squaresBefore+b*v, sumAfter+w, squaresAfter+w*v
	}
	before, after = a.masses[0], a.masses[1]
	if gaps {
		before, after = a.massesOf(values)
	}
	before.sum, before.squares, after.sum, after.squares = sumBefore, squaresBefore, sumAfter, squaresAfter
	return before, after
}

func (a weighedArm) massesOf(values []float64) (before, after moments) {
	for k, i := range a.rows {
		if !math.IsNaN(values[i]) {
			before.weigh(num.Weight(a.before, k))
			after.weigh(num.Weight(a.after, k))
		}
	}
	return before, after
}
