package nuisance

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/io/store"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

// A scoredWorld is rows with gaps, categories, a date, arms and weights, and targets that use them all.
type scoredWorld struct {
	x              []*table.Column
	y, z, w        *table.Column // a skewed number, a 0/1 target and weights
	twoArms, three *table.Column
	store          *table.Column // with 300 levels
	folds          Folds
}

func newScoredWorld(n int) scoredWorld {
	r := rand.New(rand.NewPCG(21, uint64(n)))
	draw := func(f func(i int) float64) []float64 { return num.Map(n, f) }
	sometimes := func(values []float64) []float64 {
		return draw(func(i int) float64 { return values[i]/num.Indicator(r.IntN(10) > 0)*0 + values[i] })
	}
	category := func(name string, codes []float64, levels int) *table.Column {
		names := num.Map(levels, func(l int) string { return fmt.Sprint(name, l) })
		return table.Categories(name, slices.Clone(codes), names)
	}
	whole := func(below int) []float64 { return draw(func(int) float64 { return float64(r.IntN(below)) }) }
	normal := func(int) float64 { return r.NormFloat64() }
	a, b, count, flag, region, kind := draw(normal), draw(normal), whole(6), whole(2), whole(5), whole(2)
	two, three := whole(2), whole(3)
	store := draw(func(int) float64 { return math.Floor(300 * math.Pow(r.Float64(), 2)) })
	region[7], a[3] = 5, 40 // a level that one fold has not seen, and an outlier
	score := draw(func(i int) float64 {
		b[i] += math.Sin(store[i])
		return math.Tanh(a[i])*(1+two[i]) + b[i]*flag[i]/2 + num.Indicator(count[i] > 2)*math.Mod(region[i], 2) +
			kind[i]/2 + three[i]/3 + math.Sin(store[i])/2 - 1
	})
	z := draw(func(i int) float64 { return num.Indicator(r.Float64() < num.Sigmoid(score[i])) })
	return scoredWorld{
		x: []*table.Column{
			table.Numbers("a", a), table.Numbers("b", sometimes(b)), table.Numbers("count", count),
			table.Numbers("flag", flag), category("region", sometimes(region), 6), category("kind", kind, 2),
			table.Dates("day", draw(func(i int) float64 { return 20_000 + float64(i%50) })),
			table.Numbers("constant", num.Filled(n, 3)),
		},
		y:       table.Numbers("y", draw(func(i int) float64 { return math.Exp(score[i]/2) + r.NormFloat64()/5 })),
		z:       table.Numbers("z", z),
		w:       table.Numbers("w", whole(8)),
		twoArms: table.Numbers("arm", two), three: table.Numbers("arm", three),
		store: category("store", sometimes(store), 300),
		folds: NewFolds(2, make([]int32, n), nil, 5),
	}
}

// models returns a learner's regressions: between them, each target, with and without weights, arms and settings.
func (w scoredWorld) models(l spec.Learner) []Model {
	pooled, apart := l, l
	pooled.Pooled, apart.Pooled = new(true), new(false)
	settings := []map[string]float64{{"count": 1, "kind": 0}, {"b": 0.5}}
	stores := append(slices.Clone(w.x), w.store)
	return []Model{
		{Label: "plain", X: w.x, Y: w.y, Learner: l},
		{Label: "chances by store", X: stores, Y: w.z, W: w.w, Learner: l},
		{Label: "two arms pooled", X: stores, Y: w.y, Arm: w.twoArms, Arms: 2, Learner: pooled, Unshrunk: true},
		{
			Label: "three arms pooled", X: w.x, Y: w.z, W: w.w, Arm: w.three, Arms: 3,
			At: settings, Learner: pooled, Unshrunk: true,
		},
		{Label: "arms apart", X: w.x[:3], Y: w.y, W: w.w, Arm: w.twoArms, Arms: 2, At: settings[1:], Learner: apart},
		{Label: "no covariates", Y: w.y, Arm: w.twoArms, Arms: 2, Learner: pooled},
	}
}

// keptFit fits a model with its scorers, and holds them, as stored and read again, to its predictions.
func keptFit(t *testing.T, e *Engine, folds Folds, m Model, tolerance float64) (Prediction, *scorer.Model) {
	t.Helper()
	scorer.Ask(&m)
	fitted, err := e.Fit(t.Context(), folds, m)
	if err != nil || scorer.Of(fitted[0]) == nil {
		t.Fatalf("%s: no scorer: %v", m.Label, err)
	}
	data, err := json.Marshal(scorer.Of(fitted[0]))
	if err != nil {
		t.Fatal(err)
	}
	kept := &scorer.Model{}
	if err := errors.Join(json.Unmarshal(data, kept), kept.Check()); err != nil {
		t.Fatal(err)
	}
	rows, err := kept.Read(len(folds.Of), m.X)
	if err != nil {
		t.Fatal(err)
	}
	scores := kept.HeldOut(rows, folds.Of)
	if len(scores) != len(fitted[0].Values) {
		t.Fatalf("%s: %d vectors of scores for %d of predictions", m.Label, len(scores), len(fitted[0].Values))
	}
	for v, vector := range fitted[0].Values {
		for _, i := range folds.list(m.On) {
			if !(math.Abs(scores[v][i]-vector[i]) <= tolerance) {
				t.Fatalf("%s: vector %d scores row %d at %v, and predicted %v", m.Label, v, i, scores[v][i], vector[i])
			}
		}
	}
	return fitted[0], kept
}

// strangers returns rows with values, gaps and levels that no fit has seen.
func strangers(inputs []scorer.Input) []*table.Column {
	return num.Map(len(inputs), func(j int) *table.Column {
		if inputs[j].Kind == table.Category {
			return table.Texts(inputs[j].Name, []string{"new", "", inputs[j].Levels[0]})
		}
		return table.Numbers(inputs[j].Name, []float64{-1e9, math.NaN(), 1e9})
	})
}

func TestEachFoldsScorerGivesItsHeldOutPredictions(t *testing.T) {
	slow.Test(t)
	w := newScoredWorld(700)
	learners := []spec.Learner{
		{Kind: "boost", Rounds: 2, Leaves: 200, MinLeaf: 2}, {Kind: "tree", Leaves: 400, MinLeaf: 1},
	}
	for _, kind := range learnerKinds() {
		learners = append(learners, spec.Learner{Kind: kind.name})
	}
	plain, keeping := NewEngine(Options{}), NewEngine(Options{Cache: store.NewMemory(1 << 30)})
	for _, l := range learners {
		if l.Kind == "forest" {
			l.Rounds = 10
		}
		t.Run(l.Kind, func(t *testing.T) {
			for k, m := range w.models(l) {
				p, kept := keptFit(t, keeping, w.folds, m, 1e-11)
				rows, err := kept.Read(3, strangers(kept.Inputs))
				for _, v := range slices.Concat(kept.Mean(rows)...) {
					if err != nil || !num.Finite(v) || m.Y == w.z && (v < 0 || v > 1) {
						t.Errorf("%s: a stranger scores %v: %v", m.Label, v, err)
					}
				}
				if k != 2 {
					continue
				}
				unasked, err := plain.Fit(t.Context(), w.folds, m)
				if err != nil || scorer.Of(unasked[0]) != nil || !reflect.DeepEqual(unasked[0].Values, p.Values) {
					t.Errorf("%s: asking for a scorer changed the predictions, or one came unasked: %v", m.Label, err)
				}
			}
		})
	}
}

func TestAForestsScorerIsWholeWhereNoRowWasAskedAbout(t *testing.T) {
	w := newScoredWorld(3000)
	m := Model{X: w.x, Y: w.y, Learner: spec.Learner{Kind: "tree", MinLeaf: 3}}
	all, _ := keptFit(t, NewEngine(Options{}), w.folds, m, 1e-12)
	m.On = []int32{0}
	_, kept := keptFit(t, NewEngine(Options{}), w.folds, m, 1e-12)
	rows, _ := kept.Read(3000, w.x)
	for i, got := range kept.HeldOut(rows, w.folds.Of)[0] {
		if asked := w.folds.Of[i] == w.folds.Of[0]; asked == math.IsNaN(got) || asked && got != all.Values[0][i] {
			t.Fatalf("row %d scores %v, and was predicted as %v", i, got, all.Values[0][i])
		}
	}
	m.On, m.Learner = nil, spec.Learner{Kind: "forest", Rounds: 3, MinLeaf: 1} // far over 256 leaves
	keptFit(t, NewEngine(Options{}), w.folds, m, 1e-12)
}

func TestScorersFollowAbsorbedLevels(t *testing.T) {
	w := newScoredWorld(1500)
	for _, kind := range []string{"linear", "boost"} {
		for _, m := range w.models(spec.Learner{Kind: kind})[:5] {
			m.X, m.Absorb = append(slices.Clone(m.X[:min(len(m.X), len(w.x))]), w.store), []string{"store"}
			if m.Label == "plain" {
				m.Absorb = append(m.Absorb, "count")
			}
			tolerance := 1e-9
			if m.Y == w.z && m.Arm != nil {
				tolerance = 1e-4 // The fit bounds a row's log odds in its own arm, and the scorer in each.
			}
			keptFit(t, NewEngine(Options{}), w.folds, m, tolerance)
		}
	}
}

func TestScorersFollowAScreenOfWideData(t *testing.T) {
	const n, width = 3400, 160
	r := rand.New(rand.NewPCG(1, 2))
	x := num.Map(width, func(j int) *table.Column {
		return table.Numbers(fmt.Sprint("x", j), num.Map(n, func(int) float64 { return float64(r.IntN(2)) }))
	})
	y := table.Numbers("y", num.Map(n, func(i int) float64 { return 3*x[155].Values()[i] + r.NormFloat64() }))
	m := Model{X: x, Y: y, Learner: spec.Learner{Kind: "lasso_boost"}, At: []map[string]float64{nil, {"x155": 1}}}
	p, _ := keptFit(t, NewEngine(Options{}), Folds{Of: make([]int32, n), Count: 1}, m, 1e-12)
	if !strings.Contains(fmt.Sprint(p.Notes), "a lasso chose") {
		t.Errorf("the columns were not screened: %q", p.Notes)
	}
}

func TestScorersPassThroughTheCacheAndWorkers(t *testing.T) {
	w := newScoredWorld(300)
	m := w.models(spec.Learner{Kind: "auto"})[2]
	cache := store.NewMemory(1 << 30)
	_, local := keptFit(t, NewEngine(Options{}), w.folds, m, 1e-11)
	_, remote := keptFit(t, NewEngine(Options{Cache: cache, Remote: NewWorker(cache, 0).Do}), w.folds, m, 1e-11)
	again := NewEngine(Options{Cache: cache})
	_, cached := keptFit(t, again, w.folds, m, 1e-11)
	if run, _ := again.Fits(); run > 0 {
		t.Errorf("%d fits were not found in the cache", run)
	}
	want, _ := json.Marshal(local)
	for _, other := range []*scorer.Model{remote, cached} {
		if got, _ := json.Marshal(other); !bytes.Equal(got, want) {
			t.Error("a scorer changed on its way")
		}
	}
}

func BenchmarkScorers(b *testing.B) {
	const n = 50_000
	w := newScoredWorld(n)
	for _, kind := range []string{"linear", "lasso", "boost", "mlp", "auto"} {
		b.Run(kind, func(b *testing.B) {
			m := Model{X: w.x, Y: w.y, Arm: w.twoArms, Arms: 2, Learner: spec.Learner{Kind: kind}, Unshrunk: true}
			scorer.Ask(&m)
			fitted, err := NewEngine(Options{}).Fit(b.Context(), w.folds, m)
			if err != nil {
				b.Fatal(err)
			}
			kept := scorer.Of(fitted[0])
			rows, _ := kept.Read(n, w.x)
			for b.Loop() {
				kept.HeldOut(rows, w.folds.Of)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/row")
		})
	}
}
