package absorb

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// A Factor numbers each row's level from 0.
type Factor struct {
	Of     []int32
	Levels int
}

// FactorOf returns a column's values as levels. Its gaps are one more.
func FactorOf(c *table.Column) Factor {
	if c.Kind() == table.Category {
		gap := len(c.Levels())
		return Factor{num.Map(c.Len(), func(i int) int32 {
			if code := c.Values()[i]; !math.IsNaN(code) {
				return int32(code)
			}
			return int32(gap)
		}), gap + min(c.Missing(), 1)}
	}
	of, first := c.Groups()
	for i := range of {
		if of[i] < 0 {
			of[i] = int32(len(first))
		}
	}
	return Factor{of, len(first) + min(c.Missing(), 1)}
}

// Totals sums a value over each level's rows.
func (f Factor) Totals(value func(i int) float64) []float64 {
	totals := make([]float64, f.Levels)
	for i, level := range f.Of {
		totals[level] += value(i)
	}
	return totals
}

// Confined reports, for each level, whether all its rows share one value of outer.
func (f Factor) Confined(outer []int32) []bool {
	confined, seen := slices.Repeat([]bool{true}, f.Levels), slices.Repeat([]int{-1}, f.Levels)
	for i, level := range f.Of {
		if seen[level] < 0 {
			seen[level] = i
		} else if outer[seen[level]] != outer[i] {
			confined[level] = false
		}
	}
	return confined
}

// NestedIn reports whether every level is confined to one value of outer.
func (f Factor) NestedIn(outer []int32) bool {
	const unseen = math.MinInt32
	home := slices.Repeat([]int32{unseen}, f.Levels)
	for i, level := range f.Of {
		if home[level] == unseen {
			home[level] = outer[i]
		} else if home[level] != outer[i] {
			return false
		}
	}
	return true
}

// Crossed returns the factor with a level for each pair of f's and g's that occurs.
func (f Factor) Crossed(g Factor) Factor {
	next := make([]int32, f.Levels+1)
	for _, level := range f.Of {
		next[level+1]++
	}
	for level := range f.Levels {
		next[level+1] += next[level]
	}
	sorted := make([]int32, len(f.Of))
	for i, level := range f.Of {
		sorted[next[level]] = int32(i)
		next[level]++
	}
	pairs := Factor{Of: make([]int32, len(f.Of))}
	latest := slices.Repeat([]int32{-1}, g.Levels) // the last row seen in each of g's levels
	for _, i := range sorted {
		if j := latest[g.Of[i]]; j >= 0 && f.Of[j] == f.Of[i] {
			pairs.Of[i] = pairs.Of[j]
		} else {
			pairs.Of[i] = int32(pairs.Levels)
			pairs.Levels++
		}
		latest[g.Of[i]] = i
	}
	return pairs
}

// Numbered returns the factor of rows whose levels are already numbered from 0.
func Numbered(of []int32) Factor { return Factor{of, int(slices.Max(of)) + 1} }

// Take returns the factor of some rows, or of all if those are nil. It keeps the levels' numbers.
func (f Factor) Take(rows []int32) Factor { return Factor{num.Take(f.Of, rows), f.Levels} }

// Seen counts the levels that have a row.
func (f Factor) Seen() (levels int) {
	seen := make([]bool, f.Levels)
	for _, level := range f.Of {
		seen[level] = true
	}
	for _, has := range seen {
		if has {
			levels++
		}
	}
	return levels
}

// WithoutSingletons returns the rows left once each that is alone in a level has gone, and each that
// this leaves alone, and so on. It returns nil if that is all. Such rows are fitted exactly, and tell nothing.
func WithoutSingletons(factors ...Factor) []int32 {
	// Once a level has one row left, the exclusive or of its rows is that row.
	type tally struct{ size, rows int32 }
	tallies := make([][]tally, len(factors))
	var alone []int32
	for k, f := range factors {
		own := make([]tally, f.Levels)
		for i, level := range f.Of {
			own[level].size++
			own[level].rows ^= int32(i)
		}
		for _, t := range own {
			if t.size == 1 {
				alone = append(alone, t.rows)
			}
		}
		tallies[k] = own
	}
	if alone == nil {
		return nil
	}
	gone := make([]bool, len(factors[0].Of))
	for next := 0; next < len(alone); next++ {
		i := alone[next]
		if gone[i] {
			continue
		}
		gone[i] = true
		for k, f := range factors {
			t := &tallies[k][f.Of[i]]
			t.size, t.rows = t.size-1, t.rows^i
			if t.size == 1 {
				alone = append(alone, t.rows)
			}
		}
	}
	return num.Where(len(gone), func(i int) bool { return !gone[i] })
}

// Fixes reports whether x is the same throughout each level.
func (f Factor) Fixes(x []float64) bool {
	first, seen := make([]float64, f.Levels), make([]bool, f.Levels)
	for i, level := range f.Of {
		if !seen[level] {
			first[level], seen[level] = x[i], true
		}
		if x[i] != first[level] {
			return false
		}
	}
	return true
}
