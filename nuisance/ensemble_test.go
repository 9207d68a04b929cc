package nuisance

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/spec"
)

var flexibleKinds = []string{"lasso", "mlp", "rules", "lasso_boost", "auto"}

// A surface is a sample with a step, a product, a category and gaps.
type surface struct {
	Model
	truth [2][]float64
}

func newSurface(n int, binary bool) surface {
	r := num.Seed(n).Rand()
	normal := func(int) float64 { return r.NormFloat64() }
	above := func(x, cut float64) float64 { return max(0, math.Copysign(1, x-cut)) }
	u, v, level := num.Map(n, normal), num.Map(n, normal), num.Map(n, func(int) float64 { return float64(r.IntN(3)) })
	gappy := num.Map(n, func(i int) float64 { return []float64{math.NaN(), r.NormFloat64(), r.NormFloat64()}[i%3] })
	a := num.Map(n, func(i int) float64 { return float64(i / 2 % 2) })
	var s surface
	for arm := range s.truth {
		s.truth[arm] = num.Map(n, func(i int) float64 {
			mean := 1.5*u[i] + above(v[i], 0.5) + 0.5*u[i]*v[i] + []float64{0, 1, -1}[int(level[i])] +
				[]float64{1, 0, 0}[i%3] + float64(arm) - 1
			if binary {
				return num.Sigmoid(mean)
			}
			return mean
		})
	}
	y := num.Map(n, func(i int) float64 {
		if binary {
			return above(s.truth[int(a[i])][i], r.Float64())
		}
		return s.truth[int(a[i])][i] + 0.5*r.NormFloat64()
	})
	s.Model = Model{
		X: []*table.Column{
			table.Numbers("u", u),
			table.Numbers("v", v),
			table.Categories("level", level, []string{"a", "b", "c"}),
			table.Numbers("gappy", gappy),
		},
		Y: table.Numbers("y", y), Arm: table.Numbers("a", a), Arms: 2,
	}
	return s
}

// missed returns the share of the truth's variance that p leaves.
func (s surface) missed(p Prediction) float64 {
	return num.MeanOf(s.Y.Len(), nil, func(i int) float64 {
		control, treated := p.Values[0][i]-s.truth[0][i], p.Values[1][i]-s.truth[1][i]
		return control*control + treated*treated
	}) / 2 / num.Variance(s.truth[0], nil)
}

func alternating(n, count int) Folds {
	return Folds{Of: num.Map(n, func(i int) int32 { return int32(i % count) }), Count: count}
}

func fitKind(t *testing.T, threads int, folds Folds, m Model, kind string) Prediction {
	t.Helper()
	m.Learner.Kind, m.Learner.Pooled = kind, new(true)
	p, err := NewEngine(Options{}).Fit(num.WithThreads(t.Context(), threads), folds, m)
	if err != nil {
		t.Fatalf("%s: %v", kind, err)
	}
	return p[0]
}

func TestFlexibleLearnersFindASurfaceAtAnyThreadCount(t *testing.T) {
	// The best linear fit leaves 9% of the continuous surface.
	limits := map[string][2]float64{
		"lasso":       {0.12, 0.12},
		"mlp":         {0.04, 0.15},
		"rules":       {0.01, 0.1},
		"lasso_boost": {0.02, 0.1},
		"auto":        {0.01, 0.08},
	}
	for k, binary := range []bool{false, true} {
		s, folds := newSurface(1500, binary), alternating(1500, 2)
		for _, kind := range flexibleKinds {
			p := fitKind(t, 1, folds, s.Model, kind)
			if missed := s.missed(p); !near.AtMost(missed, limits[kind][k]) {
				t.Errorf("%s, binary %v, leaves %.3f of the variance, over %v", kind, binary, missed, limits[kind][k])
			}
			if kind == "auto" && !reflect.DeepEqual(p, fitKind(t, 3, folds, s.Model, kind)) {
				t.Errorf("binary %v: three threads change the answer", binary)
			}
		}
	}
}

func TestFlexibleLearnersFollowTheWeightsOnAnyScale(t *testing.T) {
	// Rows of weight 9 have y = x and rows of weight 1 have y = -x, so the mean is 0.8x.
	const n = 1200
	x := num.Map(n, func(i int) float64 { return float64(i/4%5) - 2 })
	heavy := func(i int) float64 { return float64(i / 2 % 2) }
	m := Model{
		X: []*table.Column{table.Numbers("x", x)},
		Y: table.Numbers("y", num.Map(n, func(i int) float64 { return x[i] * (2*heavy(i) - 1) })),
	}
	for _, kind := range flexibleKinds {
		var answers [2][]float64
		for k, scale := range []float64{1, 1.0 / (1 << 40)} {
			m.W = table.Numbers("w", num.Map(n, func(i int) float64 { return scale * (1 + 8*heavy(i)) }))
			answers[k] = fitKind(t, 1, alternating(n, 2), m, kind).Values[0]
		}
		slope := num.Dot(answers[0], x) / num.Dot(x, x)
		if !near.Equal(slope, 0.8, 0.08) || !reflect.DeepEqual(answers[0], answers[1]) {
			t.Errorf("%s has the slope %v, want 0.8 at both scales", kind, slope)
		}
	}
}

func TestARowsOutcomeNeverReachesItsOwnFold(t *testing.T) {
	s, folds := newSurface(200, false), alternating(200, 2)
	s.On = num.Sift(folds.list(nil), func(i int32) bool { return i%2 == 0 })
	spoiled := s.Model
	spoiled.Y = table.Numbers("y", num.Map(200, func(i int) float64 { return s.Y.Values()[i] + float64(1-i%2)*100 }))
	for _, kind := range flexibleKinds[:4] {
		clean, dirty := fitKind(t, 1, folds, s.Model, kind), fitKind(t, 1, folds, spoiled, kind)
		if !reflect.DeepEqual(num.Take(clean.Values[1], s.On), num.Take(dirty.Values[1], s.On)) {
			t.Errorf("%s read the outcomes that it predicts", kind)
		}
	}
}

func TestAwkwardDataGetSanePredictions(t *testing.T) {
	mapped := func(c *table.Column, f func(i int, v float64) float64) *table.Column {
		return table.Numbers(c.Name(), num.Map(c.Len(), func(i int) float64 { return f(i, c.Values()[i]) }))
	}
	first := func(i int, _ float64) float64 { return float64(max(0, 1-i)) }
	cases := map[string]func(m *Model, f *Folds){
		"no columns": func(m *Model, _ *Folds) { m.X = nil },
		"no arms":    func(m *Model, _ *Folds) { m.Arm, m.Arms = nil, 0 },
		"three arms": func(m *Model, _ *Folds) {
			m.Arm, m.Arms = mapped(m.Arm, func(i int, _ float64) float64 { return float64(i % 3) }), 3
		},
		"constant column": func(m *Model, _ *Folds) {
			m.X = []*table.Column{mapped(m.X[0], func(int, float64) float64 { return 7 })}
		},
		"all gaps": func(m *Model, _ *Folds) {
			m.X[0] = mapped(m.X[0], func(int, float64) float64 { return math.NaN() })
		},
		"copies": func(m *Model, _ *Folds) { m.X = append(m.X, m.X[0], m.Arm) },
		"wild value": func(m *Model, _ *Folds) {
			m.X[0] = mapped(m.X[0], func(i int, v float64) float64 { return v + 1e12*first(i, v) })
		},
		"huge target": func(m *Model, _ *Folds) {
			m.Y = mapped(m.Y, func(_ int, v float64) float64 { return 1e100 * (v + 1e6) })
		},
		"constant target": func(m *Model, _ *Folds) { m.Y = mapped(m.Y, func(int, float64) float64 { return 0 }) },
		"one event":       func(m *Model, _ *Folds) { m.Y = mapped(m.Y, first) },
		"exact target":    func(m *Model, _ *Folds) { m.Y = m.X[0] },
		"separated": func(m *Model, _ *Folds) {
			m.Y = mapped(m.X[0], func(_ int, v float64) float64 { return max(0, math.Copysign(1, v)) })
		},
		"two clusters": func(_ *Model, f *Folds) { f.Clusters = f.Of },
		"in sample":    func(m *Model, f *Folds) { *f = alternating(m.Y.Len(), 1) },
		"a level a row": func(m *Model, _ *Folds) {
			m.X[2] = table.Texts("id", num.Map(m.Y.Len(), func(i int) string { return fmt.Sprint(i) }))
		},
	}
	for name, alter := range cases {
		for n, kinds := range map[int][]string{6: append(flexibleKinds, "log_lasso"), 100: {"auto"}} {
			m, folds := newSurface(n, false).Model, alternating(n, 2)
			alter(&m, &folds)
			mean, reach := num.Mean(m.Y.Values(), nil), 10*math.Sqrt(num.Variance(m.Y.Values(), nil))
			for _, kind := range kinds {
				t.Run(fmt.Sprint(name, "/", n, "/", kind), func(t *testing.T) {
					for _, values := range fitKind(t, 1, folds, m, kind).Values {
						for i, v := range values {
							improper := m.Y.Kind() == table.Binary && (v < 0 || v > 1)
							far := !near.Equal(v, mean, reach)
							if improper || math.IsNaN(v) || far && (kind != "lasso" || name != "wild value") {
								t.Fatalf("row %d is predicted as %v, where the mean is %v", i, v, mean)
							}
						}
					}
				})
			}
		}
	}
}

func TestAStackAnswersOnlyWhatWasAsked(t *testing.T) {
	// y = 2x + 5a is learned from the first 40 rows, and predicted for the rest at x = 0 and x = 10.
	x := num.Map(60, func(i int) float64 { return float64(i % 7) })
	a := num.Map(60, func(i int) float64 { return float64(i / 2 % 2) })
	m := Model{
		X:   []*table.Column{table.Numbers("x", x)},
		Y:   table.Numbers("y", num.Map(60, func(i int) float64 { return 2*x[i] + 5*a[i] })),
		Arm: table.Numbers("a", a), Arms: 2, At: []map[string]float64{{"x": 0}, {"x": 10}},
		Train:   num.Where(60, func(i int) bool { return i < 40 }),
		On:      num.Where(60, func(i int) bool { return i >= 40 }),
		Learner: spec.Learner{Members: []spec.Learner{{Kind: "mean"}, {Kind: "linear"}}},
	}
	p := fitKind(t, 1, alternating(60, 2), m, "stack")
	if p.Chosen != "linear 100%" || len(p.Values) != 4 {
		t.Fatalf("chose %q, with %d vectors", p.Chosen, len(p.Values))
	}
	for k, want := range []float64{0, 20, 5, 25} {
		if got := p.Values[k]; !near.Equal(got[50], want, 1e-6) || !math.IsNaN(got[0]) {
			t.Errorf("vector %d has %v and %v, want %v and NaN", k, got[50], got[0], want)
		}
	}
}

func TestAStackFittedInSampleDoesNotRewardMemory(t *testing.T) {
	s := newSurface(300, false)
	r := num.Seed(9).Rand()
	s.Y = table.Numbers("noise", num.Map(300, func(int) float64 { return r.NormFloat64() }))
	s.Learner.Members = []spec.Learner{{Kind: "boost", Rounds: 50, Rate: 0.5, MinLeaf: 2}, {Kind: "mean"}}
	if p := fitKind(t, 1, alternating(300, 1), s.Model, "stack"); !strings.HasPrefix(p.Chosen, "mean") {
		t.Errorf("on pure noise it chose %s", p.Chosen)
	}
}

func TestAutoDropsBeatenMembersOfALargeModel(t *testing.T) {
	s := newSurface(4200, false)
	s.Learner.Kind = "auto"
	e := NewEngine(Options{})
	p, err := e.Fit(t.Context(), alternating(4200, 2), s.Model)
	if err != nil {
		t.Fatal(err)
	}
	run, _ := e.Fits()
	if run >= 6 || !strings.Contains(p[0].Chosen, "dropped") || p[0].Refit.Kind != "rules" ||
		!near.AtMost(s.missed(p[0]), 0.005) {
		t.Errorf("%d fits chose %q, with the stand-in %q, and leave %.4f of the variance",
			run, p[0].Chosen, p[0].Refit.Kind, s.missed(p[0]))
	}
}

func TestEnsemblesRefuseOptionsThatTheyDoNotTake(t *testing.T) {
	for want, l := range map[string]spec.Learner{
		"`rounds`":  {Kind: "auto", Rounds: 3},
		"`members`": {Members: []spec.Learner{{Kind: "mean"}}},
		`"lassoo"`:  {Kind: "stack", Members: []spec.Learner{{Kind: "lassoo"}}},
		"`columns`": {Kind: "stack", Members: []spec.Learner{{Columns: []string{"g"}}}},
		"`leaves`":  {Kind: "mlp", Leaves: 4},
		`"rules"`:   {Kind: "rules"},
	} {
		if err := CheckLearner(l); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, want an error that names %s", l, err, want)
		}
	}
}
