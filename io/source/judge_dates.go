package source

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

var (
	orderNames = map[string]string{"dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}
	longYear   = regexp.MustCompile(`^[^:]*\d{4}`)
)

// tryDates finds the order of day, month and year that reads the most cells.
func (t *trial) tryDates() fit {
	with := func(order string) fit {
		return t.try(order, func(a *term) (ok bool) {
			text := a.text
			if whole, _, _ := strings.Cut(text, "."); t.forced == "date" && isDigits(whole) {
				// Five digits are a spreadsheet's day number.
				if serial, err := strconv.ParseFloat(text, 64); err == nil && len(whole) == 5 {
					a.value = serial - epoch1900
					return true
				} else if len(text) == 8 && text == whole {
					text = text[:4] + "-" + text[4:6] + "-" + text[6:]
				}
			}
			a.value, ok = cell.ParseDate(text, order)
			return ok
		})
	}
	best := with(t.frame.Read.Dates)
	if best.misfit == nil || best.how != "" {
		return best
	}
	var values []float64
	for _, order := range []string{"dmy", "mdy", "ymd"} {
		switch other := with(order); {
		case other.fits > best.fits:
			best, values = other, num.Map(len(t.answers), func(i int) float64 { return t.answers[i].value })
		case other.fits == best.fits && other.misfit == nil && best.doubt == nil:
			for i, a := range t.answers {
				if a.value != values[i] {
					best.doubt = a
					break
				}
			}
		}
	}
	if best.fits > 0 {
		with(best.how)
	}
	return best
}

func isDigits(text string) bool {
	return !slices.ContainsFunc([]byte(text), func(c byte) bool { return c < '0' || c > '9' })
}

func (t *trial) asDates(f fit) (*table.Column, error) {
	switch {
	case t.plain > 0 && !t.verbatim:
		return nil, errNeedsSpelling
	case t.plain > 0:
		return t.spellNumbers().decide()
	case f.misfit != nil:
		return nil, t.stray(f, "date")
	case f.doubt != nil:
		const unclear = "in column %q, the order of day and month in %q is unclear, and no other cell tells"
		return nil, fault.New(unclear, t.name, f.doubt.text).
			At("%s", t.frame.locate(f.doubt.first)).Try("add `read: {dates: dmy}` or `read: {dates: mdy}`")
	}
	if f.how != "" && t.frame.Read.Dates == "" {
		t.note("dates are read as %s", orderNames[f.how])
	}
	if t.forced == "" && len(t.answers) > 0 && !longYear.MatchString(t.answers[0].text) {
		t.note("two-digit years are read as 1969 to 2068")
	}
	t.settle()
	t.dropGapDates()
	return table.Dates(t.name, t.values), nil
}

// dropGapDates applies the study's missing values that are dates, however the file stores them.
func (t *trial) dropGapDates() {
	for _, text := range t.frame.NAValues {
		if day, ok := cell.ParseDate(text, t.frame.Read.Dates); ok {
			for row, value := range t.values {
				if value == day {
					t.values[row] = math.NaN()
				}
			}
		}
	}
}
