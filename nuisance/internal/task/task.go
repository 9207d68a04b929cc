// Package task runs one fold of one regression: the unit of caching and scheduling.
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
	Train   []int32
	Fold    []int32 // nil, or each row's fold, for a [learn.Scout]
	Parity  int     // of the folds that the scout searches
	Pooled  bool
	Query   learn.Query
	Learner spec.Learner
	Seed    num.Seed
}

// Data returns the regression as a learner sees it.
func (t Task) Data() learn.Data {
	return learn.Data{
		X: t.X, Y: t.Y.Values(), W: t.W.Values(), Cluster: t.Cluster, Train: t.Train,
		Binary: t.Y.Kind() == table.Binary, Pooled: t.Pooled, Scout: t.scout(),
	}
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
