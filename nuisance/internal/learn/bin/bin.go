// Package bin gives the tree learners their view of a column: one byte a row.
package bin

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/stat/feature"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
)

// Max is the most bins that a column's values can have. Gaps take one more.
const Max = 255

// A Column holds the bin of each row. Bins depend on the column alone, never
// on a target, so every fold and model can share them.
type Column struct {
	Codes     []uint8 // by the table's row
	Count     int     // every code is below it
	Gaps      bool    // bin 0 holds the missing values
	Unordered bool    // the bins are levels of a category

	cuts    *[256]uint64 // for numbers: the rank of each bin's upper end
	ofLevel []uint8      // for categories
}

// Bin returns the bin of a value.
func (c *Column) Bin(value float64) uint8 {
	switch {
	case math.IsNaN(value):
		return 0
	case c.ofLevel != nil:
		return c.ofLevel[int(value)]
	}
	below, _ := slices.BinarySearch(c.cuts[:], rank(value))
	return c.first() + uint8(below)
}

// first returns the lowest bin of the values that are present.
func (c *Column) first() uint8 {
	if c.Gaps {
		return 1
	}
	return 0
}

var views learn.Views[int, *Column]

// Of returns the column in at most the given number of bins. A category keeps
// up to [Max] levels whatever that number is, since levels have no neighbours to merge with.
func Of(c *table.Column, bins int) *Column {
	if c.Kind() == table.Category || c.Kind() == table.Binary {
		bins = Max
	}
	return views.Of(c, bins, func() *Column {
		if c.Kind() == table.Category {
			return ofLevels(c)
		}
		return ofNumbers(c.Values(), c.Missing() > 0, bins)
	})
}

func ofNumbers(values []float64, gaps bool, bins int) *Column {
	c := &Column{Codes: make([]uint8, len(values)), Gaps: gaps, cuts: new([256]uint64)}
	cuts := chooseCuts(values, bins)
	c.Count = int(c.first()) + len(cuts) + 1
	for b := range c.cuts {
		c.cuts[b] = math.MaxUint64
		if b < len(cuts) {
			c.cuts[b] = rank(cuts[b])
		}
	}
	c.assign(c.Codes, values)
	return c
}

// ofLevels gives the commonest levels a bin each, and the others the last bin together.
func ofLevels(source *table.Column) *Column {
	levels := len(source.Levels())
	c := &Column{Codes: make([]uint8, source.Len()), Gaps: source.Missing() > 0, ofLevel: make([]uint8, levels)}
	c.Count = int(c.first()) + min(levels, Max)
	c.Unordered = c.Count > 2
	for position, l := range feature.Commonest(feature.Counts(source, nil), 0) {
		c.ofLevel[l] = c.first() + uint8(min(position, Max-1))
	}
	for i, v := range source.Values() {
		c.Codes[i] = c.Bin(v)
	}
	return c
}
