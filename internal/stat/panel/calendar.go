// Package panel lays long data out for difference in differences: periods,
// cohorts and the two-by-two comparisons among them. It also holds the
// mathematics that is particular to them: the estimators for repeated
// cross-sections, and the sensitivity to a break from parallel trends.
package panel

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

// A Calendar is the periods seen in a column of times, numbered in order from 0.
type Calendar struct {
	Name    string
	Periods []result.Value
	Of      []int32 // each row's period
	// Step is the event time from one period to the next: their distance if they
	// are evenly spaced numbers, and otherwise 1.
	Step float64
	Even bool

	kind   table.Kind
	values []float64 // each period's place on the line that parse maps to; for dates, by the local clock
	utc    []float64 // each period by UTC, if the times have a zone
	form   string    // of periods that are text; empty if their codes order them
	levels level.Set // the periods' first rows, if they have labels
}

// NewCalendar orders the values of c, which has no gaps.
func NewCalendar(c *table.Column) (Calendar, error) {
	if c.Spelled() && c.Kind() == table.Number {
		for i, v := range c.Values() {
			if text := c.Text(i); v != math.Trunc(v) && strings.HasSuffix(text, "0") {
				return Calendar{}, fault.New("time %q holds %s, which may be a decimal or a year and its part",
					c.Name(), text).In("time").
					Try("add `read: {types: {%[1]q: text}}` if 2024.10 comes after 2024.9, or else `number`", c.Name())
			}
		}
		c = table.Numbers(c.Name(), c.Values()) // 07 and 7 are one period.
	}
	levels := level.Of(c)
	first := levels.First
	cal := Calendar{Name: c.Name(), Of: levels.Of, Step: 1, kind: c.Kind()}
	utc, local := c.Clocks()
	cal.values, cal.utc = num.Take(local, first), num.Take(utc, first)
	for p := 1; p < len(first); p++ { // Where clocks go back, a later period can show an earlier time.
		cal.values[p] = max(cal.values[p], math.Nextafter(cal.values[p-1], math.Inf(1)))
	}
	cal.Periods = num.Map(len(first), func(p int) result.Value {
		if cal.numeric() {
			return result.Num(cal.values[p])
		}
		return result.Text(levels.Text(p))
	})
	if c.Labels() != nil {
		cal.levels = level.Set{Column: c, First: first}
	}
	if len(first) < 2 {
		return cal, fault.New("time %q has only the period %s in the rows used", cal.Name, cal.span()).In("time").
			Try("the design needs a period before treatment and one after")
	}
	if cal.kind == table.Category {
		return cal, cal.orderTexts(c)
	}
	step := cal.values[1] - cal.values[0]
	cal.Even = cal.numeric()
	for p, v := range cal.values {
		cal.Even = cal.Even && math.Abs(v-cal.values[0]-float64(p)*step) <= 1e-9*step
	}
	// Two codes such as 202312 and 202401 are no evidence of a step of 89.
	if cal.Even = cal.Even && (len(first) > 2 || step == 1); cal.Even {
		cal.Step = step
	}
	return cal, nil
}

func (c Calendar) numeric() bool { return c.kind == table.Number || c.kind == table.Binary }

// orderTexts puts periods that are text in order, if that is beyond doubt: by what they say, or else by their codes.
func (c *Calendar) orderTexts(column *table.Column) error {
	names := column.Levels()
	form, places, ok := cell.OrderPeriods(names)
	if !ok && !level.CodesGiveOrder(column) {
		hint := "give periods as numbers, as dates, or as text with the year in full, like 2024-Q1 or Jan 2024"
		if column.Labels() != nil {
			hint = fmt.Sprintf("if its codes are in order of time, add `read: {types: {%q: number}}`", c.Name)
		} else if _, isDate := cell.ParseDate(names[0], "dmy"); isDate {
			hint = "add `read: {dates: dmy}` or `read: {dates: mdy}`"
		}
		return fault.New("time %q is text whose order is not plain, such as %q and %q", c.Name, names[0], names[1]).
			In("time").Try("%s", hint)
	}
	if !ok {
		places = num.Map(len(names), func(k int) float64 { return column.Labels()[names[k]].Code })
	}
	order, rank := num.Every(len(names)), make([]int32, len(names))
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(places[a], places[b]) })
	for p, k := range order {
		rank[k] = int32(p)
	}
	c.form, c.values, c.Periods, c.Of = form, num.Take(places, order), num.Take(c.Periods, order), num.Take(rank, c.Of)
	c.levels.First = num.Take(c.levels.First, order)
	return nil
}

func (c Calendar) span() string {
	switch len(c.Periods) {
	case 0:
		return "(none)"
	case 1:
		return c.Periods[0].String()
	}
	if c.levels.Column != nil {
		names := c.levels.Names()
		return fmt.Sprintf("%s to %s", names[0], names[len(names)-1])
	}
	return fmt.Sprintf("%s to %s", c.Periods[0], c.Periods[len(c.Periods)-1])
}

// Unit says what event time counts.
func (c Calendar) Unit() string {
	if c.Even {
		return fmt.Sprintf("units of %q", c.Name)
	}
	return fmt.Sprintf("observed periods of %q", c.Name)
}

// parse places a time written as text on the periods' line.
func (c Calendar) parse(text string) (float64, bool) {
	if c.kind == table.Date {
		when, ok := cell.ParseCertainTime(text)
		return c.placeOf(when), ok
	}
	if c.levels.Column != nil {
		if p, _ := c.levels.Find(text); p >= 0 {
			return c.values[p], true
		}
	}
	if c.form != "" {
		p, ok := cell.ParsePeriod(text)
		return p.Place, ok && p.Form == c.form
	}
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil && !math.IsNaN(v)
}

// placeOf places a time among periods that are dates. It goes by UTC only if both have a zone, and never for a day.
func (c Calendar) placeOf(when cell.Time) float64 {
	if !when.Zoned || c.utc == nil {
		return when.Local
	}
	p, found := slices.BinarySearch(c.utc, when.UTC)
	p = min(p, len(c.utc)-1)
	switch {
	case found:
		return c.values[p]
	case when.Local == math.Floor(when.Local) && c.values[p] == math.Floor(c.values[p]):
		return when.Local
	}
	return when.UTC + c.values[p] - c.utc[p]
}

// from returns the first period at or after a place on the line, or the number of periods if there is none.
func (c Calendar) from(place float64) int32 {
	p, _ := slices.BinarySearch(c.values, place)
	return int32(p)
}

// Start returns the first period from a study's `start` on, which must have one before it, and the start's place.
func (c Calendar) Start(text string) (period int32, place float64, err error) {
	place, ok := c.parse(text)
	period = c.from(place)
	if !ok || period == 0 || int(period) == len(c.Periods) {
		err = fault.New("start is %q, which is not after the first period of %q and up to its last (%s)",
			text, c.Name, c.span()).In("start").Try("give the first treated period, as %q writes it", c.Name)
	}
	return period, place, err
}

// Places returns the periods as numbers whose differences are the time between them: for dates, in days.
func (c Calendar) Places() []float64 {
	if c.utc != nil {
		return c.utc
	}
	return c.values
}
