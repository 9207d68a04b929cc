package forest_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/boost"
	"github.com/causal/causal/nuisance/internal/learn/forest"
	"github.com/causal/causal/nuisance/internal/learn/tree"
	"github.com/causal/causal/pipeline/spec"
)

// These tests hold all three tree learners to the same claims.

func eachLearner(t *testing.T, test func(t *testing.T, l learn.Learner)) {
	for kind, build := range map[string]func() (learn.Learner, error){
		"tree":   func() (learn.Learner, error) { return tree.New(spec.Learner{}) },
		"forest": func() (learn.Learner, error) { return forest.New(spec.Learner{Rounds: 21}) },
		"boost":  func() (learn.Learner, error) { return boost.New(spec.Learner{Leaves: 8}) },
	} {
		t.Run(kind, func(t *testing.T) {
			l, err := build()
			if err != nil {
				t.Fatal(err)
			}
			test(t, l)
		})
	}
}

func draw(n int, f func() float64) []float64 { return num.Map(n, func(int) float64 { return f() }) }

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// split trains on three rows of four and asks for the fourth, whose target it hides.
func split(y []float64, x ...*table.Column) (learn.Data, learn.Query) {
	d := learn.Data{X: x, Y: y, Train: num.Where(len(y), func(i int) bool { return i%4 != 0 })}
	q := learn.Query{Rows: num.Where(len(y), func(i int) bool { return i%4 == 0 }), At: [][]learn.Setting{nil}}
	for _, row := range q.Rows {
		y[row] = math.NaN()
	}
	return d, q
}

func predict(t *testing.T, l learn.Learner, d learn.Data, q learn.Query) learn.Output {
	t.Helper()
	out, err := l.Predict(t.Context(), d, q, 7)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func checkError(t *testing.T, l learn.Learner, d learn.Data, q learn.Query, truth func(i int) float64, most float64) {
	t.Helper()
	got := predict(t, l, d, q).Values[0]
	want := num.Map(len(got), func(j int) float64 { return truth(int(q.Rows[j])) })
	rmse := floats.Distance(got, want, 2) / math.Sqrt(float64(len(got)))
	if !near.AtMost(rmse, most) {
		t.Errorf("the predictions are %.4g from the truth, want at most %g", rmse, most)
	}
}

func noisy(n int, random *rand.Rand, sd float64, truth func(i int) float64) []float64 {
	return num.Map(n, func(i int) float64 { return truth(i) + sd*random.NormFloat64() })
}

func TestGapsJoinTheSideTheyResemble(t *testing.T) {
	for _, gap := range []float64{0, 1, 3} { // like low values, like high ones, like neither
		eachLearner(t, func(t *testing.T, l learn.Learner) {
			random := num.Seed(1).Rand()
			x := draw(2000, func() float64 { return []float64{math.NaN(), 1, 2, 3, 4}[random.IntN(5)] })
			truth := func(i int) float64 { return indicator(x[i] > 2) + gap*indicator(math.IsNaN(x[i])) }
			d, q := split(noisy(len(x), random, 0.1, truth), table.Numbers("x", x))
			checkError(t, l, d, q, truth, 0.02)
		})
	}
}

func TestCategoriesOfAnySizeAreLearned(t *testing.T) {
	for _, levels := range []int{3, 40, 255, 2000} {
		eachLearner(t, func(t *testing.T, l learn.Learner) {
			random := num.Seed(2).Rand()
			effect := draw(levels, func() float64 { return float64(random.IntN(2)) })
			level := num.Map(max(3000, 16*levels), func(int) int { return random.IntN(levels) })
			truth := func(i int) float64 { return effect[level[i]] }
			x := table.Texts("x", num.Map(len(level), func(i int) string { return strconv.Itoa(level[i]) }))
			d, q := split(noisy(len(level), random, 0.2, truth), x)
			checkError(t, l, d, q, truth, 0.1) // Ignoring the column gives 0.5.
		})
	}
}

func TestAnIdentifierDoesNotLeakTheTarget(t *testing.T) {
	eachLearner(t, func(t *testing.T, l learn.Learner) {
		random := num.Seed(3).Rand()
		x := draw(5000, func() float64 { return float64(random.IntN(2)) })
		truth := func(i int) float64 { return x[i] }
		d, q := split(noisy(len(x), random, 1, truth), table.Texts("id", num.Map(len(x), strconv.Itoa)),
			table.Numbers("x", x))
		checkError(t, l, d, q, truth, 0.1)
		if notes := predict(t, l, d, q).Notes; len(notes) != 1 || notes[0].Column != 0 {
			t.Errorf("the notes are %v, want one on the identifier", notes)
		}
	})
}

func TestWeightsOnAnyScaleSetTheMean(t *testing.T) {
	for _, scale := range []float64{1e-30, 1, 1e30} {
		for _, binary := range []bool{false, true} {
			eachLearner(t, func(t *testing.T, l learn.Learner) {
				// The 1s weigh triple where x is 1, so the weighted mean is 3/4 there and 1/2 elsewhere.
				random := num.Seed(4).Rand()
				coin := func() float64 { return float64(random.IntN(2)) }
				x, y := draw(8000, coin), draw(8000, coin)
				w := num.Map(len(y), func(i int) float64 { return scale * (1 + 2*x[i]*y[i]) })
				d, q := split(y, table.Numbers("x", x))
				d.W, d.Binary = w, binary
				checkError(t, l, d, q, func(i int) float64 { return 0.5 + x[i]/4 }, 0.025)
			})
		}
	}
}

func TestTargetsOfAnyScaleAndOrigin(t *testing.T) {
	for _, c := range []struct{ origin, scale float64 }{{1e9, 1}, {0, 1e-60}, {0, 1e60}} {
		eachLearner(t, func(t *testing.T, l learn.Learner) {
			random := num.Seed(5).Rand()
			x := draw(1000, func() float64 { return float64(random.IntN(4)) })
			truth := func(i int) float64 { return c.origin + c.scale*x[i] }
			d, q := split(noisy(len(x), random, c.scale/10, truth), table.Numbers("x", x))
			checkError(t, l, d, q, truth, 0.03*c.scale)
		})
	}
}

func TestARareClassKeepsItsRates(t *testing.T) {
	eachLearner(t, func(t *testing.T, l learn.Learner) {
		random := num.Seed(6).Rand()
		x := draw(40_000, func() float64 { return indicator(random.IntN(10) == 0) })
		truth := func(i int) float64 { return 0.0005 + 0.02*x[i] }
		d, q := split(num.Map(len(x), func(i int) float64 { return indicator(random.Float64() < truth(i)) }),
			table.Numbers("x", x))
		d.Binary = true
		checkError(t, l, d, q, truth, 0.002) // One rate for all gives 0.006.
	})
}

func TestAPooledFitKeepsASmallEffect(t *testing.T) {
	eachLearner(t, func(t *testing.T, l learn.Learner) {
		random := num.Seed(7).Rand()
		x, a := draw(8000, random.NormFloat64), draw(8000, func() float64 { return float64(random.IntN(2)) })
		y := noisy(len(x), random, 0.3, func(i int) float64 { return 3*x[i] + 0.1*a[i] })
		d, q := split(y, table.Numbers("x", x), table.Numbers("a", a))
		d.Pooled, q.At = true, [][]learn.Setting{{{Column: 1, Value: 0}}, {{Column: 1, Value: 1}}}
		v := predict(t, l, d, q).Values
		if effect := num.Mean(v[1], nil) - num.Mean(v[0], nil); !near.Equal(effect, 0.1, 0.025) {
			t.Errorf("the effect is %v, want 0.1", effect)
		}
	})
}

func TestNothingToLearnGivesTheMean(t *testing.T) {
	nan := math.NaN()
	columns := []*table.Column{
		table.Numbers("constant", []float64{2, 2, 2, 2}), table.Numbers("empty", []float64{nan, nan, nan, nan}),
		table.Texts("blank", []string{"", "", "", ""}),
		table.Numbers("huge", []float64{math.Inf(-1), -1e308, 1e308, math.Inf(1)}),
	}
	eachLearner(t, func(t *testing.T, l learn.Learner) {
		for used := range len(columns) + 1 {
			for _, y := range []float64{0, 1, 7.1} {
				d, q := split([]float64{y, y, y, y}, columns[:used]...)
				d.Binary = y != 7.1
				checkError(t, l, d, q, func(int) float64 { return y }, 1e-12)
				d.Train = d.Train[:1]
				checkError(t, l, d, q, func(int) float64 { return y }, 1e-12)
			}
		}
	})
}

func TestThreadsChangeNoBitAndCancellingStops(t *testing.T) {
	eachLearner(t, func(t *testing.T, l learn.Learner) {
		random := num.Seed(8).Rand()
		x, z := draw(1000, random.NormFloat64), draw(1000, random.ExpFloat64)
		d, q := split(noisy(len(x), random, 1, func(i int) float64 { return x[i] * z[i] }), table.Numbers("x", x),
			table.Numbers("z", z))
		d.Cluster = num.Map(len(x), func(i int) int32 { return int32(i / 7) })
		one, _ := l.Predict(num.WithThreads(t.Context(), 1), d, q, 1)
		three, _ := l.Predict(num.WithThreads(t.Context(), 3), d, q, 1)
		if one.Values == nil || !reflect.DeepEqual(one, three) {
			t.Error("one thread and three differ")
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := l.Predict(ctx, d, q, 1); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled fit returned %v", err)
		}
	})
}

func TestOptionsOfOtherKindsAreRefused(t *testing.T) {
	_, single := tree.New(spec.Learner{Kind: "tree", Rounds: 5})
	_, many := forest.New(spec.Learner{Kind: "forest", Rate: 0.1})
	_, boosted := boost.New(spec.Learner{Kind: "boost", Penalty: 1})
	_, leafy := boost.New(spec.Learner{Kind: "boost", Leaves: 257})
	for i, err := range []error{single, many, boosted, leafy} {
		if !errors.Is(err, fault.ErrInput) {
			t.Errorf("case %d returned %v", i, err)
		}
	}
}

func TestATreeTakesItsBestSplitsFirst(t *testing.T) {
	// The first split parts 0 and 1 from 10 and 14. The second must go to the pair that differs more.
	d := learn.Data{
		X:     []*table.Column{table.Numbers("x", []float64{1, 2, 3, 4})},
		Y:     []float64{0, 1, 10, 14},
		Train: []int32{0, 1, 2, 3},
	}
	l, _ := tree.New(spec.Learner{Leaves: 3, MinLeaf: 1})
	got := predict(t, l, d, learn.Query{Rows: d.Train, At: [][]learn.Setting{nil}}).Values[0]
	if want := []float64{0.5, 0.5, 10, 14}; !reflect.DeepEqual(got, want) {
		t.Errorf("the tree predicts %v, want %v", got, want)
	}
}

func BenchmarkForest(b *testing.B) {
	random := num.Seed(1).Rand()
	x := num.Map(30, func(int) *table.Column { return table.Numbers("", draw(20_000, random.NormFloat64)) })
	d, q := split(noisy(20_000, random, 1, func(i int) float64 { return x[0].Values()[i] * (1 + x[1].Values()[i]) }),
		x...)
	l, _ := forest.New(spec.Learner{Rounds: 20})
	for b.Loop() {
		if _, err := l.Predict(num.WithThreads(b.Context(), 1), d, q, 1); err != nil {
			b.Fatal(err)
		}
	}
}
