package nuisance

import (
	"context"

	"github.com/causal/causal/io/store"
	"github.com/causal/causal/nuisance/internal/task"
)

// ErrOtherBuild is a [Worker]'s refusal of a fit from another executable or
// family of processor, whose predictions might differ from its own.
var ErrOtherBuild = task.ErrOtherBuild

// A Worker runs the fits that an Engine hands out through [Options.Remote].
// It is safe for concurrent use.
type Worker struct{ worker task.Worker }

// NewWorker returns a Worker on the cache that it shares with engines.
// Memory is as in [Options].
func NewWorker(cache store.Store, memory int64) *Worker {
	return &Worker{task.Worker{Runner: &task.Runner{NewLearner: newLearner, Cache: cache, Memory: memory}}}
}

// Do reads the fit of that key from the cache, runs it, and puts its predictions
// there. If the cache lacks an input, the error is [store.ErrNotFound].
func (w *Worker) Do(ctx context.Context, key string) error { return w.worker.Do(ctx, key) }
