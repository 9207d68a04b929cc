package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/pipeline/result"
)

// mostTold is how many effects get a sentence and a figure each.
const mostTold = 3

// An effect is an estimate as it is shown: a rate's is in percentage points.
type effect struct {
	result.Estimate
	unit   string
	stored result.Estimate // as results.json has it
}

func (e effect) subject() string {
	which := slices.DeleteFunc([]string{e.EffectName, e.By.String()}, func(part string) bool { return part == "" })
	if len(which) == 0 {
		return e.Outcome
	}
	return e.Outcome + " (" + strings.Join(which, "; ") + ")"
}

func (e effect) value() float64 { return float64(e.Interval.Estimate) }

func (e effect) isHeadline() bool { return interpret.IsHeadline(e.Estimate) }

func (e effect) reading() string {
	switch {
	case e.CILow > 0:
		return "above zero"
	case e.CIHigh < 0:
		return "below zero"
	}
	return "not clear of zero"
}

func (r Run) effects() []effect {
	var all []effect
	stored := r.Estimates
	r.Result = interpret.Worded(r.Result)
	for k, estimate := range r.Estimates {
		e := effect{Estimate: estimate, stored: stored[k]}
		if r.Question != nil && slices.Contains(r.Question.Outcomes, result.Outcome{Name: e.Outcome, Rate: true}) {
			e.unit = " pp"
			e.Interval = result.Interval{
				Estimate: 100 * e.Interval.Estimate, StdError: 100 * e.StdError,
				CILow: 100 * e.CILow, CIHigh: 100 * e.CIHigh,
			}
		}
		all = append(all, e)
	}
	return all
}

// headline finds a run's primary estimate of a subject, whichever estimator made it.
func (r Run) headline(subject string) (effect, bool) {
	for _, e := range r.effects() {
		if e.isHeadline() && e.subject() == subject {
			return e, true
		}
	}
	return effect{}, false
}

func subjects(runs ...Run) []string {
	var all []string
	for _, run := range runs {
		for _, e := range run.effects() {
			if e.isHeadline() && !slices.Contains(all, e.subject()) {
				all = append(all, e.subject())
			}
		}
	}
	return all
}

// A move is one effect in one run and in a later one.
type move struct{ from, to effect }

func (m move) size() float64 { return m.to.value() - m.from.value() }

// inErrors measures the move against the earlier run's standard error. It is a
// yardstick and no test, since runs that share rows are not independent.
func (m move) inErrors() float64 {
	change := math.Abs(float64(m.to.stored.Estimate - m.from.stored.Estimate))
	if change == 0 {
		return 0
	}
	return change / float64(m.from.stored.StdError)
}

// cells gives the move in a table: its size with a sign, and that in standard errors.
func (m move) cells() (size, inErrors string) {
	size = num.Format(m.size()) + m.to.unit
	if m.size() > 0 {
		size = "+" + size
	}
	if num.Finite(m.inErrors()) {
		inErrors = fmt.Sprintf("%.2f", m.inErrors())
	}
	return size, inErrors
}

func (m move) String() string {
	words := fmt.Sprintf("the effect on %s stayed at %s%s", m.to.subject(), num.Format(m.to.value()), m.to.unit)
	if m.size() != 0 {
		words = fmt.Sprintf("the effect on %s moved from %s%s to %s%s",
			m.to.subject(), num.Format(m.from.value()), m.from.unit, num.Format(m.to.value()), m.to.unit)
		if num.Finite(m.inErrors()) {
			words += fmt.Sprintf(", by %.2f times its standard error", m.inErrors())
		}
	}
	if m.from.reading() != m.to.reading() {
		words += fmt.Sprintf(" (its interval was %s, and is now %s)", m.from.reading(), m.to.reading())
	}
	return words
}

// movement tells how the primary estimates moved from first to run.
func movement(first, run Run) string {
	var moves []move
	for _, subject := range subjects(first) {
		from, _ := first.headline(subject)
		if to, found := run.headline(subject); found && from.unit == to.unit {
			moves = append(moves, move{from, to})
		}
	}
	if len(moves) == 0 {
		return fmt.Sprintf("%s and %s estimate no effect in common.", first.Name, run.Name)
	}
	var told []string
	if len(moves) > mostTold {
		largest, moved := moves[0], 0
		for _, m := range moves {
			if m.size() != 0 {
				moved++
			}
			if m.inErrors() > largest.inErrors() {
				largest = m
			}
		}
		told = []string{fmt.Sprintf("%d of %d effects moved", moved, len(moves))}
		if moved > 0 {
			told = append(told, "most of all, "+largest.String())
		}
	} else {
		for _, m := range moves {
			told = append(told, m.String())
		}
	}
	warnings := caveats(first, run, moves[0])
	return fmt.Sprintf("From %s to %s, %s.%s", first.Name, run.Name, strings.Join(told, "; "), warnings)
}

// caveats warns where the two numbers are not the same kind of thing.
func caveats(first, run Run, m move) string {
	words := ""
	if a, b := first.Question, run.Question; a != nil && b != nil &&
		(a.Treatment != b.Treatment || a.Treated != b.Treated || a.Control != b.Control) {
		words = " The runs compare different treatments."
	} else if m.from.Estimand != m.to.Estimand {
		words = fmt.Sprintf(" The runs answer different questions: the estimand was %s, and is now %s.",
			m.from.Estimand, m.to.Estimand)
	}
	for _, r := range []Run{first, run} {
		if slices.ContainsFunc(r.Instrument, func(i result.Instrument) bool { return i.Weak }) {
			words += " The instrument in " + r.Name + " is weak, so its estimate and interval are not reliable."
		}
	}
	return words
}

func movedSection(runs []Run) result.Section {
	section := result.Section{ID: "moved", Title: "The primary estimates"}
	table := &result.Table{
		Columns: []string{"Effect on", "Run", "Estimator", "Estimate", "Interval", "Change", "In std. errors"},
	}
	if len(runs) > 2 {
		table.Caption = "Each change is from the run before."
	}
	all := subjects(runs...)
	for _, subject := range all {
		var previous *effect
		series, label := result.Series{Mark: result.Dots}, "Effect on "+subject
		for _, run := range runs {
			e, found := run.headline(subject)
			if !found {
				continue
			}
			var change, inErrors string
			if previous != nil && previous.unit == e.unit {
				change, inErrors = move{*previous, e}.cells()
			}
			previous = &e
			estimator := strings.Join(slices.Compact([]string{e.Estimator, e.Estimand}), ", ")
			row := texts(subject, run.Name, estimator, num.Format(e.value())+e.unit, e.span(), change, inErrors)
			if change != "" || !allStudies(runs) {
				table.Rows = append(table.Rows, row)
			}
			point := result.Point{Label: run.Name, X: e.Interval.Estimate, Low: &e.CILow, High: &e.CIHigh}
			series.Points = append(series.Points, point)
			if e.unit != "" {
				label = "Effect on " + subject + " (percentage points)"
			}
		}
		if len(all) <= mostTold {
			section.Blocks = append(section.Blocks, result.Block{Figure: &result.Figure{
				Name: "runs-" + subject, Title: "The effect on " + subject + " in each run", Layout: result.Rows,
				Caption: "Each dot is a run's primary estimate, and its line the interval at that run's level.",
				X:       result.Axis{Label: label, Guides: []result.Number{0}}, Series: []result.Series{series},
			}})
		}
	}
	if allStudies(runs) { // The runs side by side have the estimates themselves.
		section.Title, table.Columns = "How the estimates moved", slices.Delete(table.Columns, 2, 5)
		for k, row := range table.Rows {
			table.Rows[k] = slices.Delete(row, 2, 5)
		}
	}
	if len(table.Rows) > 0 {
		section.Blocks = append(section.Blocks, result.Block{Table: table})
	}
	return section
}

func (e effect) span() string {
	return num.Format(float64(e.CILow)) + " to " + num.Format(float64(e.CIHigh))
}

// otherEstimates lists those, headlines aside, that differ in the digits shown.
func otherEstimates(runs []Run) changes {
	name := func(e effect) string { return e.subject() + ", " + e.Estimator }
	wanted := map[string]bool{}
	for _, run := range runs {
		for _, e := range run.effects() {
			wanted[name(e)] = wanted[name(e)] || !e.isHeadline()
		}
	}
	return differences(runs, func(i int) (facts []fact) {
		for _, e := range runs[i].effects() {
			if wanted[name(e)] {
				facts = append(facts, fact{name(e), num.Format(e.value()) + e.unit + " (" + e.span() + ")"})
			}
		}
		return facts
	})
}
