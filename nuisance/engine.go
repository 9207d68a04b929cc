package nuisance

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/causal/causal/internal/num"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/task"
)

// Options set up an Engine. None of them changes a prediction.
type Options struct {
	// Progress, if not nil, is told whenever a fit is asked for or ends. It may be called concurrently.
	Progress func(done, asked int)
	// DryRun counts the fits, and answers each with the mean of its training rows.
	DryRun bool
}

// An Engine fits models. It is safe for concurrent use.
type Engine struct {
	options     Options
	runner      *task.Runner
	asked, done atomic.Int64
}

// NewEngine returns an Engine.
func NewEngine(options Options) *Engine {
	return &Engine{options: options, runner: &task.Runner{NewLearner: newLearner}}
}

// Fits returns how many fits were run, and how many were found in the cache.
func (e *Engine) Fits() (run, cached int) { return int(e.done.Load()), 0 }

// Fit cross-fits the models concurrently, and answers in their order.
func (e *Engine) Fit(ctx context.Context, folds Folds, models ...Model) ([]Prediction, error) {
	predictions := make([]Prediction, len(models))
	err := num.Each(ctx, len(models), e.breadth(ctx), func(ctx context.Context, k int) (err error) {
		if predictions[k], err = e.fit(ctx, folds, models[k]); err != nil {
			return fmt.Errorf("%s: %w", models[k].Label, err)
		}
		return nil
	})
	return predictions, err
}

// breadth is how many models, or tasks of one model, to have under way at once:
// enough to keep every thread busy, and no more, since each holds row lists.
func (e *Engine) breadth(ctx context.Context) int { return num.Threads(ctx) }

func (e *Engine) fit(ctx context.Context, folds Folds, m Model) (Prediction, error) {
	if err := m.validate(folds); err != nil {
		return Prediction{}, err
	}
	kind, err := kindOf(m.Learner)
	if err != nil {
		return Prediction{}, err
	}
	if kind.ensemble != nil {
		return kind.ensemble(ctx, e, folds, m)
	}
	return e.crossfit(ctx, folds, m, kind)
}

func (e *Engine) run(ctx context.Context, t task.Task) (learn.Output, error) {
	defer e.count(1, 0)
	if e.options.DryRun {
		mean := num.Mean(num.Take(t.Y.Values(), t.Train), num.Take(t.W.Values(), t.Train))
		return learn.Output{Values: num.Map(len(t.Query.At), func(int) []float64 { return num.Filled(len(t.Query.Rows), mean) })}, nil
	}
	return e.runner.Run(ctx, t)
}

func (e *Engine) count(done, asked int) {
	d, a := e.done.Add(int64(done)), e.asked.Add(int64(asked))
	if e.options.Progress != nil {
		e.options.Progress(int(d), int(a))
	}
}
