// Package level decides which cells of a column are one level, what a level is called, and which level a name means.
//
// Two cells are one level if [table.Column.Groups] says so: they have the same code, and where a column of numbers
// keeps its digits, the same digits. A level answers to its text, to its label and to its code, in that order.
package level

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// few is the most levels that numbers are likelier to name than to measure.
const few = 50

// A Set is the levels of a column, in increasing order.
type Set struct {
	Column *table.Column
	Of     []int32 // each row's level; -1 where it is missing
	First  []int32 // each level's first row
}

// Of returns the levels of c.
func Of(c *table.Column) Set {
	of, first := c.Groups()
	return Set{c, of, first}
}

// Name returns what a report calls the value of row i: its label, unless that could be taken for another number.
func Name(c *table.Column, i int) string {
	text := c.Text(i)
	if label, ok := c.Labels()[text]; ok && c.Kind() != table.Category {
		if _, err := strconv.ParseFloat(label.Text, 64); err != nil {
			return label.Text
		}
	}
	return text
}

// Names returns each level's [Name].
func (s Set) Names() []string {
	return num.Map(len(s.First), func(k int) string { return Name(s.Column, int(s.First[k])) })
}

// Text returns level k as its column spells it.
func (s Set) Text(k int) string { return s.Column.Text(int(s.First[k])) }

// Value returns what the column holds at level k.
func (s Set) Value(k int) float64 { return s.Column.Values()[s.First[k]] }

// Label returns the label and code of level k, if it has them.
func (s Set) Label(k int) (table.Label, bool) {
	label, ok := s.Column.Labels()[s.Text(k)]
	return label, ok
}

// Find returns the level that a name means, or -1. It refuses a name that could mean two.
func (s Set) Find(name string) (int, error) {
	name = cell.Trim(name)
	number, err := strconv.ParseFloat(name, 64)
	if s.Column.Kind() == table.Date {
		var ok bool
		if number, ok = cell.ParseDate(name, ""); !ok {
			number = math.NaN()
		}
	} else if err != nil || math.Abs(number) >= 1<<53 {
		number = math.NaN()
	}
	period, _ := cell.ParsePeriod(name)
	hasCode := func(k int) bool {
		label, ok := s.Label(k)
		return ok && label.Code == number
	}
	for _, means := range []func(k int) bool{
		// Labels of yes and no are read as 1 and 0, which need not be their codes.
		func(k int) bool { return s.Text(k) == name || s.Column.Kind() == table.Binary && hasCode(k) },
		func(k int) bool {
			label, ok := s.Label(k)
			return ok && (label.Text == name || label.Text == Distinguished(name, label.Code))
		},
		hasCode,
		func(k int) bool { return s.Column.Kind() != table.Category && s.Value(k) == number },
		func(k int) bool { return cell.SameWord(Name(s.Column, int(s.First[k])), name) },
		func(k int) bool { // Mar 2020 is Stata's 2020m3.
			label, ok := s.Label(k)
			if !ok {
				return false
			}
			named, isPeriod := cell.ParsePeriod(label.Text)
			return isPeriod && named == period
		},
	} {
		switch found := num.Where(len(s.First), means); len(found) {
		case 0:
		case 1:
			return int(found[0]), nil
		default:
			names := num.Take(s.Names(), found)
			return -1, fault.New("in %q, %q could mean any of %s", s.Column.Name(), name, fault.List(names)).
				Try("write the one that you mean, in quotation marks")
		}
	}
	return -1, nil
}

// Distinguished returns the name of a code that shares its label with another.
func Distinguished(label string, code float64) string {
	return label + " (" + cell.NumberText(code) + ")"
}

// AsCategory returns c as text, with the names of its levels.
func AsCategory(c *table.Column) *table.Column {
	if c.Kind() == table.Category || c.Kind() == table.Unsupported {
		return c
	}
	s := Of(c)
	codes := num.Map(len(s.Of), func(i int) float64 {
		if s.Of[i] < 0 {
			return math.NaN()
		}
		return float64(s.Of[i])
	})
	names := s.Names()
	category := table.Categories(c.Name(), codes, names)
	if c.Labels() == nil {
		return category
	}
	labels := map[string]table.Label{}
	for k, name := range names {
		if label, ok := s.Label(k); ok {
			labels[name] = label
		}
	}
	return category.Labeled(labels)
}

// Twins returns the levels that are the same number as the one before them, as 2.10 is after 2.1, and 7 after 007.
func (s Set) Twins() []int32 {
	return num.Where(len(s.First), func(k int) bool {
		return k > 0 && s.Value(k) == s.Value(k-1) && math.Abs(s.Value(k)) < 1<<53
	})
}

// LooksCoded returns two spellings of one number, if c has such among few values, as versions and other codes do.
func LooksCoded(c *table.Column) (one, other string, ok bool) {
	if !c.Spelled() {
		return "", "", false
	}
	return Of(c).LookCoded()
}

// CodesGiveOrder reports whether a column's labels have codes in an order of their own.
// Codes in the order of their labels' text may only have been numbered from it.
func CodesGiveOrder(c *table.Column) bool {
	codes := make([]float64, len(c.Levels()))
	for k, name := range c.Levels() {
		label, ok := c.Labels()[name]
		if !ok || math.IsNaN(label.Code) {
			return false
		}
		codes[k] = label.Code
	}
	return !slices.IsSorted(codes)
}

// inTwoFormats reports whether most numbers have two spellings, whatever their fractions, as where two programs
// wrote them. Among versions, only every tenth has a twin.
func (s Set) inTwoFormats(twins []int32) bool {
	fractions := map[string]bool{}
	for _, k := range twins {
		_, fraction, _ := strings.Cut(cell.NumberText(s.Value(int(k))), ".")
		fractions[fraction] = true
	}
	return len(fractions) >= 5 && 2*len(twins) > len(s.First)-len(twins)
}

// LookCoded is [LooksCoded] for levels that are already known.
func (s Set) LookCoded() (one, other string, ok bool) {
	twins := s.Twins()
	if len(twins) == 0 || len(s.First) > few || s.inTwoFormats(twins) {
		return "", "", false
	}
	return s.Text(int(twins[0]) - 1), s.Text(int(twins[0])), true
}
