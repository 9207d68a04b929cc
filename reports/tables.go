package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports/internal/paper"
)

// A form is what a table's numbers are written for.
type form int

const (
	onPage      form = iota // the report
	typeset                 // a paper, where an interval stands in brackets
	spreadsheet             // each number alone in its cell
)

// A sheet is a table for a paper.
type sheet struct{ paper.Table }

// A heading is one column of a sheet.
type heading[T any] struct {
	paper.Column
	cell func(T) string
}

func wordsColumn[T any](name string, cell func(T) string) heading[T] {
	return heading[T]{paper.Column{Name: name}, cell}
}

func numberColumn[T any](name string, cell func(T) string) heading[T] {
	return heading[T]{paper.Column{Name: name, Numeric: true}, cell}
}

// variedColumn is a column of words that is empty if they are the same for all items.
func variedColumn[T any](items []T, name string, cell func(T) string) heading[T] {
	return wordsColumn(name, ifVaried(items, field[T]{name, cell}).cell)
}

// newSheet gives each item a row, and leaves out the columns that are empty throughout.
func newSheet[T any](name, title string, items []T, headings ...heading[T]) sheet {
	t := paper.Table{Name: name, Title: title, Rows: make([]paper.Row, len(items))}
	for _, h := range headings {
		cells := num.Map(len(items), func(i int) string { return h.cell(items[i]) })
		if strings.Join(cells, "") == "" {
			continue
		}
		t.Columns = append(t.Columns, h.Column)
		for i, cell := range cells {
			t.Rows[i].Cells = append(t.Rows[i].Cells, cell)
		}
	}
	return sheet{t}
}

func (s *sheet) note(sentences ...string) {
	s.Notes = append(s.Notes, filter(sentences, func(sentence string) bool { return sentence != "" })...)
}

// forPage returns the sheet as a table of the report.
func (s sheet) forPage() *result.Table {
	t := &result.Table{Caption: strings.Join(s.Notes, " ")}
	for _, c := range s.Columns {
		t.Columns = append(t.Columns, c.Name)
	}
	for _, row := range s.Rows {
		t.Rows = append(t.Rows, num.Map(len(row.Cells), func(j int) result.Value { return result.Text(row.Cells[j]) }))
	}
	return t
}

// brief is forPage for a terminal, which has no room for the notes or for n.
func (s sheet) brief() *result.Table {
	t := s.forPage()
	t.Caption = ""
	if j := slices.Index(t.Columns, "n"); j >= 0 {
		t.Columns = slices.Delete(t.Columns, j, j+1)
		for i, row := range t.Rows {
			t.Rows[i] = slices.Delete(row, j, j+1)
		}
	}
	return t
}

// sheets returns the tables that the result has something for.
func (s study) sheets(f form) []sheet {
	all := []sheet{s.estimatesTable(f), s.variantsTable(s.entries(), f), s.characteristicsTable(f)}
	return filter(all, func(t sheet) bool { return len(t.Rows) > 0 })
}

// tableFiles returns the files of tables/.
func (s study) tableFiles() (files []File, err error) {
	for _, t := range s.sheets(typeset) {
		document, err := t.Word()
		if err != nil {
			return nil, err
		}
		files = append(files,
			File{"tables/" + t.Name + ".tex", t.LaTeX()}, File{"tables/" + t.Name + ".docx", document})
	}
	for _, t := range s.sheets(spreadsheet) {
		cells, err := t.CSV()
		if err != nil {
			return nil, err
		}
		files = append(files, File{"tables/" + t.Name + ".csv", cells})
	}
	return files, nil
}

// bare writes a number for a spreadsheet, which does its own rounding.
func bare(x float64) string {
	if !finite(result.Number(x)) {
		return ""
	}
	return strconv.FormatFloat(x+0, 'g', 10, 64)
}

// number writes one of an entry's numbers.
func (e entry) number(x result.Number, f form) string {
	switch {
	case f != spreadsheet:
		return e.digits.cell(x)
	case e.digits.exact && finite(x):
		return strings.NewReplacer(",", "", "−", "-").Replace(e.digits.cell(x))
	}
	return bare(e.digits.scaled(x))
}

func (e entry) interval(f form) string {
	if set := e.leadingSet(e.Estimate); set != nil && e.Primary {
		return e.digits.set(set)
	} else if set != nil {
		return "not reliable"
	}
	if f == typeset && finite(e.CILow) {
		return "[" + e.digits.cell(e.CILow) + ", " + e.digits.cell(e.CIHigh) + "]"
	}
	return e.digits.span(e.CILow, e.CIHigh)
}

// ifReliable empties a cell that rests on the usual standard error, where that cannot be trusted.
func ifReliable(cell func(entry) string) func(entry) string {
	return func(e entry) string {
		if !e.hasInterval() {
			return ""
		}
		return cell(e)
	}
}

// effectColumns are the estimate, its error and its interval.
func effectColumns(entries []entry, f form) []heading[entry] {
	level := variedColumn(entries, "Level", func(e entry) string {
		return strings.TrimSuffix(e.intervalName(), " interval")
	})
	interval := "Interval"
	if level.cell(entries[0]) == "" {
		interval = entries[0].intervalName()
	}
	unit := func(e entry) string {
		if e.digits.rate && finite(e.Interval.Estimate) {
			return " pp"
		}
		return ""
	}
	stdError := numberColumn("Std. error", ifReliable(func(e entry) string { return e.number(e.StdError, f) }))
	if f != spreadsheet {
		return []heading[entry]{
			numberColumn("Estimate", func(e entry) string { return e.number(e.Interval.Estimate, f) + unit(e) }),
			stdError, numberColumn(interval, func(e entry) string { return e.interval(f) }), level,
		}
	}
	return []heading[entry]{
		numberColumn("Estimate", func(e entry) string { return e.number(e.Interval.Estimate, f) }), stdError,
		numberColumn(interval+", low", ifReliable(func(e entry) string { return e.number(e.CILow, f) })),
		numberColumn(interval+", high", ifReliable(func(e entry) string { return e.number(e.CIHigh, f) })),
		wordsColumn("Confidence set", func(e entry) string {
			if e.hasInterval() {
				return ""
			}
			return e.interval(f)
		}),
		level, wordsColumn("Unit", func(e entry) string { return strings.TrimSpace(e.digits.unit()) }),
	}
}

func count(n int, f form) string {
	if f == spreadsheet {
		return strconv.Itoa(n)
	}
	return num.Count(n)
}

func ofEstimate(f estimateField) func(entry) string {
	return func(e entry) string { return f.cell(e.Estimate) }
}

// entryNotes explain what a reader of the table alone would not know.
func entryNotes(entries []entry) (notes []string) {
	if slices.ContainsFunc(entries, func(e entry) bool { return e.Sequential != nil }) {
		notes = append(notes, "A sequential interval holds however often the results are read. "+
			"A test made from its standard error does not.")
	}
	if slices.ContainsFunc(entries, func(e entry) bool { return e.digits.rate }) {
		notes = append(notes, "Effects on rates are in percentage points (pp).")
	}
	if k := slices.IndexFunc(entries, func(e entry) bool { return !e.hasInterval() }); k >= 0 {
		set := entries[k].leadingSet(entries[k].Estimate)
		notes = append(notes, fmt.Sprintf("Where there is no standard error, the estimate is not reliable, "+
			"and the interval is the %s, which allows for %s.", set.Name, set.AllowsFor))
	}
	return notes
}

// estimatesTable has every estimator's overall effects, and the primary one's within the user's groups.
func (s study) estimatesTable(f form) sheet {
	groups := filter(s.grouped(), func(e result.Estimate) bool { return e.Primary && !interpret.IsDetail(s.Result, e) })
	var entries []entry
	for _, e := range slices.Concat(s.overall(), groups) {
		entries = append(entries, entry{specification{study: s}, e, s.tableRuler(e)})
	}
	alignDigits(entries)
	if s.Question == nil || entries == nil {
		return sheet{}
	}
	p := func(shown estimateField, value func(entry) *result.Number) heading[entry] {
		return numberColumn(shown.name, ifReliable(func(e entry) string {
			if f == spreadsheet {
				return optional(value(e), func(p result.Number) string { return bare(float64(p)) })
			}
			return shown.cell(e.Estimate)
		}))
	}
	t := newSheet("estimates", s.title(), entries, slices.Concat([]heading[entry]{
		variedColumn(entries, "Outcome", ofEstimate(outcomeField)), wordsColumn("Arm", ofEstimate(armField)),
		variedColumn(entries, "Group", entry.group), wordsColumn("Estimator", ofEstimate(estimatorField)),
		variedColumn(entries, "Estimand", ofEstimate(estimandField)),
	}, effectColumns(entries, f), []heading[entry]{
		p(pField, func(e entry) *result.Number { return &e.PValue }),
		p(adjustedField, func(e entry) *result.Number { return e.PAdjusted }),
		numberColumn("n", func(e entry) string { return count(e.N, f) }),
	})...)
	t.note(s.asked(), strings.Join(s.facts(), ", ")+".")
	t.note(entryNotes(entries)...)
	if slices.ContainsFunc(entries, func(e entry) bool { return e.PAdjusted != nil }) {
		t.note("Adjusted p-values are Holm's.")
	}
	if failed := s.checksWith(result.Fail); failed != nil {
		t.note("Checks that failed: " + strings.Join(failed, ", ") + ".")
	}
	if warned := s.checksWith(result.Warn); warned != nil {
		t.note("Checks that warned: " + strings.Join(warned, ", ") + ".")
	}
	return t
}

func (e entry) group() string {
	by := maps.Clone(e.By)
	delete(by, cmp.Or(e.Compares, interpret.ArmKey))
	return cmp.Or(by.String(), "All")
}

// asked says whose effect of what a table holds.
func (s study) asked() string {
	headlines := s.headlines()
	if len(headlines) == 0 {
		return ""
	}
	cause, e := strings.TrimSuffix(s.cause(headlines[0]), ","), headlines[0]
	if _, several := interpret.Arm(e); several && e.Compares != "" {
		cause = "each " + e.Compares + " against the reference"
	} else if several {
		cause = "each arm of " + s.Question.Treatment + " against " + s.Question.Control
	}
	if len(groupBy(headlines, outcomeField.cell)) == 1 {
		cause += " on " + e.Outcome
	}
	if slices.ContainsFunc(headlines, interpret.IsQuantile) {
		return "The effect of " + cause + s.forWhom() + "."
	}
	return "The average effect of " + cause + s.forWhom() + "."
}

// variantsTable sets the specifications' headlines side by side.
func (s study) variantsTable(entries []entry, f form) sheet {
	if len(entries) == 0 {
		return sheet{}
	}
	noun, title := "Specification", s.title()+": variants"
	if s.Question == nil {
		noun, title = "Run", s.title()
	}
	n := numberColumn("n", func(e entry) string { return count(e.N, f) })
	others := slices.ContainsFunc(entries, func(e entry) bool { return e.N != e.Data.RowsUsed })
	if !others {
		n.cell = func(entry) string { return "" }
	}
	checks := wordsColumn("Checks", func(e entry) string { return e.checksCell() })
	if f == typeset { // Its warnings go below, where they leave the width to the numbers.
		checks = wordsColumn("Failed checks", func(e entry) string {
			return strings.Join(e.checksWith(result.Fail), ", ")
		})
	}
	t := newSheet("variants", title, entries, slices.Concat([]heading[entry]{
		wordsColumn(noun, func(e entry) string { return e.name }),
		variedColumn(entries, "Design", func(e entry) string { return e.Question.Design }),
		variedColumn(entries, "Treatment", entry.contrast),
		variedColumn(entries, "Outcome", ofEstimate(outcomeField)), wordsColumn("Arm", ofEstimate(armField)),
		variedColumn(entries, "Estimand", ofEstimate(estimandField)),
		variedColumn(entries, "Estimator", func(e entry) string { return e.Estimator }),
	}, effectColumns(entries, f), []heading[entry]{
		numberColumn("Rows", func(e entry) string { return count(e.Data.RowsUsed, f) }), n,
		checks,
	})...)
	t.note("Each row is the primary estimator's.")
	if others {
		t.note("n counts the units or rows that the estimate rests on.")
	}
	t.note(entryNotes(entries)...)
	if f == typeset {
		t.note(warningsNote(s.specifications()))
	}
	return t
}

// warningsNote counts the specifications in which each check warned.
func warningsNote(all []specification) string {
	var names, counted []string
	for _, v := range all {
		names = append(names, v.checksWith(result.Warn)...)
	}
	for _, same := range groupBy(names, func(name string) string { return name }) {
		counted = append(counted, fmt.Sprintf("%s (in %d of %d)", same[0], len(same), len(all)))
	}
	if counted == nil {
		return ""
	}
	return "Checks that warned: " + strings.Join(counted, ", ") + "."
}

// contrast names the treatment, and which way round its levels are compared.
func (e entry) contrast() string {
	q := e.Question
	if q.Treated != "" {
		return q.Treatment + " = " + q.Treated
	}
	if q.Control != "" {
		return q.Treatment + ", against " + q.Control
	}
	return q.Treatment
}
