// Package features turns columns into the vectors that a linear model of a
// decision multiplies its coefficients by.
package features

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/stat/feature"
	"github.com/causal/causal/io/table"
)

// most bounds the width, since the cost of a fit grows with its cube.
const most = 500

// A Feature is a number, a level's indicator or a gap's indicator, less Centre and over Scale.
type Feature struct {
	feature.Term
	Centre, Scale float64
}

func (f *Feature) at(i int32) float64 {
	v := f.At(int(i))
	if math.IsNaN(v) {
		return 0
	}
	return (v - f.Centre) / f.Scale
}

// A Set is features that follow a constant 1.
type Set []Feature

// Width returns the length of a row's vector, with its constant.
func (s Set) Width() int { return len(s) + 1 }

// Fill writes row i's vector into x.
func (s Set) Fill(x []float64, i int32) {
	x[0] = 1
	for j := range s {
		x[j+1] = s[j].at(i)
	}
}

// New returns the features of columns, scaled over rows. It leaves out any
// that the ones before it explain there, and notes that in r.
func New(columns []*table.Column, rows []int32, r *decide.Report) (Set, error) {
	var all Set
	for _, c := range columns {
		all = append(all, expand(c, rows, r)...)
		if len(all) > most {
			return nil, fault.New("with %q the columns make %s features, and the limit is %d",
				c.Name(), num.Count(len(all)), most).
				Try("leave out columns with many levels, such as identifiers")
		}
	}
	width := all.Width()
	gram, x := make([]float64, width*width), make([]float64, width)
	for _, i := range rows {
		all.Fill(x, i)
		for j, v := range x {
			for k, w := range x[:j+1] {
				gram[j*width+k] += v * w
			}
		}
	}
	var dropped []string
	for _, j := range slices.Backward(num.NewSolver(gram, width).Dropped) {
		dropped, all = append(dropped, all[j-1].Name), slices.Delete(all, j-1, j)
	}
	slices.Reverse(dropped)
	if len(dropped) > 0 {
		r.Note("Left out as constant, or as explained by the features before: %s.", fault.List(dropped))
	}
	return all, nil
}

// expand gives a category an indicator for each level seen but the first, and a number its standard score.
func expand(c *table.Column, rows []int32, r *decide.Report) Set {
	var set Set
	for _, term := range feature.Seen(c, rows) {
		f := Feature{Term: term.Term, Centre: float64(term.Rows) / float64(len(rows)), Scale: 1}
		if term.IsValue() {
			f.Centre, f.Scale = standardise(num.Take(c.Values(), rows))
		}
		if term.IsGap() {
			r.Note("%q is missing in %s, which get a feature of their own.", c.Name(), num.Counted(term.Rows, "row"))
		}
		set = append(set, f)
	}
	return set
}

// standardise returns the mean and standard deviation of the values present, with a scale of 1 for a constant.
func standardise(values []float64) (centre, scale float64) {
	present := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if slices.Min(present) == slices.Max(present) {
		return present[0], 1
	}
	return num.Mean(present, nil), max(1e-100, math.Sqrt(num.Variance(present, nil)))
}
