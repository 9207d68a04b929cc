package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/store"
	"github.com/causal/causal/nuisance/internal/learn"
)

// transfers is how many inputs of one task move to or from the store at once.
const transfers = 4

// An upload records that an input is in the store, so that tasks share the work of putting it there.
type upload struct {
	mu       sync.Mutex
	attempts int // the number of the latest attempt that ensured it, from 1
}

// delegate puts a task's inputs in the store, and has a worker put its output there.
func (r *Runner) delegate(ctx context.Context, j job) (out learn.Output, err error) {
	if r.Cache == nil {
		return out, errors.New("workers need a cache that they share with the run")
	}
	// Something may be evicted or damaged on the way, so later attempts trust nothing that is there.
	for attempt := 1; attempt <= 3; attempt++ {
		if err = r.publish(ctx, j, attempt); err != nil {
			return out, cacheFailure(ctx, "cannot put a fit's inputs in the cache", err)
		}
		if err = r.Remote(ctx, j.key); err == nil {
			if out, err = r.load(ctx, j); err != nil && !errors.Is(err, store.ErrNotFound) {
				return out, cacheFailure(ctx, "cannot get a worker's fit from the cache", err)
			}
		} else if errors.Is(err, fault.ErrInput) {
			return r.fit(ctx, j.Task) // The same error again, but in the user's column names.
		}
		if !errors.Is(err, store.ErrNotFound) {
			return out, err
		}
	}
	return out, fmt.Errorf("the run and its workers do not find each other's entries in the cache: %w\n"+
		"hint: give them all the same --cache, with room for the study's columns", err)
}

// cacheFailure keeps only the text of err. If it passed for the data's fault,
// a check would be skipped where the run should fail.
func cacheFailure(ctx context.Context, what string, err error) error {
	return cmp.Or(ctx.Err(), errors.New(what+": "+err.Error()))
}

func (r *Runner) publish(ctx context.Context, j job, attempt int) error {
	var inputs []func(context.Context) error
	add := func(key string, encode func() []byte) {
		inputs = append(inputs, func(ctx context.Context) error { return r.ensure(ctx, key, encode, attempt) })
	}
	for _, c := range j.columns() {
		add(columnKey(c), func() []byte { return encodeColumn(c) })
	}
	var s sheet
	if err := s.decode(j.sheet); err != nil {
		return err
	}
	lists := map[string][]int32{s.Cluster: j.Cluster, s.Train: j.Train, s.Rows: j.Query.Rows}
	if j.Cross != nil {
		lists[s.Train], lists[s.Fold] = j.Cross.rows, j.Cross.Fold
	}
	for key, list := range lists {
		if key != "" {
			add(key, func() []byte { return encodeList(list) })
		}
	}
	inputs = append(inputs, func(ctx context.Context) error { return r.Cache.Put(ctx, sheetPrefix+j.key, j.sheet) })
	return num.Each(ctx, len(inputs), transfers, func(ctx context.Context, k int) error { return inputs[k](ctx) })
}

func (r *Runner) ensure(ctx context.Context, key string, encode func() []byte, attempt int) error {
	entry, _ := r.uploads.LoadOrStore(key, &upload{})
	u := entry.(*upload)
	u.mu.Lock()
	defer u.mu.Unlock()
	if attempt == 1 && u.attempts > 0 {
		return nil
	}
	// The second attempt rewrites an input once for all tasks, and the third every time.
	if attempt == 1 || attempt == 2 && u.attempts >= 2 {
		if has, err := r.Cache.Has(ctx, key); err != nil {
			return err
		} else if has {
			u.attempts = max(u.attempts, attempt)
			return nil
		}
	}
	if err := r.Cache.Put(ctx, key, encode()); err != nil {
		return err
	}
	u.attempts = max(u.attempts, attempt)
	return nil
}
