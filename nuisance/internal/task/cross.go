package task

import (
	"fmt"
	"slices"
	"sync"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn"
)

// A Cross is the rows of a large regression before any fold is held out. A task either fits all its folds,
// or holds one out and shares a [learn.Scout] with the others. Run alone, it works out the same bits.
type Cross struct {
	learn.Cross
	rows []int32
	keys func() (rows, fold string)
}

// EveryFold is the Held of a task that holds out each fold in turn.
const EveryFold = -1

// NewCross is given each row's fold.
func NewCross(rows, fold []int32) *Cross {
	keys := sync.OnceValues(func() (string, string) { return listKey(rows), listKey(fold) })
	return &Cross{learn.Cross{Fold: fold, Folds: int(slices.Max(fold)) + 1}, rows, keys}
}

// Fits returns how many fits the task makes.
func (t Task) Fits() int {
	if t.Held == EveryFold {
		return t.Cross.Folds
	}
	return 1
}

// share gives d the task's training rows and its scout, keyed by all that a search reads.
// The scout is the even folds if an odd one is held out, and otherwise the odd, so two searches serve all the folds.
func (t Task) share(d *learn.Data) {
	c := t.Cross
	d.Train, d.Cross = c.rows, c.Cross
	if d.Cross.Every = t.Held == EveryFold; d.Cross.Every {
		return
	}
	d.Train = c.Without(c.rows, t.Held)
	parity := 1 - t.Held%2
	rows, fold := c.keys()
	key := fmt.Sprint(t.Learner.Kind, t.Pooled, len(t.X), parity, rows, fold, listKey(t.Cluster))
	for _, column := range t.columns() {
		key += columnKey(column)
	}
	d.Scout = learn.Scout{
		Rows: num.Sift(slices.Clone(d.Train), func(i int32) bool { return int(c.Fold[i]%2) == parity }),
		Key:  digest([]byte(key)), Fits: (c.Folds + parity) / 2,
	}
}
