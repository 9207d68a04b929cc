package reports

import (
	"cmp"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports/internal/plot"
)

// mostCurves is how many effects get a specification curve each.
const mostCurves = 6

// curve draws the specification curve of one effect (Simonsohn, Simmons and Nelson, 2020), or is nil if it has no two.
func curve(same []entry, named bool) *result.Figure {
	drawn := filter(same, func(e entry) bool { return e.hasInterval() && finite(e.Interval.Estimate) })
	if len(drawn) < 2 {
		return nil
	}
	first := drawn[0]
	f := &result.Figure{
		Name: "specification-curve", Title: "Specification curve of the effect on " + first.subject(),
		Layout:  plot.Curve,
		Caption: "The estimates are in order of size, each with its interval. The marks below one say what it is.",
		Y: result.Axis{
			Label:  "Effect on " + first.subject() + parenthesis(strings.TrimSpace(first.digits.unit())),
			Guides: []result.Number{0},
		},
		Series: []result.Series{{Name: "Main specification"}, {Name: "Variant"}, {Name: "Failed a check"}},
	}
	if named {
		f.Name += "-" + first.subject()
	}
	if left := len(same) - len(drawn); left > 0 {
		f.Caption += " It leaves out " + num.Counted(left, "specification") + " with no reliable estimate."
	}
	f.Caption += unlike(drawn)
	order := num.Map(len(drawn), func(k int) int { return k })
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(drawn[a].Interval.Estimate, drawn[b].Interval.Estimate)
	})
	marks, rows := result.Series{Mark: plot.Choice}, curveRows(drawn)
	for k, e := range drawn {
		rank := result.Number(slices.Index(order, k) + 1)
		at := func(x result.Number) *result.Number { return new(result.Number(e.digits.scaled(x))) }
		series := &f.Series[1]
		if e.failed() {
			series = &f.Series[2]
		} else if e.main {
			series = &f.Series[0]
		}
		series.Mark = result.Dots
		series.Points = append(series.Points,
			result.Point{X: rank, Y: *at(e.Interval.Estimate), Low: at(e.CILow), High: at(e.CIHigh)})
		for _, row := range rows[k] {
			marks.Points = append(marks.Points, result.Point{Label: row, X: rank})
		}
	}
	f.Series = append(f.Series, marks)
	return f
}

// curveRows returns the rows that each entry is marked in. They are the changes where
// variants combine them, as in a grid, and otherwise the variants' own names.
func curveRows(entries []entry) [][]string {
	var all []string
	rows := num.Map(len(entries), func(k int) []string { return entries[k].choices() })
	for _, choices := range rows {
		all = append(all, choices...)
	}
	combined := len(groupBy(all, func(choice string) string { return choice })) < len(entries)-1
	for k, e := range entries {
		if !combined || len(rows[k]) == 0 {
			rows[k] = []string{e.name}
		}
	}
	return rows
}
