// Package decide holds what the decision methods share: the checks of a log's
// columns and episodes, and the report that each method fills in. The methods
// themselves are the packages below it.
package decide

import (
	"fmt"
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
)

// A Report is the part of a decision's result that the reports draw. Each
// method embeds one beside its own fields.
type Report struct {
	result.Result
	// Sheets are written beside the report, and are no part of results.json.
	Sheets []Sheet `json:"-"`
	// Effects is the file of a model of each row's effects, which is written there too, or nil.
	Effects []byte `json:"-"`
}

// A Decision is the result of any method.
type Decision interface{ Common() *Report }

// NewReport returns a report whose lists are empty in JSON, not null.
func NewReport(title string) Report {
	return Report{Result: result.Result{
		Format: result.Format, Title: title,
		Estimates: []result.Estimate{}, Nuisance: []result.Nuisance{}, Checks: []result.Check{},
		Placebos: []result.Placebo{}, Sensitivity: []result.Sensitivity{}, Notes: []string{},
	}}
}

// Common implements [Decision].
func (r *Report) Common() *Report { return r }

// Say adds a sentence to the answer.
func (r *Report) Say(format string, args ...any) {
	r.Answer = append(r.Answer, fmt.Sprintf(format, args...))
}

// Note records something that was assumed, left out or changed on the way.
func (r *Report) Note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// Show adds a section.
func (r *Report) Show(id, title string, blocks ...result.Block) {
	r.Sections = append(r.Sections, result.Section{ID: id, Title: title, Blocks: blocks})
}

// None is the number that does not exist, which is null in JSON.
func None() result.Number { return result.Number(math.NaN()) }

// Percent returns a share as a table's cell.
func Percent[T float64 | result.Number](share T) result.Value {
	switch {
	case math.IsNaN(float64(share)):
		return result.Num(share)
	case share > 0 && share < 0.0001:
		return result.Text("< 0.01%")
	case share > 0.999 && share < 1:
		return result.Text("> 99.9%")
	}
	return result.Text(num.Percent(float64(share)))
}

// Shorten returns a table as a block, cut to the rows that a reader would look
// through. The caption then says where the rest are.
func Shorten(t result.Table, rest string) result.Block {
	const most = 100
	if len(t.Rows) > most {
		t.Caption += fmt.Sprintf(" These are the first %d of %s rows; all are in %s.",
			most, num.Count(len(t.Rows)), rest)
		t.Rows = t.Rows[:most]
	}
	return result.Block{Table: &t}
}

// A Line is a named interval in a table or a plot.
type Line struct {
	Name string
	result.Interval
}

// IntervalTable lists intervals under a heading for their names.
func IntervalTable(heading, caption string, lines []Line) result.Block {
	t := result.Table{Caption: caption, Columns: []string{heading, "Estimate", "Standard error", "Low", "High"}}
	for _, l := range lines {
		t.Rows = append(t.Rows, []result.Value{
			result.Text(l.Name),
			result.Num(l.Estimate), result.Num(l.StdError), result.Num(l.CILow), result.Num(l.CIHigh),
		})
	}
	return result.Block{Table: &t}
}

// IntervalPlot draws intervals one above another.
func IntervalPlot(name, title string, x result.Axis, lines []Line) result.Block {
	var points []result.Point
	for _, l := range lines {
		point := result.Point{Label: l.Name, X: l.Estimate}
		if num.Finite(float64(l.StdError)) {
			point.Low, point.High = new(l.CILow), new(l.CIHigh)
		}
		if num.Finite(float64(l.Estimate)) {
			points = append(points, point)
		}
	}
	return result.Block{Figure: &result.Figure{
		Name: name, Title: title, Layout: result.Rows, X: x,
		Series: []result.Series{{Mark: result.Dots, Points: points}},
	}}
}

// Drop counts rows that were read but not used.
func (r *Report) Drop(reason string, rows int) {
	r.Data.RowsUsed -= rows
	r.Data.Dropped = append(r.Data.Dropped, result.Dropped{Reason: reason, Rows: rows})
}

// Check adds a check that passes, or warns where there is advice.
func (r *Report) Check(name string, value, threshold float64, message, advice string) {
	c := result.Check{
		Name: name, Status: result.Pass, Message: message, Advice: advice,
		Value: result.Number(value), Threshold: result.Number(threshold),
	}
	if advice != "" {
		c.Status = result.Warn
	}
	r.Checks = append(r.Checks, c)
}
