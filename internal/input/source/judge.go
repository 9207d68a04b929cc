package source

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/glob"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// errNeedsSpelling asks for a column to be decoded again, with no cell parsed as a number.
var errNeedsSpelling = errors.New("the column must be decoded verbatim")

// A verdict is a judged column. With an error, the column only holds a place.
type verdict struct {
	column *table.Column
	notes  []string
	err    error
	findings
}

// findings are what judging one column shows to the others, or to the caller.
type findings struct {
	order        string // of day, month and year, where its own cells told
	unclearOrder bool
	padded       bool // some fraction ends with a zero
	single, half bool
}

// A trial judges one vector from all of its distinct words.
type trial struct {
	*vector
	frame  *frame
	forced string // the type that the study gives it
	notes  []string
	found  findings

	missing []string // the study's missing values, but for the levels that it names here

	terms    []term
	answers  []*term // the terms that are not gaps in a column of numbers, by first row
	answered int     // the cells that hold those
	plain    int     // the cells that are numbers already
}

// A term is one distinct word.
type term struct {
	text         string
	count, first int
	value        float64 // what its cells become
	digits       string  // if it is a number
	local        float64 // if it is a time: what its own clock shows
	zoned        bool
}

func judge(fr *frame, v *vector) verdict {
	t := &trial{vector: v, frame: fr, forced: fr.typeOf(v.name), missing: fr.missingIn(v.name)}
	t.found = findings{padded: v.written.padded, single: v.single, half: v.half}
	labeled := v.labeledRows()
	column, err := t.decide()
	if err != nil {
		return verdict{column: table.Unreadable(v.name, fr.rows), err: err, findings: t.found}
	}
	return verdict{column: v.withLabels(column, labeled), notes: t.notes, findings: t.found}
}

func (t *trial) note(format string, args ...any) {
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}

func (t *trial) decide() (*table.Column, error) {
	switch {
	case t.problem != nil:
		return nil, t.problem
	case t.content == opaque:
		return table.Unreadable(t.name, len(t.values)), nil
	case t.content == dates:
		t.survey()
		t.dropGapDates(t.values)
		t.settle()
		if t.zone != nil {
			return t.zoned(t.values, localTimes(t.values, t.zone)), nil
		}
		return t.unzoned(), nil
	}
	t.survey()
	if t.forced != "text" && slices.Contains(t.frame.Onsets, t.name) {
		t.dropNever()
	}
	if t.forced == "text" {
		return t.asCategories()
	}
	if t.forced == "date" {
		return t.asDates(t.tryDates())
	}
	if t.tryTruths() {
		return table.Numbers(t.name, t.settle()), nil
	}
	if t.content == texts && t.forced == "" && !t.looksMeasured() {
		if d := t.tryDates(); d.fits > 0 && d.misfit == nil && d.doubt == nil {
			return t.asDates(d)
		}
		return t.asCategories()
	}
	n := t.tryNumbers()
	if n.misfit == nil || t.forced == "number" {
		return t.asNumbers(n)
	}
	if d := t.tryDates(); d.fits > 0 && t.plain == 0 && d.misfit == nil || t.mostly(d.fits, d) {
		return t.asDates(d)
	}
	if t.mostly(n.fits+t.plain, n) {
		return t.asNumbers(n)
	}
	if n.fits+t.plain > 0 {
		t.note("numbers and words such as %.40q are mixed, so every value is a category", n.misfit.text)
	}
	return t.asCategories()
}

// survey counts the words and plain numbers, and turns the study's own missing values into gaps.
func (t *trial) survey() {
	t.index = nil
	t.terms = make([]term, len(t.words))
	gaps := gapNumbers(t.missing)
	if len(t.words) == 0 && len(gaps) == 0 && t.forced == "" {
		return
	}
	for row, value := range t.values {
		if i, ok := wordOf(value); ok {
			t.terms[i].count++
			if t.terms[i].count == 1 {
				t.terms[i].first = row
				t.answers = append(t.answers, &t.terms[i])
			}
		} else if t.content != dates && slices.Contains(gaps, value) {
			t.values[row] = gap
		} else if !math.IsNaN(value) {
			t.plain++
		}
	}
	for i, word := range t.words {
		if !utf8.ValidString(word) && t.content == texts {
			word = fmt.Sprintf("%x", word) // Binary keys stay apart, and print.
		} else if !utf8.ValidString(word) {
			word = t.frame.toUTF8(word)
		}
		if word = cell.Trim(word); slices.Contains(t.missing, word) {
			word = ""
		}
		t.terms[i].text, t.terms[i].value = word, gap
	}
	t.answers = slices.DeleteFunc(t.answers, func(a *term) bool {
		return a.text == "" || cell.MissingNumber(a.text) && t.labels == nil && !t.frame.isLevel(t.name, a.text)
	})
	for _, a := range t.answers {
		t.answered += a.count
	}
}

// isLevel reports whether the study names text as a level of a column.
func (r *reading) isLevel(column, text string) bool {
	return slices.ContainsFunc(r.Levels[column], func(name string) bool { return cell.SameWord(name, text) })
}

// missingIn returns the study's missing values for one column.
func (r *reading) missingIn(column string) []string {
	return slices.DeleteFunc(slices.Clone(r.NAValues), func(text string) bool { return r.isLevel(column, text) })
}

// gapNumbers returns the missing values that are numbers, so that -99 also matches -99.0.
func gapNumbers(missing []string) []float64 {
	var gaps []float64
	for _, text := range missing {
		if value, err := strconv.ParseFloat(text, 64); err == nil {
			gaps = append(gaps, value, float64(float32(value)))
			if value == math.Trunc(value) {
				gaps = gaps[:len(gaps)-1] // A whole number's single-precision neighbour is another number.
			}
		}
	}
	return gaps
}

// settle replaces each word with its term's value.
func (t *trial) settle() []float64 {
	if len(t.terms) == 0 {
		return t.values
	}
	for row, value := range t.values {
		if i, ok := wordOf(value); ok {
			t.values[row] = t.terms[i].value
		}
	}
	var spellings []string
	for _, term := range t.terms {
		if term.count > 0 && term.text != "" && math.IsNaN(term.value) && cell.MissingNumber(term.text) {
			spellings = append(spellings, term.text)
		}
	}
	if len(spellings) > 0 {
		slices.Sort(spellings)
		t.note("%s is read as missing", fault.List(slices.Compact(spellings)))
	}
	return t.values
}

// tryTruths reads the column as yes and no, if that is all it holds.
func (t *trial) tryTruths() bool {
	if len(t.labels) > 2 || len(t.labels) == 2 && len(t.answers) == 2 && sameTruth(t.answers[0], t.answers[1]) {
		return false // Different codes stay different.
	}
	seen := map[string]bool{}
	for _, a := range t.answers {
		value, ok := cell.Truth(a.text)
		if !ok && a.text != "0" && a.text != "1" {
			return false
		}
		if ok {
			a.value = value
			seen[string(a.text[0]|0x20)] = true
			seen["word"] = seen["word"] || len(a.text) > 1
		} else {
			a.value = float64(a.text[0] - '0')
		}
	}
	// A letter alone could be anything: F is also female, and N north.
	if !seen["word"] && (!seen["y"] || !seen["n"]) && (!seen["t"] || !seen["f"]) {
		return false
	}
	if slices.ContainsFunc(t.values, func(v float64) bool { return v != 0 && v != 1 && !math.IsNaN(v) }) {
		return false
	}
	t.note("yes or true is read as 1, and no or false as 0")
	return true
}

func sameTruth(a, b *term) bool {
	x, _ := cell.Switch(a.text)
	y, _ := cell.Switch(b.text)
	return x == y
}

// A fit is how well one reading suits the answers.
type fit struct {
	how     string // the decimal mark, or the order of a date
	fits    int    // cells that it reads
	misfits int    // distinct words that it does not
	misfit  *term  // the first of those
	doubt   *term  // the first word that another reading, which fits as well, reads differently
}

// try reads every answer with parse, and leaves the values in the terms.
func (t *trial) try(how string, parse func(*term) bool) fit {
	const enough = 2000 // so many distinct misfits, and no fit, show text
	f := fit{how: how}
	for _, a := range t.answers {
		if parse(a) {
			f.fits += a.count
			continue
		}
		f.misfits++
		if f.misfit == nil {
			f.misfit = a
		}
		if f.misfits > enough && f.fits == 0 {
			break
		}
	}
	return f
}

// mostly reports whether the words that do not fit are strays in a column of
// numbers or dates, rather than signs of a column of categories.
func (t *trial) mostly(fits int, f fit) bool {
	const few = 20
	if fits == 0 || slices.ContainsFunc(t.frame.Categorical, t.isNamedBy) {
		return false
	}
	all := t.answered + t.plain
	share := float64(fits) / float64(all)
	distinct := map[uint64]bool{}
	for _, value := range t.values {
		if !math.IsNaN(value) {
			distinct[math.Float64bits(value)] = true
			if len(distinct) > few {
				break
			}
		}
	}
	switch {
	case len(distinct) <= few && f.misfit != nil && t.frame.isLevel(t.name, f.misfit.text):
		return false
	case len(distinct)+len(t.answers)-f.misfits <= few: // such as 0, 1, 2 and "3+"
		return share > 0.95 || share > 0.5 && all-fits < 5
	case f.misfits <= few:
		return share > 0.5 || f.misfits <= 5
	}
	return share > 0.8
}

func (t *trial) isNamedBy(pattern string) bool { return glob.Matches(pattern, t.name) }

// stray is the error for a word that is not what the rest of its column is.
func (t *trial) stray(f fit, what string) error {
	others := ""
	if n := t.answered - f.fits - 1; n > 0 {
		others = fmt.Sprintf(" (and %s)", num.Counted(n, "more such cell"))
	}
	hint := fmt.Sprintf("correct the cell; or if it means missing, add `na_values: [%.60q]`", f.misfit.text)
	if t.forced == "" { // Otherwise the study or a stored model has settled the type.
		hint += fmt.Sprintf("; or to read the column as categories, add `read: {types: {%q: text}}`", t.name)
	}
	return fault.New("column %q holds %ss, but here it has %.60q%s", t.name, what, f.misfit.text, others).
		At("%s", t.frame.locate(f.misfit.first)).Try("%s", hint)
}
