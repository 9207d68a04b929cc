package source

import (
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// A marking is what a file shows about its decimal mark.
type marking struct {
	plain   byte // the mark with which cells are parsed as they are decoded; 0 parses whole numbers only
	certain byte // the mark that settles a cell like 1,234; 0 if nothing does
	orders  byte // the orders of day and month that its first rows show, as bits
}

var markNamed = map[string]byte{"point": '.', "comma": ','}

// decimalVotes counts the cells that only one decimal mark can read, and those like 1.234 that either can.
type decimalVotes struct{ point, comma, dotted int }

func (d *decimalVotes) add(text string) {
	if len(text) > 40 || !strings.ContainsAny(text, ".,") {
		return
	}
	text = cell.Trim(text)
	_, point := cell.ParseNumber(text, '.')
	_, comma := cell.ParseNumber(text, ',')
	switch {
	case point && !comma:
		d.point++
	case comma && !point:
		d.comma++
	case comma && strings.Contains(text, "."):
		d.dotted++
	}
}

// mark returns the mark that nearly all votes are for, or 0.
func (d *decimalVotes) mark() byte {
	switch {
	case d.point > 20*d.comma:
		return '.'
	case d.comma > 20*d.point && 10*d.comma >= d.dotted:
		return ','
	}
	return 0
}

// looksMeasured reports whether a column that its file calls text holds
// measurements. Whole numbers stored as text are taken to be codes.
func (t *trial) looksMeasured() bool {
	const sample = 1000
	found := 0
	for _, a := range t.answers[:min(len(t.answers), sample)] {
		n, ok := cell.ParseNumber(a.text, '.')
		isCode := n.Digits == a.text && !strings.Contains(a.text, ".")
		if ok && (!isCode || len(t.answers) == 1) && !math.IsInf(n.Value, 0) {
			found++
		}
	}
	return len(t.answers) > 20 && found > min(len(t.answers), sample)/2
}

// tryNumbers finds the decimal mark that reads the most cells.
func (t *trial) tryNumbers() fit {
	with := func(mark byte) fit {
		return t.try(string(rune(mark)), func(a *term) bool {
			n, ok := cell.ParseNumber(a.text, mark)
			a.value, a.digits = n.Value, n.Digits
			return ok
		})
	}
	if mark := markNamed[t.frame.Read.Decimal]; mark != 0 && !t.fromFolders {
		return with(mark)
	}
	usual := t.frame.marks.certain
	if t.fromFolders || t.content != undeclared {
		usual = '.'
	} else if t.hasParsedFractions() {
		usual = t.frame.marks.plain
	}
	mark, otherMark := byte('.'), byte(',')
	if usual == ',' {
		mark, otherMark = otherMark, mark
	}
	best := with(mark)
	hasMark := func(a *term) bool { return strings.ContainsAny(a.text, ".,") }
	if best.misfit == nil && usual != 0 || !slices.ContainsFunc(t.answers, hasMark) {
		return best
	}
	values := num.Map(len(t.answers), func(i int) float64 { return t.answers[i].value })
	other := with(otherMark)
	changed := 0 // the cells that both marks read, and differently
	for i, a := range t.answers {
		if a.value != values[i] && a.value != 0 && values[i] != 0 {
			changed += a.count
			if best.misfit == nil && other.misfit == nil && best.doubt == nil {
				best.doubt = a
			}
		}
	}
	// One mistyped 1,5 must not turn a column of 1.234 into thousands.
	if gained := other.fits - best.fits; gained > 0 && (usual == 0 || changed <= 10*gained) {
		return other
	}
	with(mark)
	return best
}

// hasParsedFractions reports whether the decoder has already applied a decimal mark to this column.
func (t *trial) hasParsedFractions() bool {
	return t.plain > 0 && t.frame.marks.plain != 0 &&
		slices.ContainsFunc(t.values, func(v float64) bool { return v != math.Trunc(v) && !math.IsNaN(v) })
}

func (t *trial) asNumbers(f fit) (*table.Column, error) {
	switch plainMark := t.frame.marks.plain; {
	case t.forced == "" && t.written.mayBeCodes() && f.misfit == nil:
		return nil, errNeedsSpelling
	case len(t.answers) == 0:
		return table.Numbers(t.name, t.settle()), nil
	case t.plain > 0 && plainMark != 0 && plainMark != f.how[0]:
		return nil, errNeedsSpelling
	case f.misfit != nil:
		return nil, t.stray(f, "number")
	case f.doubt != nil:
		const unclear = "in column %q, %q could have a decimal mark or a thousands mark, " +
			"and nothing else in the file tells"
		return nil, fault.New(unclear, t.name, f.doubt.text).
			At("%s", t.frame.locate(f.doubt.first)).Try("add `read: {decimal: point}` or `read: {decimal: comma}`")
	}
	if err := t.checkUnits(f.how[0]); err != nil {
		return nil, err
	}
	gaps, exact := gapNumbers(t.missing), false
	for _, a := range t.answers {
		if math.Abs(a.value) < exactIntegers && slices.Contains(gaps, a.value) {
			a.value, a.digits = gap, ""
		}
		padded := len(a.digits) > 1 && a.digits[0] == '0' && a.value > 1
		exact = exact || a.digits != "" && (padded || math.Abs(a.value) >= exactIntegers)
	}
	coded := t.keepsSpelling()
	if coded && t.forced == "" {
		digits, _ := t.allDigits(true)
		t.settle()
		t.note("zeros that a number does not need are kept, so that as levels 2.10 is not 2.1, nor 07 the same as 7 " +
			"(`read.types` with `number` joins them)")
		return table.Integers(t.name, digits), nil
	}
	if exact && (!coded || slices.ContainsFunc(t.answers, func(a *term) bool { return a.value >= exactIntegers })) {
		if digits, whole := t.allDigits(false); whole {
			return table.Integers(t.name, digits), nil
		}
	}
	return table.Numbers(t.name, t.settle()), nil
}

// checkUnits refuses a column whose cells are in different units, and notes how the rest were read.
func (t *trial) checkUnits(mark byte) error {
	var first *term
	unit, bare, grouped := "", 0, false
	for _, a := range t.answers {
		n, _ := cell.ParseNumber(a.text, mark)
		grouped = grouped || strings.ContainsRune(a.text, rune('.'+','-mark))
		switch {
		case n.Unit == "" && n.Value != 0:
			bare++
		case n.Unit != "" && unit == "":
			unit, first = n.Unit, a
		case n.Unit != "" && n.Unit != unit:
			return fault.New("column %q mixes units: %q and %q", t.name, first.text, a.text).
				At("%s", t.frame.locate(a.first)).Try("convert the column to one unit")
		}
	}
	hasScale := func(v float64) bool { return v != 0 && !math.IsNaN(v) }
	if unit == "%" && (bare > 0 || slices.ContainsFunc(t.values, hasScale)) {
		const mixed = "column %q has percentages such as %q among plain numbers, whose scale is unknown"
		return fault.New(mixed, t.name, first.text).
			At("%s", t.frame.locate(first.first)).Try("write every cell of the column the same way")
	}
	if unit == "%" {
		t.note("percent signs are dropped, so 12%% is 12")
	} else if unit != "" {
		t.note("the currency sign %s is dropped", unit)
	}
	hasComma := func(a *term) bool { return strings.Contains(a.text, ",") }
	if grouped {
		t.note("%q separates thousands", string(rune('.'+','-mark)))
	} else if mark == ',' && t.frame.marks.plain != ',' && slices.ContainsFunc(t.answers, hasComma) {
		t.note("the decimal mark is a comma")
	}
	return nil
}
