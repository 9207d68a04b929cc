// Package task runs one fold of one regression: the unit of caching and scheduling.
package task

import (
	"context"

	"github.com/causal/causal/internal/num"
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
	Pooled  bool
	Query   learn.Query
	Learner spec.Learner
	Seed    num.Seed
}

// Data returns the regression as a learner sees it.
func (t Task) Data() learn.Data {
	return learn.Data{
		X: t.X, Y: t.Y.Values(), W: t.W.Values(), Cluster: t.Cluster, Train: t.Train,
		Binary: t.Y.Kind() == table.Binary, Pooled: t.Pooled,
	}
}

// A Runner runs tasks.
type Runner struct {
	// NewLearner builds the learner that a task names.
	NewLearner func(spec.Learner) (learn.Learner, error)
}

// Run waits for a thread and returns the task's output.
func (r *Runner) Run(ctx context.Context, t Task) (out learn.Output, err error) {
	learner, err := r.NewLearner(t.Learner)
	if err != nil {
		return out, err
	}
	err = num.Hold(ctx, func(ctx context.Context) error {
		out, err = learner.Predict(ctx, t.Data(), t.Query, t.Seed)
		return err
	})
	return out, err
}
