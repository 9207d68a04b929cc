package nuisance

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/store"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/task"
	"github.com/causal/causal/pipeline/spec"
)

// Options set up an Engine. None of them but DryRun changes a prediction.
type Options struct {
	// Progress, if not nil, is told whenever a fit is asked for or ends. It may be called concurrently.
	Progress func(done, asked int)
	// DryRun counts the fits, and answers each with the mean of its training rows.
	DryRun bool
	// Cache, if not nil, keeps fits from one run to the next. With or without
	// it, identical fits of one Engine are run once.
	Cache store.Store
	// Remote, if not nil, runs fits elsewhere: it passes the key to [Worker.Do]
	// of a worker that shares the Cache. Its error must match, through errors.Is,
	// what the worker's does.
	Remote func(ctx context.Context, key string) error
	// Memory bounds the scratch bytes of the fits under way. Zero is no bound.
	Memory int64
	// Warn, if not nil, is told when the Cache fails and fitting goes on without it.
	Warn func(error)
}

// An Engine fits models. It is safe for concurrent use.
type Engine struct {
	options     Options
	runner      *task.Runner
	asked, done atomic.Int64
}

// NewEngine returns an Engine.
func NewEngine(options Options) *Engine {
	runner := &task.Runner{
		NewLearner: newLearner,
		Cache:      options.Cache,
		Remote:     options.Remote,
		Memory:     options.Memory,
		Warn:       options.Warn,
	}
	if options.DryRun {
		runner = &task.Runner{NewLearner: func(spec.Learner) (learn.Learner, error) { return dryLearner{}, nil }}
	}
	return &Engine{options: options, runner: runner}
}

// Fits returns how many fits were run, and how many were found in the cache.
// A fit that is asked for again and reused counts once.
func (e *Engine) Fits() (run, cached int) { return e.runner.Counts() }

// Fit cross-fits the models concurrently, and answers in their order.
func (e *Engine) Fit(ctx context.Context, folds Folds, models ...Model) ([]Prediction, error) {
	if e.options.Remote != nil && e.options.Cache == nil {
		return nil, fault.New("remote fits need a Cache, through which data reaches the workers")
	}
	predictions := make([]Prediction, len(models))
	// A model without arms has the largest fits. Started first, they need their
	// memory before the others' predictions hold any, and leave no thread idle at the end.
	order := num.Map(len(models), func(k int) int { return k })
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(models[a].Arms, models[b].Arms) })
	err := num.Each(ctx, len(models), e.breadth(ctx), func(ctx context.Context, turn int) (err error) {
		k := order[turn]
		if predictions[k], err = e.fit(ctx, folds, models[k]); err != nil {
			return fmt.Errorf("%s: %w", models[k].Label, err)
		}
		predictions[k].reply = predictions[k].scorers.reply(models[k].X)
		return nil
	})
	return predictions, err
}

// breadth is how many models, or tasks of one model, to have under way at once:
// enough to keep every thread or worker busy, and no more, since each holds row lists.
func (e *Engine) breadth(ctx context.Context) int {
	if e.options.Remote != nil {
		return max(num.Threads(ctx), remoteBreadth)
	}
	return num.Threads(ctx)
}

const remoteBreadth = 32

func (e *Engine) fit(ctx context.Context, folds Folds, m Model) (Prediction, error) {
	if err := m.validate(folds); err != nil {
		return Prediction{}, err
	}
	kind, err := kindOf(m.Learner)
	if err != nil {
		return Prediction{}, err
	}
	if m.absorbs() {
		return e.fitAbsorbed(ctx, folds, m, kind)
	}
	if kind.ensemble != nil {
		return kind.ensemble(ctx, e, folds, m)
	}
	return e.crossfit(ctx, folds, m, kind)
}

func (e *Engine) run(ctx context.Context, t task.Task) (learn.Output, error) {
	defer e.count(t.Fits(), 0)
	return e.runner.Run(ctx, t)
}

func (e *Engine) count(done, asked int) {
	d, a := e.done.Add(int64(done)), e.asked.Add(int64(asked))
	if e.options.Progress != nil {
		e.options.Progress(int(d), int(a))
	}
}

// A dryLearner predicts the mean of the training rows.
type dryLearner struct{}

func (dryLearner) Bytes(_, _ int) int64 { return 0 }

func (dryLearner) Predict(_ context.Context, d learn.Data, q learn.Query, _ num.Seed) (learn.Output, error) {
	mean := num.Mean(num.Take(d.Y, d.Train), num.Take(d.W, d.Train))
	return learn.Output{Values: num.Map(len(q.At), func(int) []float64 { return num.Filled(len(q.Rows), mean) })}, nil
}
