// Package local estimates a jump at zero by local polynomials on each side
// (Calonico, Cattaneo and Titiunik, 2014; with Farrell, 2019, for covariates).
package local

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sort"

	"github.com/causal/causal/internal/base/num"
)

// The sides of the cutoff. Zero itself is on the right.
const (
	Left = iota
	Right
)

// A Kernel weights a row by its distance from the cutoff, in bandwidths.
type Kernel struct {
	weight func(u float64) float64 // for u from 0 to 1
	pilot  float64                 // the constant of the rule of thumb
}

// Kernels lists the kernels by name.
var Kernels = map[string]Kernel{
	"triangular":   {func(u float64) float64 { return 1 - u }, 2.576},
	"epanechnikov": {func(u float64) float64 { return 1 - u*u }, 2.34},
	"uniform":      {func(float64) float64 { return 1 }, 1.843},
}

// A Side is the rows on one side of the cutoff, the nearest first.
type Side struct {
	Rows []int32
	X    []float64 // each one's running value less the cutoff
}

// Sides sorts rows, of which nil is all, onto the two sides of zero.
func Sides(x []float64, rows []int32) (sides [2]Side) {
	type placed struct {
		x   float64
		row int32
	}
	if rows == nil {
		rows = num.Every(len(x))
	}
	all := num.Map(len(rows), func(k int) placed { return placed{x[rows[k]], rows[k]} })
	slices.SortFunc(all, func(a, b placed) int { return cmp.Or(cmp.Compare(a.x, b.x), cmp.Compare(a.row, b.row)) })
	return Side{
		Rows: num.Map(len(all), func(k int) int32 { return all[k].row }),
		X:    num.Map(len(all), func(k int) float64 { return all[k].x }),
	}.Split(0)
}

// Split returns the two sides of another cutoff among the side's own rows.
func (s Side) Split(at float64) (sides [2]Side) {
	for k, x := range s.X {
		side := &sides[int(num.Indicator(x >= at))]
		side.Rows, side.X = append(side.Rows, s.Rows[k]), append(side.X, x-at)
	}
	for _, side := range sides {
		if side.Len() > 0 && math.Abs(side.X[0]) > side.Reach() {
			slices.Reverse(side.Rows)
			slices.Reverse(side.X)
		}
	}
	return sides
}

// Len returns the number of rows.
func (s Side) Len() int { return len(s.X) }

// Reach returns the distance of the farthest row.
func (s Side) Reach() float64 { return math.Abs(s.X[len(s.X)-1]) }

func (s Side) first(n int) Side { return Side{s.Rows[:n], s.X[:n]} }

// Beyond returns the side without its rows within that distance.
func (s Side) Beyond(distance float64) Side {
	n := sort.Search(s.Len(), func(k int) bool { return math.Abs(s.X[k]) > distance })
	return Side{s.Rows[n:], s.X[n:]}
}

// Distinct counts the side's different values.
func (s Side) Distinct() (count int) {
	for k, x := range s.X {
		if k == 0 || x != s.X[k-1] {
			count++
		}
	}
	return count
}

// nth returns the distance of the n-th nearest distinct value, or of the last if there are fewer.
func (s Side) nth(n int) float64 {
	for k, x := range s.X {
		if k > 0 && x == s.X[k-1] {
			continue
		}
		n--
		if n == 0 {
			return math.Abs(x)
		}
	}
	return s.Reach()
}

// Window returns the rows to which the kernel gives weight at a bandwidth.
func (k Kernel) Window(s Side, h float64) Side {
	return s.first(sort.Search(s.Len(), func(i int) bool {
		u := math.Abs(s.X[i]) / h
		return u > 1 || k.weight(u) <= 0
	}))
}

// A Sample is the data of one discontinuity. Its columns have an entry for every row of the study.
type Sample struct {
	Sides  [2]Side
	Kernel Kernel
	Degree int

	Y          []float64
	A          []float64 // nil in a sharp design
	Covariates [][]float64
	W          []float64 // nil for equal weights
	Clusters   []int32   // nil for none
}

// ErrTooFew says that a side has too few distinct values in a window for its polynomial and that fit's error.
var ErrTooFew = errors.New("too few distinct values near the cutoff")

// A variable is a sum of multiples of the outcome, the treatment and the covariates, and a constant.
type variable struct {
	y, a, constant float64
	covariates     []float64
}

// plus returns v + c·w.
func (v variable) plus(c float64, w variable) variable {
	sum := variable{v.y + c*w.y, v.a + c*w.a, v.constant + c*w.constant, make([]float64, len(w.covariates))}
	copy(sum.covariates, v.covariates)
	for j, slope := range w.covariates {
		sum.covariates[j] += c * slope
	}
	return sum
}

// values returns a variable in each of a side's rows.
func (s Sample) values(v variable, side Side) []float64 {
	values := num.Filled(side.Len(), v.constant)
	add := func(c float64, column []float64) {
		if c == 0 {
			return
		}
		for k, row := range side.Rows {
			values[k] += c * column[row]
		}
	}
	add(v.y, s.Y)
	add(v.a, s.A)
	for j, slope := range v.covariates {
		add(slope, s.Covariates[j])
	}
	return values
}
