// Package task runs one fold of one regression, or all folds of a large linear one: the unit of caching and scheduling.
package task

import (
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/pipeline/spec"
)

// A Task is everything that one fit's output depends on.
type Task struct {
	X       []*table.Column
	Y, W    *table.Column // W may be nil
	Cluster []int32
	Train   []int32 // nil if there is a Cross
	Cross   *Cross
	Held    int // the fold of the Cross that is held out, or EveryFold
	Pooled  bool
	Query   learn.Query
	Learner spec.Learner
	Seed    num.Seed
}

// Data returns the regression as a learner sees it.
func (t Task) Data() learn.Data {
	d := learn.Data{
		X: t.X, Y: t.Y.Values(), W: t.W.Values(), Cluster: t.Cluster, Train: t.Train,
		Binary: t.Y.Kind() == table.Binary, Pooled: t.Pooled,
	}
	if t.Cross != nil {
		t.share(&d)
	}
	return d
}

// rows bounds the rows that are trained on or predicted.
func (t Task) rows() int {
	train := t.Train
	if t.Cross != nil {
		train = t.Cross.rows
	}
	return min(t.Y.Len(), len(train)+len(t.Query.Rows))
}

// callers reports whether the calling program supplies the learner.
// No key covers that program's code, so such a fit is never cached.
func (t Task) callers() bool { return t.Learner.Model != "" }

// columns returns X, Y and, if there is one, W.
func (t Task) columns() []*table.Column {
	all := append(slices.Clip(t.X), t.Y)
	if t.W != nil {
		all = append(all, t.W)
	}
	return all
}
