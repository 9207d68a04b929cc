package task

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/store"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/pipeline/spec"
)

// A Runner gets each task's output the cheapest way it can: from an identical
// task of the same run, from the cache, from a worker, or by fitting. Set its
// fields before its first use.
type Runner struct {
	// NewLearner builds the learner that a task names.
	NewLearner func(spec.Learner) (learn.Learner, error)
	// Cache may be nil, unless Remote is set.
	Cache store.Store
	// Remote, if not nil, has a [Worker] do the task of that key.
	Remote func(ctx context.Context, key string) error
	// Memory bounds the scratch bytes of the fits under way; zero is no bound.
	Memory int64
	// Warn, if not nil, is told when the cache fails.
	Warn func(error)

	run, cached            atomic.Int64
	unreadable, unwritable atomic.Bool
	uploads                sync.Map // from an input's key to its *upload

	mu      sync.Mutex
	flights map[string]*flight // the tasks under way, and those whose output is kept
	seen    map[string]bool
	kept    map[shelf]int64 // bytes
	scratch *semaphore.Weighted
}

// A flight is one attempt at a task, which identical tasks wait for.
type flight struct {
	done chan struct{}
	out  learn.Output
	err  error
}

// Counts returns how many fits were run, and how many distinct ones an earlier
// run had left in the cache.
func (r *Runner) Counts() (run, cached int) { return int(r.run.Load()), int(r.cached.Load()) }

// Run returns the task's output, which the caller must not change.
func (r *Runner) Run(ctx context.Context, t Task) (learn.Output, error) {
	sheet, err := describe(ctx, t)
	if err != nil {
		return learn.Output{}, err
	}
	key := digest(sheet)
	for {
		f, leads, repeat := r.join(key)
		if leads {
			return r.lead(ctx, f, job{t, key, sheet, repeat})
		}
		select {
		case <-ctx.Done():
			return learn.Output{}, ctx.Err()
		case <-f.done:
		}
		if f.err == nil { // A failure may be the leader's own, such as its cancellation.
			return f.out, nil
		}
	}
}

// A job is a task with its key.
type job struct {
	Task
	key    string
	sheet  []byte
	repeat bool // this run has had its output before
}

func (r *Runner) join(key string) (f *flight, leads, repeat bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.flights == nil {
		r.flights, r.seen, r.kept = map[string]*flight{}, map[string]bool{}, map[shelf]int64{}
	}
	if f = r.flights[key]; f != nil {
		return f, false, true
	}
	f = &flight{done: make(chan struct{}), err: errors.New("the fit was abandoned")}
	r.flights[key] = f
	return f, true, r.seen[key]
}

// A shelf has room for the outputs of one kind of learner on one kind of target:
// a propensity and two arms' outcomes, for every row. It fills first come, first
// served, since it is the main fits that placebos and refits ask for again.
type shelf struct {
	learner string
	target  table.Kind
}

// keep reports whether there is room for a task's output, and takes it.
func (r *Runner) keep(t Task, out learn.Output) bool {
	const vectors, slack = 3, 1 << 20
	const most = 8 << 20 // On a very large table, memory is dearer than fitting again.
	s, size := shelf{t.Learner.Kind, t.Y.Kind()}, sizeOf(out)
	if r.kept[s]+size > min(most, slack+vectors*8*int64(t.Y.Len())) {
		return false
	}
	r.kept[s] += size
	return true
}

// lead gets the output for all who wait on f, and keeps it if the cache did not.
func (r *Runner) lead(ctx context.Context, f *flight, j job) (learn.Output, error) {
	stored := false
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.seen[j.key] = j.repeat || f.err == nil
		if f.err != nil || stored || !r.keep(j.Task, f.out) {
			delete(r.flights, j.key)
		}
		close(f.done)
	}()
	f.out, stored, f.err = r.produce(ctx, j)
	return f.out, f.err
}

func (r *Runner) produce(ctx context.Context, j job) (out learn.Output, stored bool, err error) {
	if out, ok := r.lookUp(ctx, j); ok {
		if !j.repeat {
			r.cached.Add(int64(j.Fits()))
		}
		return out, true, nil
	}
	if r.Remote != nil {
		out, err = r.delegate(ctx, j)
		stored = true
	} else if out, err = r.fit(ctx, j.Task); err == nil {
		stored = !j.callers() && r.save(ctx, j.key, out)
	}
	if err == nil {
		r.run.Add(int64(j.Fits()))
	}
	return out, stored, err
}

// fit waits for memory and a thread. A fit that needs more than all the memory runs alone.
func (r *Runner) fit(ctx context.Context, t Task) (out learn.Output, err error) {
	learner, err := r.NewLearner(t.Learner)
	if err != nil {
		return out, err
	}
	if r.Memory > 0 {
		r.mu.Lock()
		if r.scratch == nil {
			r.scratch = semaphore.NewWeighted(r.Memory)
		}
		r.mu.Unlock()
		need := min(r.Memory, learner.Bytes(t.rows(), len(t.X)))
		if err := r.scratch.Acquire(ctx, need); err != nil {
			return out, err
		}
		defer r.scratch.Release(need)
	}
	err = num.Hold(ctx, func(ctx context.Context) error {
		if out, err = learner.Predict(ctx, t.Data(), t.Query, t.Seed); err != nil {
			return err
		}
		return ctx.Err() // A fit that was cut short must never be cached.
	})
	return out, err
}

func (r *Runner) load(ctx context.Context, j job) (learn.Output, error) {
	data, err := r.Cache.Get(ctx, outputPrefix+j.key)
	if err != nil {
		return learn.Output{}, err
	}
	out, err := decodeOutput(data, j.Task)
	if err != nil {
		return out, store.ErrNotFound
	}
	return out, nil
}

func (r *Runner) lookUp(ctx context.Context, j job) (learn.Output, bool) {
	if r.Cache == nil || r.unreadable.Load() || j.callers() {
		return learn.Output{}, false
	}
	out, err := r.load(ctx, j)
	if !errors.Is(err, store.ErrNotFound) {
		r.giveUp(ctx, &r.unreadable, "the cache cannot be read, so the run goes on without it", err)
	}
	return out, err == nil
}

func (r *Runner) save(ctx context.Context, key string, out learn.Output) bool {
	if r.Cache == nil || r.unreadable.Load() || r.unwritable.Load() {
		return false
	}
	err := r.Cache.Put(ctx, outputPrefix+key, encodeOutput(out))
	r.giveUp(ctx, &r.unwritable, "the cache cannot be written, so this run's fits will not be saved", err)
	return err == nil
}

// giveUp warns once of a failure, and marks the cache so that the run does not wait for it again.
func (r *Runner) giveUp(ctx context.Context, mark *atomic.Bool, consequence string, err error) {
	if err != nil && ctx.Err() == nil && !mark.Swap(true) && r.Warn != nil {
		r.Warn(fmt.Errorf("%s: %w", consequence, err))
	}
}
