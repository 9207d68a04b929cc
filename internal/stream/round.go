package stream

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/store"
)

// Prefix starts the key of every task.
const Prefix = "part/"

// remoteWidth is how many parts a run hands out at once.
const remoteWidth = 256

// What a run warns of, once each.
const (
	cacheFails = iota
	workersFail
)

// A round is a job under way.
type round struct {
	*job
	stage   string
	key     string
	sheet   []byte // the job, encoded
	scratch spill

	mu          sync.Mutex
	started     time.Time
	done, found int // rows, of which some were found in the cache
}

func (r *round) taskKey(part int) string { return fmt.Sprintf("%s/%d", r.key, part) }

func blobKey(task, kind string, block int) string { return fmt.Sprintf("%s/%s/%d", task, kind, block) }

func keyOf(sheet []byte) string { return fmt.Sprintf("%s%x", Prefix, sha256.Sum256(sheet)) }

// each does a round's tasks, and merges their outcomes in order.
func (t *Table) each(ctx context.Context, r *round, merge func(part int, out *outcome) error) (err error) {
	if r.sheet, err = json.Marshal(r.job); err != nil {
		return err
	}
	r.key, r.started = keyOf(r.sheet), time.Now()
	t.options.Stage(r.stage)
	width := t.options.Parts
	if t.options.Remote != nil {
		width = remoteWidth
		if err := t.options.Cache.Put(ctx, r.key, r.sheet); err != nil {
			return fmt.Errorf("cannot put the workers' job in the cache: %s", err.Error())
		}
	}
	err = inOrder(ctx, len(r.Parts), width, func(ctx context.Context, part int) (*outcome, error) {
		return t.outcomeOf(ctx, r, part)
	}, merge)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return cmp.Or(t.parts.Verify(ctx), err) // A change also explains a file that seemed damaged.
}

// inOrder runs do for each k below n, at most width at a time, and then merge for each in turn.
// The error is that of the first k to fail, whatever the width.
func inOrder[T any](
	ctx context.Context, n, width int, do func(context.Context, int) (T, error), merge func(int, T) error,
) error {
	merged := num.Map(n+1, func(int) chan struct{} { return make(chan struct{}) })
	close(merged[0])
	return num.Each(ctx, n, width, func(ctx context.Context, k int) error {
		value, err := do(ctx, k)
		select {
		case <-merged[k]:
		case <-ctx.Done():
			return ctx.Err()
		}
		if err == nil {
			err = merge(k, value)
		}
		if err == nil {
			close(merged[k+1])
		}
		return err
	})
}

// outcomeOf gets a task's outcome from the cache, from a worker, or by doing it.
func (t *Table) outcomeOf(ctx context.Context, r *round, part int) (*outcome, error) {
	if out := t.lookUp(ctx, r, part); out != nil {
		t.advance(r, out.Rows, out.Rows)
		return out, nil
	}
	if t.options.Remote != nil && !t.troubled[workersFail].Load() {
		err := t.options.Remote(ctx, r.taskKey(part))
		if out := t.fetch(ctx, r, part); err == nil && out != nil {
			t.advance(r, out.Rows, 0)
			return out, nil
		}
		switch {
		case errors.Is(err, fault.ErrInput): // Doing it here gives the same error, with its place and hint.
		case err == nil, errors.Is(err, store.ErrNotFound):
			t.warnOnce(workersFail, errors.New("the workers do not find the data as this run does, or its job in "+
				"the cache, so the run streams the rows itself; their logs say which"))
		default:
			return nil, err
		}
	}
	out, err := t.do(ctx, r, part, t.cached(r), func(rows int) { t.advance(r, rows, 0) })
	if err == nil && r.Once == "" {
		var data []byte
		if data, err = encode(out); err == nil {
			t.save(ctx, r.taskKey(part), data)
		}
	}
	return out, err
}

// cached reports whether a round's blobs are few enough for the cache, in which more would push out every fit.
func (t *Table) cached(r *round) bool {
	const mostRows = 20_000_000
	return t.Census.Rows <= mostRows && !r.clustered()
}

func (t *Table) do(ctx context.Context, r *round, part int, cached bool, read func(int)) (*outcome, error) {
	if err := t.here.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer t.here.Release(1)
	return task{r.job, t.parts, part, func(kind string, block int, data []byte) error {
		key := blobKey(r.taskKey(part), kind, block)
		if cached && t.save(ctx, key, data) {
			return nil
		}
		return t.spillOf(r, kind).put(key, data)
	}, read}.do(ctx)
}

func (t *Table) spillOf(r *round, kind string) *spill {
	if kind == rowsBlob {
		return &t.rows
	}
	return &r.scratch
}

// blob returns what a task left of one block. If the cache has lost it, the task is done again.
func (t *Table) blob(ctx context.Context, r *round, part int, kind string, block int) ([]byte, error) {
	key, held := blobKey(r.taskKey(part), kind, block), t.spillOf(r, kind)
	if !held.has(key) && t.options.Cache != nil {
		if data, err := t.options.Cache.Get(ctx, key); err == nil {
			return data, nil
		}
	}
	if !held.has(key) {
		_, err, _ := t.again.Do(r.taskKey(part), func() (any, error) {
			return t.do(ctx, r, part, false, func(int) {})
		})
		if err != nil {
			return nil, err
		}
	}
	return held.get(key)
}

func (t *Table) lookUp(ctx context.Context, r *round, part int) *outcome {
	if r.Once != "" || t.options.Cache == nil {
		return nil
	}
	return t.fetch(ctx, r, part)
}

func (t *Table) fetch(ctx context.Context, r *round, part int) *outcome {
	data, err := t.options.Cache.Get(ctx, r.taskKey(part))
	if err != nil {
		return nil
	}
	out, err := decode[outcome](data)
	if err != nil {
		return nil
	}
	return out
}

// save reports whether the cache took a value.
func (t *Table) save(ctx context.Context, key string, data []byte) bool {
	if t.options.Cache == nil || t.troubled[cacheFails].Load() {
		return false
	}
	err := t.options.Cache.Put(ctx, key, data)
	if err != nil && ctx.Err() == nil {
		t.warnOnce(cacheFails, fmt.Errorf("the cache cannot be written, so this run could not be resumed: %w", err))
	}
	return err == nil
}

// advance tells of more rows done. Those that were found took no time, and say nothing of the time left.
func (t *Table) advance(r *round, rows, found int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.done, r.found = r.done+rows, r.found+found
	total, left := t.base.Guessed, time.Duration(0)
	if r.Round != surveying {
		total = t.Identity.RowsRead
	}
	total = max(total, r.done)
	if r.done > r.found {
		left = time.Duration(float64(time.Since(r.started)) * float64(total-r.done) / float64(r.done-r.found))
	}
	if t.options.Progress != nil {
		t.options.Progress(r.done, total, left)
	}
}
