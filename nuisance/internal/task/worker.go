package task

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"weak"

	"github.com/causal/causal/internal/base/build"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/store"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
)

// ErrOtherBuild says that a task comes from a program that might compute other bits.
var ErrOtherBuild = errors.New("the worker refuses the fits of another build")

// recentTasks is how many tasks' columns a Worker keeps in memory. The tasks of
// a study share most of theirs, which are then fetched and binned once.
const recentTasks = 16

// A Worker does the tasks that a [Runner] hands out.
type Worker struct {
	// Runner gives the learners, the shared store and the bound on memory.
	Runner *Runner

	mu      sync.Mutex
	columns map[string]weak.Pointer[table.Column]
	recent  [][]*table.Column
}

func (s *sheet) decode(data []byte) error { return json.Unmarshal(data, s) }

// Do makes the output of the task of that key exist in the store. If an input
// is missing or damaged, the error is [store.ErrNotFound].
func (w *Worker) Do(ctx context.Context, key string) error {
	cache := w.Runner.Cache
	data, err := cache.Get(ctx, sheetPrefix+key)
	if err != nil {
		return err
	}
	if digest(data) != key {
		return store.ErrNotFound
	}
	var s sheet
	if err := s.decode(data); err != nil || s.Build != build.Identity() {
		return fmt.Errorf("%w: it is %s, and the run is %s", ErrOtherBuild, build.Identity(), s.Build)
	}
	t, err := w.rebuild(ctx, s)
	if errors.Is(err, errDamaged) {
		return store.ErrNotFound
	} else if err != nil {
		return err
	}
	// A worker that died may have got as far as putting the output.
	if _, err := w.Runner.load(ctx, job{Task: t, key: key}); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	out, err := w.Runner.fit(ctx, t)
	if err != nil {
		return err
	}
	return cache.Put(ctx, outputPrefix+key, encodeOutput(out))
}

func (w *Worker) rebuild(ctx context.Context, s sheet) (Task, error) {
	t := Task{Pooled: s.Pooled, Held: s.Held, Learner: s.Learner, Seed: s.Seed, Query: learn.Query{Keep: s.Keep}}
	t.Query.At = mapSettings(s.At, func(s setting) learn.Setting {
		return learn.Setting{Column: s.Column, Value: math.Float64frombits(s.Bits)}
	})
	columns, err := w.fetchColumns(ctx, append(slices.Clone(s.X), s.Y, s.W))
	if err != nil {
		return t, err
	}
	n := len(s.X)
	t.X, t.Y, t.W = columns[:n:n], columns[n], columns[n+1]
	keys := []string{s.Cluster, s.Train, s.Rows, s.Fold}
	var fold []int32
	lists := []*[]int32{&t.Cluster, &t.Train, &t.Query.Rows, &fold}
	err = num.Each(ctx, len(keys), transfers, func(ctx context.Context, k int) (err error) {
		*lists[k], err = fetch(ctx, w.Runner.Cache, keys[k], decodeList)
		return err
	})
	if err == nil && fold != nil {
		t.Train, t.Cross = nil, NewCross(t.Train, fold)
	}
	return t, err
}

func (w *Worker) fetchColumns(ctx context.Context, keys []string) ([]*table.Column, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	columns := num.Map(len(keys), func(k int) *table.Column { return w.columns[keys[k]].Value() })
	err := num.Each(ctx, len(keys), transfers, func(ctx context.Context, k int) (err error) {
		if columns[k] == nil {
			columns[k], err = fetch(ctx, w.Runner.Cache, keys[k], decodeColumn)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	alive := map[string]weak.Pointer[table.Column]{}
	for key, pointer := range w.columns {
		if pointer.Value() != nil {
			alive[key] = pointer
		}
	}
	for k, c := range columns {
		alive[keys[k]] = weak.Make(c)
	}
	w.columns = alive
	w.recent = append(slices.Delete(w.recent, 0, max(0, len(w.recent)+1-recentTasks)), columns)
	return columns, nil
}

// fetch decodes the value of key. The empty key stands for nil.
func fetch[T any](
	ctx context.Context, from store.Store, key string, decode func([]byte) (T, error),
) (value T, err error) {
	if key == "" {
		return value, nil
	}
	data, err := from.Get(ctx, key)
	if err != nil {
		return value, err
	}
	return decode(data)
}
