package discontinuity

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/level"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// distancesFrom returns each row's running value less the cutoff, which for dates is in days.
func distancesFrom(sp spec.Spec, c *table.Column) (distances, error) {
	values, cutoff, err := onOneScale(sp, c)
	if err != nil {
		return nil, err
	}
	x := num.Map(len(values), func(i int) float64 { return values[i] - cutoff })
	if days := c.AsLocalDays(); days != nil {
		other, _ := distancesFrom(sp, days) // The cutoff has just been read.
		if !slices.EqualFunc(x, other, func(a, b float64) bool { return (a < 0) == (b < 0) }) {
			return nil, level.UnclearZone(c).In("running")
		}
	}
	return x, nil
}

// onOneScale reads the cutoff, and returns the running values that it is compared with.
// Times go by UTC if both have a zone, and otherwise by their local clocks.
func onOneScale(sp spec.Spec, c *table.Column) (values []float64, cutoff float64, err error) {
	name, text := sp.Running, sp.Cutoff
	switch c.Kind() {
	case table.Category:
		hint := "list what means missing in `na_values`, or name another column"
		if c.Labels() != nil {
			hint = fmt.Sprintf("if its codes are the score, add `read: {types: {%q: number}}`", name)
		}
		return nil, 0, fault.New("running: %q must hold numbers or dates, but holds the texts %s",
			name, fault.List(c.Levels())).In("running").Try("%s", hint)
	case table.Date:
		when, ok := cell.ParseTime(text, sp.Read.Dates)
		if !ok {
			when, ok = cell.ParseCertainTime(text)
		}
		if !ok {
			return nil, 0, fault.New("cutoff: %q is not plainly a date, and %q holds dates", text, name).In("cutoff").
				Try("write it as in %s", c.Text(0))
		}
		utc, local := c.Clocks()
		if when.Zoned && utc != nil {
			return utc, when.UTC, nil
		}
		return local, when.Local, nil
	}
	cutoff, err = strconv.ParseFloat(text, 64)
	if err == nil && num.Finite(cutoff) {
		return c.Values(), cutoff, nil
	}
	if c.Labels() != nil {
		levels := level.Of(c)
		if k, _ := levels.Find(text); k >= 0 {
			return c.Values(), levels.Value(k), nil
		}
	}
	return nil, 0, fault.New("cutoff: %q is not a number, and %q holds numbers", text, name).In("cutoff").
		Try("write it plainly, with a point for decimals")
}
