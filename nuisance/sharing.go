package nuisance

import (
	"slices"

	"github.com/causal/causal/nuisance/internal/task"
)

// A sharing is the work that the folds of a large regression have in common.
type sharing int

const (
	sharesSearch sharing = iota + 1 // the choice of terms, on rows that several folds learn from
	sharesPasses                    // the passes over the table
)

// The fewest rows that are worth each kind of sharing.
const (
	leastScoutRows = 12_000 // in the even folds, and in the odd
	leastPassRows  = 1 << 16
)

// cross returns what the folds' fits to train share, or nil if there are too few rows to gain by it.
func (f Folds) cross(train []int32, shares sharing) *task.Cross {
	if shares == 0 {
		return nil
	}
	sizes := make([]int, f.Count)
	for _, i := range train {
		sizes[f.Of[i]]++
	}
	var halves [2]int
	for fold, size := range sizes {
		halves[fold%2] += size
	}
	if shares == sharesSearch && min(halves[0], halves[1]) < leastScoutRows ||
		shares == sharesPasses && (len(train) < leastPassRows || slices.Contains(sizes, len(train))) {
		return nil
	}
	return task.NewCross(train, f.Of)
}
