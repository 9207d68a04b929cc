// Package levels adjusts for categories with very many levels, such as stores or
// postcodes. A learner shrinks the effect of a level with few rows, or pools it
// with others, and what it leaves is credited to the treatment. So [Separate]
// takes those levels away from the learners, and [Fit] gives each an effect of
// its own on what the learners leave.
package levels

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

const (
	// Many is the most levels that a category may have and be left to the learners.
	// Of one with more, they keep the levels that hold at least one row in Many.
	Many      = 64
	mostMeans = 16 // the most columns of means that one category adds
)

// A Factor is the rare levels of a category.
type Factor struct {
	Name  string
	Of    []int32 // each row's level from 0, or -1 for a level left to the learners
	Count int

	source *table.Column
	place  int                       // of the source, among the columns given to Separate
	made   map[*table.Column]float64 // the columns made for the learners, with what each gives a new level
}

// Separate returns the columns for the learners, and a factor for each category
// with many levels, other than those that are to stay. It reads no target.
//
// A category's rare levels become one. The learners also get each level's mean
// of the numbers that differ by level (Mundlak, 1978), without which they would
// take the levels' effects for those numbers' own.
func Separate(x []*table.Column, stays func(name string) bool) (columns []*table.Column, factors []Factor) {
	for place, c := range x {
		if len(c.Levels()) <= Many || stays(c.Name()) {
			columns = append(columns, c)
			continue
		}
		common, f := split(c)
		f.place = place
		if len(common.Levels()) > 1 {
			columns = append(columns, common)
		}
		factors = append(factors, f)
	}
	for _, f := range factors {
		columns = append(columns, f.means(x)...)
	}
	return columns, factors
}

// split parts a category, in which the gaps are one more level, into its common and its rare levels.
func split(c *table.Column) (common *table.Column, rare Factor) {
	gaps := len(c.Levels())
	of, size := make([]int32, c.Len()), make([]int, gaps+1)
	for i, code := range c.Values() {
		of[i] = int32(gaps)
		if !math.IsNaN(code) {
			of[i] = int32(code)
		}
		size[of[i]]++
	}
	codes := num.Filled(len(of), float64(gaps+1))
	for i, level := range of {
		if size[level]*Many >= len(of) {
			codes[i], of[i] = float64(level), -1
		}
	}
	names := num.Map(gaps+2, func(level int) string { return fmt.Sprint(level) })
	common = table.Categories(c.Name(), codes, names)
	made := map[*table.Column]float64{common: float64(slices.Index(common.Levels(), fmt.Sprint(gaps+1)))}
	return common, Factor{Name: c.Name(), Of: of, Count: gaps + 1, source: c, made: made}
}

// means returns, for the numbers of x that differ most plainly between levels and
// also vary within them, each row's level's mean. Common levels get the mean of all.
func (f Factor) means(x []*table.Column) []*table.Column {
	type candidate struct {
		column   *table.Column
		mean     float64
		sums     totals
		evidence float64
	}
	var found []candidate
	for _, c := range x {
		if c.Kind() == table.Category || !f.variesWithin(c.Values()) {
			continue
		}
		values := c.Values()
		present := num.Where(len(values), func(i int) bool { return !math.IsNaN(values[i]) })
		mean := num.Mean(num.Take(values, present), nil)
		sums := f.total(present, func(i int32) (score, curvature float64) { return values[i] - mean, 1 })
		if _, evidence := sums.prior(); evidence > plain {
			found = append(found, candidate{c, mean, sums, evidence})
		}
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(b.evidence, a.evidence) })
	return num.Map(min(len(found), mostMeans), func(k int) *table.Column {
		c := found[k]
		name := fmt.Sprintf("mean of %s by %s", c.column.Name(), f.Name)
		means := table.Numbers(name, num.Map(len(f.Of), func(i int) float64 {
			if level := f.Of[i]; level >= 0 && c.sums[level].curvature > 0 {
				return c.mean + c.sums[level].score/c.sums[level].curvature
			}
			return c.mean
		}))
		f.made[means] = c.mean
		return means
	})
}

func (f Factor) variesWithin(values []float64) bool {
	seen := num.Filled(f.Count, math.NaN())
	for i, level := range f.Of {
		if level < 0 || math.IsNaN(values[i]) {
			continue
		}
		if !math.IsNaN(seen[level]) && seen[level] != values[i] {
			return true
		}
		seen[level] = values[i]
	}
	return false
}
