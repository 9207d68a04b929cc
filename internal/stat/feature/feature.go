// Package feature expands a column to numbers, and ranks a category's levels.
//
// Choose by what the features are for:
//
//   - To regress or match on whole columns, call [Expand].
//   - To learn from some rows and read others one at a time, call [Seen], and
//     centre and scale what [Term.At] returns. Nothing is copied.
//   - To choose the levels yourself, pass [Counts] to [Commonest], and make a
//     [Level] of each. [Term.Fill] lets them share one buffer.
//
// The learners share only the ranking. Their encoder weights the rows, pools
// rare levels and writes blocks through vector kernels.
package feature

import (
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// A Term reads one number from each row of a column: its value, or the indicator of a level or of a gap.
type Term struct {
	Name string // "age", "region = north" or "age is missing"

	values []float64
	form   form
	level  float64
}

type form uint8

const (
	ofValue form = iota
	ofLevel
	ofGap
)

// Level returns the indicator of one of a category's levels, which is 0 in a gap.
func Level(c *table.Column, level int) Term {
	return Term{Name: c.Name() + " = " + c.Levels()[level], values: c.Values(), form: ofLevel, level: float64(level)}
}

// Gap returns the indicator of a column's gaps.
func Gap(c *table.Column) Term {
	return Term{Name: c.Name() + " is missing", values: c.Values(), form: ofGap}
}

// IsValue reports whether t is the column's own value, and not an indicator.
func (t *Term) IsValue() bool { return t.form == ofValue }

// IsGap reports whether t is the indicator of the column's gaps.
func (t *Term) IsGap() bool { return t.form == ofGap }

// At returns the term in row i. Only a column's own value can be NaN.
func (t *Term) At(i int) float64 {
	switch v := t.values[i]; {
	case t.form == ofValue:
		return v
	case t.form == ofLevel && v == t.level, t.form == ofGap && math.IsNaN(v):
		return 1
	}
	return 0
}

// Fill writes the term of every row into dst, which is as long as the column, and returns dst.
func (t Term) Fill(dst []float64) []float64 {
	for i := range dst {
		dst[i] = t.At(i)
	}
	return dst
}

// Values returns the term of every row. A column's own values are shared, and must not be changed.
func (t Term) Values() []float64 {
	if t.form == ofValue {
		return t.values
	}
	return t.Fill(make([]float64, len(t.values)))
}

// A Tally is a term, with the number of rows in which an indicator is 1, or a value is present.
type Tally struct {
	Term
	Rows int
}

// Seen returns the terms that a regression with a constant can fit on rows, or on every row if rows is nil.
// They are a number's value, or an indicator for each level seen there but the first, and last that of any gaps.
func Seen(c *table.Column, rows []int32) []Tally {
	var terms []Tally
	size, gaps := countRows(c, rows)
	switch {
	case gaps == size:
	case c.Kind() == table.Category:
		counts := Counts(c, rows)
		seen := num.Where(len(counts), func(level int) bool { return counts[level] > 0 })
		for _, level := range seen[1:] {
			terms = append(terms, Tally{Level(c, int(level)), counts[level]})
		}
	default:
		terms = append(terms, Tally{Term{Name: c.Name(), values: c.Values()}, size - gaps})
	}
	if gaps > 0 {
		terms = append(terms, Tally{Gap(c), gaps})
	}
	return terms
}

func countRows(c *table.Column, rows []int32) (size, gaps int) {
	if rows == nil {
		return c.Len(), c.Missing()
	}
	if c.Missing() > 0 {
		values := c.Values()
		for _, i := range rows {
			if math.IsNaN(values[i]) {
				gaps++
			}
		}
	}
	return len(rows), gaps
}

// A Feature is a column, or one of its levels, as numbers without gaps.
type Feature struct {
	Name      string
	Values    []float64
	Indicator bool // it stands for something that a row has or lacks
}

// A Coding says which of a category's levels get an indicator.
type Coding uint8

const (
	// OneHot marks every level, so that all are equally far apart. Of two levels it marks only the second.
	OneHot Coding = iota
	// Contrasts marks all levels but the first, which is the reference.
	Contrasts
)

// Expand spells a whole column out as features. A gap gets an indicator of its own,
// and in a number is filled with the mean. A column of gaps alone gives nothing.
func Expand(c *table.Column, coding Coding) []Feature {
	if c.Missing() == c.Len() {
		return nil
	}
	var features []Feature
	mark := func(t Term) { features = append(features, Feature{t.Name, t.Values(), true}) }
	if c.Kind() == table.Category {
		levels := len(c.Levels())
		for level := range levels {
			if level > 0 || coding == OneHot && levels > 2 {
				mark(Level(c, level))
			}
		}
	} else {
		features = append(features, Feature{c.Name(), meanImputed(c), c.Kind() == table.Binary})
	}
	if c.Missing() > 0 {
		mark(Gap(c))
	}
	return features
}

func meanImputed(c *table.Column) []float64 {
	values := c.Values()
	if c.Missing() == 0 {
		return values
	}
	total := 0.0
	for _, v := range values {
		if !math.IsNaN(v) {
			total += v
		}
	}
	mean := total / float64(c.Len()-c.Missing())
	return num.Map(len(values), func(i int) float64 {
		if math.IsNaN(values[i]) {
			return mean
		}
		return values[i]
	})
}
