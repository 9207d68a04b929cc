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

// moments returns those of the values less the origin, before and after the adjustment, if there is one.
func (a weighedArm) moments(values []float64, origin float64) (before, after moments) {
	if a.after == nil {
		return momentsOf(values, origin, a.rows, a.before), moments{}
	}
	if a.before == nil { // The usual case is quicker for having no branch. A gap spoils it.
		var sum, squares, weighedSum, weighedSquares float64
		weights := a.after[:len(a.rows)]
		for k, i := range a.rows {
			v := values[i] - origin
			wv := weights[k] * v
			sum, squares, weighedSum, weighedSquares = sum+v, squares+v*v, weighedSum+wv, weighedSquares+wv*v
		}
		before, after = a.masses[0], a.masses[1]
		before.sum, before.squares, after.sum, after.squares = sum, squares, weighedSum, weighedSquares
		if !math.IsNaN(sum) {
			return before, after
		}
	}
	return momentsOf(values, origin, a.rows, a.before), momentsOf(values, origin, a.rows, a.after)
}

// momentsOf is given weights in the order of the rows.
func momentsOf(values []float64, origin float64, rows []int32, weights []float64) moments {
	var mass, squaredMass, sum, squares float64
	for k, i := range rows {
		if v, w := values[i]-origin, num.Weight(weights, k); !math.IsNaN(v) {
			mass, squaredMass, sum, squares = mass+w, squaredMass+w*w, sum+w*v, squares+w*v*v
		}
	}
	return moments{mass, squaredMass, sum, squares}
}
