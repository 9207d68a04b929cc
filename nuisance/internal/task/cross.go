package task

import (
	"fmt"
	"slices"
	"sync"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn"
)

// A Cross is the rows of a large regression before any fold is held out. Its tasks share work through it,
// and one that runs alone has in it all that it needs to work out the same bits.
type Cross struct {
	rows, fold []int32
	folds      int
	scouts     bool
	keys       func() (rows, fold string)
}

// NewCross is given each row's fold, and whether the learner wants a [learn.Scout].
func NewCross(rows, fold []int32, scouts bool) *Cross {
	keys := sync.OnceValues(func() (string, string) { return listKey(rows), listKey(fold) })
	return &Cross{rows: rows, fold: fold, folds: int(slices.Max(fold)) + 1, scouts: scouts, keys: keys}
}

// share gives d the task's training rows and what it shares, keyed by all that the shared work reads.
// Its scout is the even folds if an odd one is held out, and otherwise the odd, so two searches serve all the folds.
func (t Task) share(d *learn.Data) {
	c := t.Cross
	rows, fold := c.keys()
	key := fmt.Sprint(t.Learner.Kind, t.Pooled, len(t.X), rows, fold, listKey(t.Cluster))
	for _, column := range t.columns() {
		key += columnKey(column)
	}
	d.Cross = learn.Cross{Rows: c.rows, Fold: c.fold, Folds: c.folds, Held: t.Held, Key: digest([]byte(key))}
	d.Train = num.Sift(slices.Clone(c.rows), func(i int32) bool { return int(c.fold[i]) != t.Held })
	if parity := 1 - t.Held%2; c.scouts {
		d.Scout.Rows = num.Sift(slices.Clone(d.Train), func(i int32) bool { return int(c.fold[i]%2) == parity })
		d.Scout.Key, d.Scout.Fits = fmt.Sprint(d.Cross.Key, parity), (c.folds+parity)/2
	}
}
