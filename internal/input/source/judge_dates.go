package source

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

var (
	orderNames = map[string]string{"dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}
	orderNamed = map[string]byte{"dmy": 1, "mdy": 2, "ymd": 4}
	slashed    = regexp.MustCompile(`^\d\d?[-/]\d\d?[-/]\d{4}`)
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
					a.value, a.local = serial-epoch1900, serial-epoch1900
					return true
				} else if len(text) == 8 && text == whole {
					text = text[:4] + "-" + text[4:6] + "-" + text[6:]
				}
			}
			when, ok := cell.ParseTime(text, order)
			a.value, a.local, a.zoned = when.UTC, when.Local, when.Zoned
			return ok
		})
	}
	best := with(t.frame.Read.Dates)
	if best.misfit == nil || best.how != "" {
		return best
	}
	if order := t.frame.order; order != "" {
		if borrowed := with(order); borrowed.misfit == nil {
			t.note("the order of day and month is that of the other dates in the file")
			return borrowed
		}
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
	t.found.unclearOrder = best.doubt != nil
	if best.doubt == nil && best.misfit == nil {
		t.found.order = best.how
	}
	return best
}

// ordersIn returns the orders of day and month that some cell can only be read in, as bits.
func ordersIn(rows []record) (orders byte) {
	for _, row := range rows {
		for _, text := range row.cells {
			if text = cell.Trim(text); !slashed.MatchString(text) {
				continue
			}
			_, dayFirst := cell.ParseDate(text, "dmy")
			_, monthFirst := cell.ParseDate(text, "mdy")
			if dayFirst && !monthFirst {
				orders |= orderNamed["dmy"]
			} else if monthFirst && !dayFirst {
				orders |= orderNamed["mdy"]
			}
		}
	}
	return orders
}

// dropNever makes gaps of the ways to write that a time never came. Beside numbers, 0 may be a time, and is kept.
func (t *trial) dropNever() {
	drop := func(never func(a *term) bool) {
		t.answers = slices.DeleteFunc(t.answers, func(a *term) bool {
			if !never(a) {
				return false
			}
			t.note("%q is read as never", a.text)
			a.text, t.answered = "", t.answered-a.count
			return true
		})
	}
	if t.labels != nil {
		return
	}
	drop(func(a *term) bool { return cell.Never(a.text) })
	isDate := func(a *term) bool {
		_, dayFirst := cell.ParseDate(a.text, "dmy")
		_, monthFirst := cell.ParseDate(a.text, "mdy")
		return dayFirst || monthFirst
	}
	if t.forced != "date" && !slices.ContainsFunc(t.answers, isDate) {
		return
	}
	noDay := func(value float64) bool {
		return value == 0 || value == 9999 || value == 99999999 || value > math.MaxFloat64
	}
	drop(func(a *term) bool {
		value, err := strconv.ParseFloat(a.text, 64)
		return err == nil && noDay(value)
	})
	for row, value := range t.values {
		if noDay(value) {
			t.values[row], t.plain = gap, t.plain-1
		}
	}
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
	if !slices.ContainsFunc(t.answers, func(a *term) bool { return a.zoned }) {
		t.dropGapDates(t.settle())
		return t.unzoned(), nil
	}
	local := slices.Repeat([]float64{gap}, len(t.values))
	for row, value := range t.values {
		if i, ok := wordOf(value); ok && !math.IsNaN(t.terms[i].value) {
			local[row] = t.terms[i].local
		}
	}
	t.dropGapDates(t.settle())
	return t.zoned(t.values, local), nil
}

// unzoned returns a column of times with no zone. Midnights that move with summer time can only be in UTC.
func (t *trial) unzoned() *table.Column {
	if cell.MidnightsElsewhere(t.values) == 2 {
		return t.inUTC(t.values)
	}
	return table.Dates(t.name, t.values)
}

// inUTC returns a column of times in UTC, in the study's zone if it names one. Midnights in UTC stay those days.
func (t *trial) inUTC(utc []float64) *table.Column {
	name := t.frame.Read.Zone
	if name == "" || !slices.ContainsFunc(utc, func(day float64) bool { return day > math.Floor(day) }) {
		return table.Zoned(t.name, utc, nil)
	}
	zone, _ := time.LoadLocation(name) // It was checked with the other options.
	t.note("times in UTC are taken by the clocks of %s", name)
	return table.Zoned(t.name, utc, localTimes(utc, zone))
}

// zoned returns a column of times with a zone. A gap by either clock is one by both.
func (t *trial) zoned(utc, local []float64) *table.Column {
	t.dropGapDates(local)
	shifted := false
	for row := range utc {
		if math.IsNaN(utc[row]) || math.IsNaN(local[row]) {
			utc[row], local[row] = gap, gap
		} else if utc[row] != local[row] {
			shifted = true
		}
	}
	if !shifted {
		return t.inUTC(utc)
	}
	t.note("times have a zone, and are taken by their local clock beside a date or time that has none")
	return table.Zoned(t.name, utc, local)
}

// dropGapDates applies the study's missing values that are dates, however the file stores them.
func (t *trial) dropGapDates(days []float64) {
	for _, text := range t.missing {
		if day, ok := cell.ParseDate(text, t.frame.Read.Dates); ok {
			for row, value := range days {
				if value == day {
					days[row] = math.NaN()
				}
			}
		}
	}
}
