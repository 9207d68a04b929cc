// Package panel lays long data out for difference in differences: periods,
// cohorts and the two-by-two comparisons among them. It also holds the
// mathematics that is particular to them: the estimators for repeated
// cross-sections, and the sensitivity to a break from parallel trends.
package panel

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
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
	values []float64 // each period's place on the line that parse maps to
}

// newCalendar orders the values of c, which has no gaps.
func newCalendar(c *table.Column) (Calendar, error) {
	of, first := c.Groups()
	cal := Calendar{Name: c.Name(), Of: of, Step: 1, kind: c.Kind(), values: num.Take(c.Values(), first)}
	cal.Periods = num.Map(len(first), func(p int) result.Value {
		if cal.numeric() {
			return result.Num(cal.values[p])
		}
		return result.Text(c.Text(int(first[p])))
	})
	if len(first) < 2 {
		return cal, fault.New("time %q has only the period %s in the rows used", cal.Name, cal.span()).In("time").
			Try("difference in differences needs a period before treatment and one after")
	}
	if cal.kind == table.Category {
		return cal, cal.orderTexts()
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

var (
	digit   = regexp.MustCompile(`\d`)
	ordered = regexp.MustCompile(`^\D*(0000(\D+00?0?)*|00?0?)\D*$`) // one number, or a year first
)

// shape returns text with every digit as 0.
func shape(text string) string { return digit.ReplaceAllString(text, "0") }

// orderTexts accepts only texts whose order in time is beyond doubt.
func (c *Calendar) orderTexts() error {
	first := c.Periods[0].Text
	pair := strings.ToLower(first + " " + c.Periods[1].Text)
	if len(c.Periods) == 2 && (pair == "post pre" || pair == "after before") {
		slices.Reverse(c.Periods)
		c.Of = num.Take([]int32{1, 0}, c.Of)
		return nil
	}
	unlikeFirst := func(p result.Value) bool { return shape(p.Text) != shape(first) }
	if ordered.MatchString(shape(first)) && !slices.ContainsFunc(c.Periods, unlikeFirst) {
		return nil
	}
	return fault.New("time %q is text whose order is not plain, such as %q and %q", c.Name, first, c.Periods[1].Text).
		In("time").
		Try("give periods as numbers, as dates, or as text of one width with the year first, like 2024-Q1")
}

func (c Calendar) span() string {
	switch len(c.Periods) {
	case 0:
		return "(none)"
	case 1:
		return c.Periods[0].String()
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
	if c.numeric() {
		v, err := strconv.ParseFloat(text, 64)
		return v, err == nil && !math.IsNaN(v)
	}
	if c.kind == table.Date {
		for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339, "2006-01-02T15:04:05", "2006-01"} {
			if t, err := time.Parse(layout, text); err == nil {
				return float64(t.UnixMilli()) / (24 * 60 * 60 * 1000), true
			}
		}
		return 0, false
	}
	if p := slices.Index(c.Periods, result.Text(text)); p >= 0 {
		return float64(p), true
	}
	byText := func(p result.Value, text string) int { return strings.Compare(p.Text, text) }
	p, _ := slices.BinarySearchFunc(c.Periods, text, byText)
	return float64(p) - 0.5, digit.MatchString(text) && shape(text) == shape(c.Periods[0].Text)
}

// from returns the first period at or after a place on the line, or the number of periods if there is none.
func (c Calendar) from(place float64) int32 {
	p, _ := slices.BinarySearch(c.values, place)
	return int32(p)
}
