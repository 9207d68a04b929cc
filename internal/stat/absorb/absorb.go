// Package absorb fits an effect for every level of some factors by weighted least
// squares, without a column for each. Time and memory grow with the rows, not the levels.
package absorb

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// A Factor numbers each row's level from 0.
type Factor struct {
	Of     []int32
	Levels int
}

// FactorOf returns a column's values as levels. Its gaps are one more.
func FactorOf(c *table.Column) Factor {
	if c.Kind() == table.Category {
		gap := len(c.Levels())
		return Factor{num.Map(c.Len(), func(i int) int32 {
			if code := c.Values()[i]; !math.IsNaN(code) {
				return int32(code)
			}
			return int32(gap)
		}), gap + min(c.Missing(), 1)}
	}
	of, first := c.Groups()
	for i := range of {
		if of[i] < 0 {
			of[i] = int32(len(first))
		}
	}
	return Factor{of, len(first) + min(c.Missing(), 1)}
}

// Totals sums a value over each level's rows.
func (f Factor) Totals(value func(i int) float64) []float64 {
	totals := make([]float64, f.Levels)
	for i, level := range f.Of {
		totals[level] += value(i)
	}
	return totals
}

// Confined reports, for each level, whether all its rows share one value of outer.
func (f Factor) Confined(outer []int32) []bool {
	confined, seen := slices.Repeat([]bool{true}, f.Levels), slices.Repeat([]int{-1}, f.Levels)
	for i, level := range f.Of {
		if seen[level] < 0 {
			seen[level] = i
		} else if outer[seen[level]] != outer[i] {
			confined[level] = false
		}
	}
	return confined
}

// NestedIn reports whether every level is confined to one value of outer.
func (f Factor) NestedIn(outer []int32) bool { return !slices.Contains(f.Confined(outer), false) }

// An Absorber projects columns on a constant and the levels of its factors. It is safe for concurrent use.
type Absorber struct {
	factors []Factor
	w       []float64
	first   []int     // the place of each factor's first level among all levels
	inverse []float64 // one over each level's weight, or 0 if it has none
}

// New returns the Absorber of any number of factors. Weights may be nil. A row
// of weight zero is predicted but not learned from, and its values may be NaN.
func New(w []float64, factors ...Factor) *Absorber {
	a := &Absorber{factors: factors, w: w}
	for _, f := range factors {
		a.first = append(a.first, len(a.inverse))
		a.inverse = append(a.inverse, f.Totals(func(i int) float64 { return num.Weight(w, i) })...)
	}
	for level, mass := range a.inverse {
		if mass > 0 {
			a.inverse[level] = 1 / mass
		}
	}
	return a
}

// ErrUnsettled says that the effects did not converge.
var ErrUnsettled = errors.New("the levels' effects did not settle: too few rows link one column's levels to another's")

// Fitted returns each row's least-squares prediction of y. A level without weight has no effect.
//
// One factor takes one step. Several take conjugate gradients on the normal equations, which need
// about the square root of the steps of alternating means where the factors are poorly connected.
func (a *Absorber) Fitted(ctx context.Context, y []float64) ([]float64, error) {
	const tolerance, mostSteps = 1e-24, 20_000 // of the squared gradient, as a share of y's spread
	mean, spread := a.moments(y)
	rows := num.Map(len(y), func(i int) float64 { return y[i] - mean })
	effects, gradient := make([]float64, len(a.inverse)), make([]float64, len(a.inverse))
	direction, curved := make([]float64, len(a.inverse)), make([]float64, len(a.inverse))
	a.gather(gradient, rows)
	for step, before := 0, math.Inf(1); ; step++ {
		size := 0.0
		for level, g := range gradient {
			size += g * g * a.inverse[level]
		}
		if !(size > tolerance*spread) {
			break
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if step == mostSteps {
			return nil, ErrUnsettled
		}
		for level, g := range gradient {
			direction[level] = g*a.inverse[level] + size/before*direction[level]
		}
		a.scatter(rows, direction, 0)
		a.gather(curved, rows)
		length := size / num.Dot(direction, curved)
		for level := range effects {
			effects[level] += length * direction[level]
			gradient[level] -= length * curved[level]
		}
		before = size
	}
	a.scatter(rows, effects, mean)
	return rows, nil
}

// moments returns y's weighted mean, and its weighted sum of squares about that.
func (a *Absorber) moments(y []float64) (mean, spread float64) {
	var mass float64
	for i, v := range y {
		if w := num.Weight(a.w, i); w > 0 {
			mass += w
			step := v - mean
			mean += step * (w / mass)
			spread += w * step * (v - mean)
		}
	}
	return mean, spread
}

// gather sets each level's entry of totals to the weighted sum of its rows.
func (a *Absorber) gather(totals, rows []float64) {
	clear(totals)
	for k, f := range a.factors {
		own := totals[a.first[k]:]
		for i, level := range f.Of {
			if w := num.Weight(a.w, i); w > 0 {
				own[level] += w * rows[i]
			}
		}
	}
}

// scatter sets each row to a constant plus its levels' effects.
func (a *Absorber) scatter(rows, effects []float64, constant float64) {
	for i := range rows {
		rows[i] = constant
	}
	for k, f := range a.factors {
		own := effects[a.first[k]:]
		for i, level := range f.Of {
			rows[i] += own[level]
		}
	}
}
