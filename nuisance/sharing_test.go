package nuisance

import (
	"context"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/store"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/linear"
	"github.com/causal/causal/pipeline/spec"
)

// Each fold's fit alone is the independent answer. It is held to QR and to its score equations in package linear.
func TestLinearFoldsFittedTogetherAreTheFoldsFittedAlone(t *testing.T) {
	const n, count = leastPassRows + 77, 3
	uneven := Folds{Of: num.Map(n, func(i int) int32 { return int32(min(i%5, 2)) }), Count: count}
	awkward := func(m *Model) {
		// One level is only in the first fold, and one column repeats another.
		rare := num.Map(n, func(i int) float64 { return num.Indicator(i%50 == 0) * 2 })
		for i := 1; i < n; i += 7 {
			rare[i] = 1
		}
		m.X = append(m.X, table.Categories("rare", rare, []string{"a", "b", "c"}), m.X[0].Renamed("copy"))
		m.W = table.Numbers("w", num.Map(n, func(i int) float64 { return float64(1 + i%4) }))
	}
	for _, binary := range []bool{false, true} {
		m := newSurface(n, binary).Model
		m.Arm, m.Arms = nil, 0
		awkward(&m)
		got := fitKind(t, 2, uneven, m, "linear")
		alone, _ := linear.New(spec.Learner{})
		for fold, rows := range uneven.deal(nil) {
			d := learn.Data{X: m.X, Y: m.Y.Values(), W: m.W.Values(), Binary: binary}
			d.Train = uneven.outside(num.Every(n), fold)
			want, err := alone.Predict(t.Context(), d, learn.Query{Rows: rows, At: [][]learn.Setting{nil}}, 0)
			if err != nil {
				t.Fatal(err)
			}
			if !near.All(num.Take(got.Values[0], rows), want.Values[0], 1e-5) {
				t.Errorf("binary %v, fold %d: the predictions are not those of the fit alone", binary, fold)
			}
		}
		const note = `"copy" is collinear with other columns and was left out.`
		if len(got.Notes) != 1 || !strings.HasSuffix(got.Notes[0], note) {
			t.Errorf("binary %v: the notes are %q", binary, got.Notes)
		}

		if !reflect.DeepEqual(fitKind(t, 1, uneven, m, "linear").Values, got.Values) {
			t.Errorf("binary %v: one thread gives other bits than two", binary)
		}
	}
}

func TestFoldsFittedTogetherCountAsFitsAndComeBackFromAWorker(t *testing.T) {
	const n, count = leastPassRows, 4
	m, folds := newSurface(n, false).Model, alternating(n, count)
	want := fitKind(t, 1, folds, m, "linear")
	m.Learner.Kind, m.Learner.Pooled = "linear", new(true)
	cache, tasks := store.NewMemory(1<<30), 0
	worker := NewWorker(cache, 0)
	engine := NewEngine(Options{Cache: cache, Remote: func(ctx context.Context, key string) error {
		tasks++
		return worker.Do(ctx, key)
	}})
	got, err := engine.Fit(t.Context(), folds, m)
	if err != nil {
		t.Fatal(err)
	}
	if run, _ := engine.Fits(); run != count || tasks != 1 || !reflect.DeepEqual(got[0].Values, want.Values) {
		t.Errorf("%d fits in %d tasks, or other predictions than in the process", run, tasks)
	}
}

func TestAFoldsOutcomesDoNotMoveItsSharedLinearFit(t *testing.T) {
	const n = leastPassRows
	m, folds := newSurface(n, true).Model, alternating(n, 4)
	first := folds.deal(nil)[0]
	spoiled := m
	spoiled.Y = table.Numbers("y", num.Map(n, func(i int) float64 {
		return math.Abs(m.Y.Values()[i] - num.Indicator(i%4 == 0))
	}))
	clean, dirty := fitKind(t, 1, folds, m, "linear"), fitKind(t, 1, folds, spoiled, "linear")
	near.CheckAll(t, "the predictions", num.Take(dirty.Values[1], first), num.Take(clean.Values[1], first), 1e-5)
}
