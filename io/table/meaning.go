package table

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/num"
)

// A Label is a code as a file stores it, with the name that the file gives it.
type Label struct {
	Code float64
	Text string
}

// Labeled returns the column with labels for its values, which the map's keys spell as [Column.Text] does.
// Labels are no part of its hash.
func (c *Column) Labeled(labels map[string]Label) *Column {
	labeled := c.Renamed(c.name)
	labeled.labels = labels
	return labeled
}

// Labels returns what [Column.Labeled] was given, which the caller must not change.
func (c *Column) Labels() map[string]Label { return c.labels }

// Spelled reports whether a column of numbers keeps their digits, as one from [Integers] does.
func (c *Column) Spelled() bool { return c.digits != nil }

// Zoned returns a Date column of times that have a zone, in days since 1970-01-01 by UTC and by the local clock.
// Its values are those of UTC, unless every time is a local midnight, and so stands for that day.
// A nil local says that the local clock is unknown, and UTC stands in for it.
func Zoned(name string, utc, local []float64) *Column {
	if local == nil {
		c := Dates(name, utc)
		c.utc, c.local, c.elsewhere = utc, utc, cell.MidnightsElsewhere(utc) > 0
		return c
	}
	values := local
	if slices.ContainsFunc(local, func(day float64) bool { return day > math.Floor(day) }) {
		values = utc
	}
	c := Dates(name, values)
	c.utc, c.local = utc, local
	return c
}

// AsLocalDays returns the days that a column's times stand for, if their zone is unknown and they may all be its
// midnights. Otherwise it returns nil.
func (c *Column) AsLocalDays() *Column {
	if c == nil || !c.elsewhere {
		return nil
	}
	return Zoned(c.name, c.utc, num.Map(len(c.utc), func(i int) float64 { return cell.DayBegunAt(c.utc[i]) }))
}

// Clocks returns a column's times by UTC and by the local clock, which the caller must not change.
// Without a zone, utc is nil and local is the column's values.
func (c *Column) Clocks() (utc, local []float64) {
	if c.utc == nil {
		return nil, c.values
	}
	return c.utc, c.local
}
