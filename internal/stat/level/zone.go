package level

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/io/table"
)

// UnclearZone refuses a column that has an [table.Column.AsLocalDays], where that would change the result.
func UnclearZone(c *table.Column) *fault.Error {
	row := max(0, slices.IndexFunc(c.Values(), func(t float64) bool { return t > math.Floor(t) }))
	return fault.New("the times of %q, such as %s UTC, may be the midnights of another zone, "+
		"and the result depends on which days they stand for", c.Name(), c.Text(row)).
		Try("name their zone, as in `read: {zone: Europe/Berlin}`, or else add `read: {zone: UTC}`")
}
