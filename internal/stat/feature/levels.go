package feature

import (
	"cmp"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// Counts returns how many of rows have each of a category's levels. Nil rows are every row, and gaps are not counted.
func Counts(c *table.Column, rows []int32) []int {
	counts, values := make([]int, len(c.Levels())), c.Values()
	count := func(code float64) {
		if !math.IsNaN(code) {
			counts[int(code)]++
		}
	}
	if rows == nil {
		for _, code := range values {
			count(code)
		}
	}
	for _, i := range rows {
		count(values[i])
	}
	return counts
}

// Commonest returns the levels whose count or weight is at least fewest, the commonest first.
// Tied levels keep their order.
func Commonest[T int | float64](counts []T, fewest T) []int32 {
	var levels []int32
	if fewest > 0 {
		levels = num.Where(len(counts), func(level int) bool { return counts[level] >= fewest })
	} else {
		levels = num.Every(len(counts))
	}
	slices.SortStableFunc(levels, func(a, b int32) int { return cmp.Compare(counts[b], counts[a]) })
	return levels
}
