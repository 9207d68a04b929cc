package bin

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/scorer"
)

// Trees writes trees over some features as a formula over the columns of X. It is not safe for concurrent use.
type Trees struct {
	features []Feature
	places   map[int]int // of the features in use, among columns
	columns  []scorer.Column
}

// NewTrees returns a writer of trees over the features.
func NewTrees(features []Feature) *Trees { return &Trees{features: features, places: map[int]int{}} }

// Split returns the split that moves the rows of a leaf that are in some bins of a feature.
// A gap or a level that no bin stands for stays, so those bins should be the lighter side.
func (t *Trees) Split(leaf, feature int, moves func(bin uint8) bool) scorer.Split {
	f := t.features[feature]
	if _, used := t.places[feature]; !used {
		t.places[feature] = len(t.columns)
		t.columns = append(t.columns, scorer.Column{From: f.Source, Steps: []scorer.Step{f.step()}})
	}
	shift, bins := f.shift(), f.Count+f.shift()
	if f.ofLevel != nil {
		bins = min(f.Count+1, Max+1)
	}
	return scorer.NewSplit(leaf, t.places[feature], bins, func(b int) bool {
		return b >= shift && b-shift < f.Count && moves(uint8(b-shift))
	})
}

// Formula returns the sum of trees whose splits came from [Trees.Split].
func (t *Trees) Formula(trees []scorer.Tree) *scorer.Formula {
	return &scorer.Formula{Columns: t.columns, Trees: trees}
}

// shift is what a scorer adds to a bin, since its bin 0 is always the gaps'.
func (c *Column) shift() int { return 1 - int(c.first()) }

// step returns what finds a value's bin in a scorer.
func (c *Column) step() scorer.Step {
	if c.ofLevel == nil {
		return scorer.Bin(num.Map(c.Count-int(c.first())-1, func(b int) float64 { return unrank(c.cuts[b]) }))
	}
	bins := num.Map(len(c.ofLevel), func(l int) float64 { return float64(int(c.ofLevel[l]) + c.shift()) })
	switch {
	case c.cuts != nil: // Levels ranked by their mean target: one without rows is at the overall mean.
		below, _ := slices.BinarySearch(c.cuts[:], rank(0))
		return scorer.Lookup(bins, float64(1+below), float64(1+below))
	case c.Gaps:
		return scorer.Lookup(bins, float64(min(c.Count, Max)), 0)
	}
	return scorer.Lookup(bins, 0, 0)
}

// unrank is the inverse of rank.
func unrank(r uint64) float64 { return math.Float64frombits(r ^ (uint64(int64(^r)>>63) | 1<<63)) }
