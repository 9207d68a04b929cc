package graph

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/feature"
	"github.com/causal/causal/io/table"
)

// encode returns a number in standard units, or an indicator for each of a
// category's levels but the first. A constant gives nothing.
func encode(c *table.Column) [][]float64 {
	values := c.Values()
	if c.Kind() == table.Category {
		contrasts := feature.Seen(c, nil)
		return num.Map(len(contrasts), func(k int) []float64 { return contrasts[k].Values() })
	}
	if slices.Min(values) == slices.Max(values) {
		return nil
	}
	mean, spread := num.Mean(values, nil), math.Sqrt(num.Variance(values, nil))
	return [][]float64{num.Map(len(values), func(i int) float64 { return (values[i] - mean) / spread })}
}

// expand returns the regressors for the given columns: a constant and the
// columns, then, as far as ten rows for each regressor allow, their curves and
// their products. It returns nil if there is no room for the columns themselves.
func expand(columns []*table.Column, rows int) [][]float64 {
	room := min(maxFeatures, rows/10)
	features := [][]float64{num.Filled(rows, 1)}
	var plain [][][]float64
	var curves [][]float64
	for _, c := range columns {
		if len(c.Levels()) > room && distinct(c) > room {
			return nil
		}
		own := encode(c)
		plain, features = append(plain, own), append(features, own...)
		if (c.Kind() == table.Number || c.Kind() == table.Date) && len(own) == 1 {
			curves = append(curves, spline(own[0])...)
		}
	}
	if len(features) > max(room, min(maxFeatures, rows/3)) {
		return nil
	}
	if len(features)+len(curves) <= room {
		features = append(features, curves...)
	}
	// Products of every order make the regression on a few categories exact; failing that, pairs.
	for _, order := range []int{len(plain), 2} {
		if more, ok := interactions(plain, order, room-len(features)); ok {
			return append(features, more...)
		}
	}
	return features
}

func distinct(c *table.Column) int {
	_, first := c.Groups()
	return len(first)
}

// spline returns what, with x, spans the quadratic splines with knots at its quartiles.
func spline(x []float64) [][]float64 {
	sorted := slices.Sorted(slices.Values(x))
	out := [][]float64{times(x, x)}
	for _, p := range []float64{0.25, 0.5, 0.75} {
		knot := num.Quantile(sorted, p)
		hinge := num.Map(len(x), func(i int) float64 { return max(x[i]-knot, 0) })
		out = append(out, times(hinge, hinge))
	}
	return out
}

// interactions returns the products of two to order different columns, unless they exceed room.
func interactions(columns [][][]float64, order, room int) (products [][]float64, ok bool) {
	byOrder := make([][][]float64, max(order, 1)) // products of one column, of two, ...
	for _, own := range columns {
		for k := order - 1; k > 0; k-- {
			if len(products)+len(byOrder[k-1])*len(own) > room {
				return nil, false
			}
			for _, lower := range byOrder[k-1] {
				for _, x := range own {
					product := times(lower, x)
					byOrder[k], products = append(byOrder[k], product), append(products, product)
				}
			}
		}
		byOrder[0] = append(byOrder[0], own...)
	}
	return products, true
}

func times(x, y []float64) []float64 {
	return num.Map(len(x), func(i int) float64 { return x[i] * y[i] })
}

func gram(columns [][]float64) *num.Solver {
	k := len(columns)
	products := make([]float64, k*k)
	for i, x := range columns {
		for j, y := range columns[:i+1] {
			products[i*k+j] = num.Dot(x, y)
		}
	}
	return num.NewSolver(products, k)
}

// regression returns a function that turns targets into their least-squares
// residuals, leaving out those that the features fix.
func regression(features [][]float64) func(targets [][]float64) [][]float64 {
	solver := gram(features)
	return func(targets [][]float64) [][]float64 {
		var residuals [][]float64
		for _, y := range targets {
			before := num.Dot(y, y)
			moments := num.Map(len(features), func(j int) float64 { return num.Dot(features[j], y) })
			for j, slope := range solver.Solve(moments) {
				for i, x := range features[j] {
					y[i] -= slope * x
				}
			}
			if num.Dot(y, y) > 1e-10*before {
				residuals = append(residuals, y)
			}
		}
		return residuals
	}
}
