package task

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/causal/causal/internal/base/build"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/store"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/pipeline/spec"
)

// An echo is a learner whose note spells out all that it was given.
type echo struct {
	options spec.Learner
	during  func(context.Context, learn.Data) error
}

func (echo) Bytes(_, _ int) int64 { return 60 }

func (e echo) Predict(ctx context.Context, d learn.Data, q learn.Query, seed num.Seed) (learn.Output, error) {
	text := fmt.Sprint(e.options.Kind, e.options.Rate, d.Y, d.W, d.Cluster, d.Cluster == nil, d.Train, d.Cross, d.Scout,
		d.Binary, d.Pooled, q, seed)
	for _, c := range d.X {
		text += fmt.Sprint(c.Kind(), c.Values(), c.Levels())
	}
	out := learn.Output{Notes: []learn.Note{{Column: -1, Text: text}}}
	out.Values = num.Map(len(q.At), func(k int) []float64 { return num.Filled(len(q.Rows), float64(k)+0.1) })
	if e.during != nil {
		return out, e.during(ctx, d)
	}
	return out, nil
}

func newRunner(cache store.Store, during func(context.Context, learn.Data) error) *Runner {
	return &Runner{
		Cache:      cache,
		NewLearner: func(l spec.Learner) (learn.Learner, error) { return echo{l, during}, nil },
	}
}

func numbers(values ...float64) *table.Column { return table.Numbers("n", values) }

func sample() Task {
	return Task{
		X:     []*table.Column{numbers(1, math.NaN(), 3), table.Texts("t", []string{"b", "", "a"})},
		Y:     numbers(0, 1, 1),
		Train: []int32{0, 1}, Query: learn.Query{Rows: []int32{2}, At: [][]learn.Setting{nil}},
		Learner: spec.Learner{Kind: "boost"},
	}
}

// variants returns the sample, and a task for each way of differing from it.
func variants() []Task {
	changes := []func(*Task){
		func(*Task) {},
		func(t *Task) { t.X = nil },
		func(t *Task) { t.X[0], t.X[1] = t.X[1], t.X[0] },
		func(t *Task) { t.X[0] = numbers(1, 2, 3) },
		func(t *Task) { t.X[0] = table.Dates("d", t.X[0].Values()) },
		func(t *Task) { t.X[1] = table.Texts("t", []string{"c", "", "a"}) },
		func(t *Task) { t.Y = numbers(0, 1, 2) },
		func(t *Task) { t.W = numbers(1, 2, 1) },
		func(t *Task) { t.Cluster = []int32{1, 0, 1} },
		func(t *Task) { t.Train = []int32{1} },
		func(t *Task) { t.Train, t.Cross = nil, NewCross(t.Train, []int32{0, 1, 2}) },
		func(t *Task) { t.Train, t.Cross = nil, NewCross(t.Train, []int32{1, 0, 2}) },
		func(t *Task) { t.Train, t.Cross = nil, NewCross([]int32{0, 1, 2}, []int32{1, 0, 2}) },
		func(t *Task) { t.Train, t.Cross, t.Held = nil, NewCross(t.Train, []int32{1, 0, 2}), 1 },
		func(t *Task) { t.Train, t.Query.Rows = []int32{0}, []int32{1, 2} },
		func(t *Task) { t.Pooled = true },
		func(t *Task) { t.Query.At = [][]learn.Setting{{{Column: 0, Value: 1}}} },
		func(t *Task) { t.Query.At = [][]learn.Setting{{{Column: 1, Value: 1}}} },
		func(t *Task) { t.Query.At = [][]learn.Setting{{{Column: 0, Value: math.NaN()}}, nil} },
		func(t *Task) { t.Learner.Rate = 0.1 },
		func(t *Task) { t.Seed = math.MaxUint64 },
	}
	return num.Map(len(changes), func(k int) Task {
		t := sample()
		changes[k](&t)
		return t
	})
}

// runAll checks that r answers each variant, twice over, as the learner itself does.
func runAll(t *testing.T, r *Runner, wantRun, wantCached int) {
	t.Helper()
	tasks := append(variants(), variants()...)
	err := num.Each(t.Context(), len(tasks), len(tasks), func(ctx context.Context, k int) error {
		want, _ := echo{options: tasks[k].Learner}.Predict(ctx, tasks[k].Data(), tasks[k].Query, tasks[k].Seed)
		got, err := r.Run(ctx, tasks[k])
		if err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("variant %d gave\n%v, want\n%v", k, got, want)
		}
		return err
	})
	if run, cached := r.Counts(); err != nil || run != wantRun || cached != wantCached {
		t.Errorf("%d run and %d cached (%v), want %d and %d", run, cached, err, wantRun, wantCached)
	}
}

func TestEachDistinctTaskRunsOnceAndThenComesFromTheCache(t *testing.T) {
	n, cache := len(variants()), store.NewMemory(0)
	runAll(t, newRunner(nil, nil), n, 0)
	runAll(t, newRunner(cache, nil), n, 0)
	runAll(t, newRunner(cache, nil), 0, n)
}

func TestTheVariantsCoverEveryFieldOfATask(t *testing.T) {
	for field := range reflect.TypeFor[Task]().Fields() {
		seen := map[string]bool{}
		for _, variant := range variants() {
			seen[fmt.Sprint(reflect.ValueOf(variant).FieldByIndex(field.Index))] = true
		}
		if len(seen) < 2 {
			t.Errorf("no variant changes %s, so nothing shows that it is part of the key", field.Name)
		}
	}
}

func delegating(cache, workers store.Store, during func(context.Context, learn.Data) error) *Runner {
	r := newRunner(cache, during)
	r.Remote = (&Worker{Runner: newRunner(workers, during)}).Do
	return r
}

func TestAWorkerGivesTheSameAnswers(t *testing.T) {
	cache := store.NewMemory(0)
	runAll(t, delegating(cache, cache, nil), len(variants()), 0)
	runAll(t, newRunner(cache, nil), 0, len(variants()))
}

func TestDamagedInputsAreSentAgain(t *testing.T) {
	cache := store.NewMemory(0)
	for _, key := range []string{columnKey(sample().Y), listKey(sample().Train)} {
		_ = cache.Put(t.Context(), key, []byte("junk"))
	}
	runAll(t, delegating(cache, cache, nil), len(variants()), 0)
}

func TestAWorkerOnAnotherCacheIsNamedAsTheProblem(t *testing.T) {
	_, err := delegating(store.NewMemory(0), store.NewMemory(0), nil).Run(t.Context(), sample())
	if err == nil || !strings.Contains(err.Error(), "same --cache") {
		t.Errorf("error: %v", err)
	}
}

func TestAWorkersInputErrorComesInTheUsersNames(t *testing.T) {
	cache := store.NewMemory(0)
	refuse := func(_ context.Context, d learn.Data) error { return fault.New("column %q", d.X[1].Name()) }
	_, err := delegating(cache, cache, refuse).Run(t.Context(), sample())
	if !errors.Is(err, fault.ErrInput) || err.Error() != `column "t"` {
		t.Errorf("error: %v", err)
	}
}

func TestAWorkerRefusesAnotherBuild(t *testing.T) {
	cache := store.NewMemory(0)
	ours, _ := describe(t.Context(), sample())
	theirs := []byte(strings.Replace(string(ours), build.Identity(), "other", 1))
	_ = cache.Put(t.Context(), sheetPrefix+digest(theirs), theirs)
	if err := (&Worker{Runner: newRunner(cache, nil)}).Do(t.Context(), digest(theirs)); !errors.Is(err, ErrOtherBuild) {
		t.Errorf("error: %v", err)
	}
}

type broken struct {
	store.Store
	get error
}

func (b broken) Get(context.Context, string) ([]byte, error) { return nil, b.get }
func (broken) Put(context.Context, string, []byte) error     { return errors.New("disk full") }

func TestAFailingCacheWarnsOnceAndTheRunGoesOn(t *testing.T) {
	for _, get := range []error{store.ErrNotFound, errors.New("no route")} {
		var warnings atomic.Int64
		r := newRunner(broken{get: get}, nil)
		r.Warn = func(error) { warnings.Add(1) }
		runAll(t, r, len(variants()), 0)
		if warnings.Load() != 1 {
			t.Errorf("%d warnings", warnings.Load())
		}
	}
}

func TestACancelledFitIsNeitherCachedNorShared(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r := newRunner(store.NewMemory(0), func(context.Context, learn.Data) error { cancel(); return nil })
	if _, err := r.Run(ctx, sample()); !errors.Is(err, context.Canceled) {
		t.Fatalf("error: %v", err)
	}
	runAll(t, r, len(variants()), 0)
}

func TestFitsWaitForMemory(t *testing.T) {
	for memory, want := range map[int64]int64{10: 1, 119: 1, 120: 2} { // Each needs 60.
		var active atomic.Int64
		r := newRunner(nil, func(context.Context, learn.Data) error {
			defer active.Add(-1)
			if active.Add(1) > want {
				t.Errorf("over %d fits at once in %d bytes", want, memory)
			}
			time.Sleep(time.Millisecond)
			return nil
		})
		r.Memory = memory
		tasks := variants()
		_ = num.Each(num.WithThreads(t.Context(), 8), len(tasks), 8, func(ctx context.Context, k int) error {
			_, err := r.Run(ctx, tasks[k])
			return err
		})
	}
}

func TestListsSurviveEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := rapid.SliceOfN(rapid.Int32(), 1, 50).Draw(t, "list")
		if got, err := decodeList(encodeList(list)); err != nil || !reflect.DeepEqual(got, list) {
			t.Fatalf("decoded %v, %v", got, err)
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add(encodeColumn(sample().X[1]))
	f.Add(encodeList([]int32{3, 1}))
	f.Add(encodeOutput(learn.Output{Values: [][]float64{{1}}, Notes: []learn.Note{{Column: 1, Text: "a"}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = decodeColumn(data)
		_, _ = decodeList(data)
		if out, err := decodeOutput(data, sample()); err == nil && len(out.Values[0]) != 1 {
			t.Errorf("an output of the wrong shape was accepted: %v", out)
		}
	})
}
