package infer

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
)

// compare returns the difference in means of two arms, each unit of which has so many rows.
func compare(t *testing.T, treated, control []float64, rows int) (estimators.Interval, *Thin, Baseline) {
	t.Helper()
	y := slices.Concat(treated, control)
	a := num.Map(len(y), func(i int) float64 { return num.Indicator(i < len(treated)) })
	var clusters []int32
	if rows > 1 {
		clusters = num.Map(len(y), func(i int) int32 { return int32(i / rows) })
	}
	e, err := estimators.Difference(estimators.Sample{Y: y, A: a}, rows == 1)
	if err != nil {
		t.Fatal(err)
	}
	usual := estimators.Infer(e.Estimate, clusters, 0.95)
	sides := Sides{Arm: a, Y: y, Events: EventsOf(y), Unbiased: rows == 1}
	return usual, sides.Thin(e.Estimate, clusters, usual), Sampling{Clusters: clusters}.Baseline(e.Estimate, e.Control)
}

func events(count, n int) []float64 {
	return num.Map(n, func(i int) float64 { return num.Indicator(i < count) })
}

func TestEqualSymmetricArmsGetStudentsInterval(t *testing.T) {
	usual, thin, _ := compare(t, []float64{4, 5, 6}, []float64{1, 2, 3}, 1)
	// t = 3/√(2/3) on 4 degrees of freedom, whose 97.5% point is 2.776445.
	got := thin.Interval(usual, 0.95)
	if thin.Method != SmallSample || !near.Relative(got.High, 3+2.776445*math.Sqrt(2.0/3), 1e-6) ||
		!near.Relative(got.PValue, 0.02131164, 1e-5) || got.StdError != usual.StdError {
		t.Errorf("got %+v", got)
	}
}

func TestAnArmWithoutEventsIsNoEvidence(t *testing.T) {
	usual, thin, baseline := compare(t, events(0, 60), events(60, 3000), 1)
	got := thin.Interval(usual, 0.95)
	// The exact upper limit for 0 of 60 is 1 - 0.025^(1/60), and the lower for 60 of 3,000 is 0.015296.
	want := -0.02 + math.Hypot(1-math.Pow(0.025, 1.0/60), 0.02-0.015296)
	if thin.Method != Exact || !near.Relative(got.High, want, 1e-4) || !near.Relative(got.PValue, 0.6, 0.05) {
		t.Errorf("got %+v, want an upper end of %v and about Fisher's p of 0.63", got, want)
	}
	if r := Relative(got, thin, baseline, 0.95); r == nil || r.Low != -1 || !(r.High > 1 && r.High < 3) {
		t.Errorf("relative: %+v", r)
	}
	usual, thin, baseline = compare(t, events(0, 50), events(0, 50), 1)
	got = thin.Interval(usual, 0.95)
	if !near.Relative(got.Low, math.Pow(0.025, 0.02)-1, 1e-6) || got.PValue != 1 || !(got.StdError > 0) ||
		Relative(got, thin, baseline, 0.95) != nil {
		t.Errorf("with no events at all: %+v", got)
	}
}

func TestRelativeIsFiellers(t *testing.T) {
	// Means of 12 and 10, each with variance 1: the ratio solves (12 - 10r)² = z²(1 + r²).
	r := Relative(Around(2, 2, 0, 0.95), nil, Baseline{10, 1, -1}, 0.95)
	if !near.Relative(1+r.Low, 0.93207, 1e-4) || !near.Relative(1+r.High, 1.56381, 1e-4) {
		t.Errorf("got %+v", r)
	}
	for _, mean := range []float64{-10, 0, 1.9} {
		if r := Relative(Around(2, 2, 0, 0.95), nil, Baseline{mean, 1, -1}, 0.95); r != nil {
			t.Errorf("a baseline of %v gave %+v", mean, r)
		}
	}
}

// An outcome draws a value whose mean is the given one.
type outcome func(r *rand.Rand, mean float64) float64

var outcomes = map[string]outcome{
	"normal":      func(r *rand.Rand, mean float64) float64 { return mean * (1 + r.NormFloat64()/4) },
	"exponential": func(r *rand.Rand, mean float64) float64 { return mean * r.ExpFloat64() },
	"lognormal":   func(r *rand.Rand, mean float64) float64 { return mean * math.Exp(r.NormFloat64()-0.5) },
	"rate":        func(r *rand.Rand, mean float64) float64 { return num.Indicator(r.Float64() < mean) },
	"spend": func(r *rand.Rand, mean float64) float64 {
		return num.Indicator(r.Float64() < mean) * r.ExpFloat64()
	},
}

// With CAUSAL_LONG set, it draws enough to quote, over more sizes.
func TestThinSamplesAreCovered(t *testing.T) {
	draws, sizes := 150, [][2]int{{2, 60}, {4, 4}, {10, 100}, {30, 30}}
	if os.Getenv("CAUSAL_LONG") != "" {
		draws, sizes = 2000, append(sizes, [][2]int{{2, 2}, {5, 100}, {30, 300}, {45, 300}, {90, 600}}...)
	}
	least := 0.92 - 2*math.Sqrt(0.92*0.08/float64(draws))
	for _, w := range []struct {
		outcome          string
		treated, control float64
		rows             int
	}{
		{"normal", 1, 1, 1}, {"normal", 3, 1, 1}, {"exponential", 2, 1, 1}, {"lognormal", 1, 1, 1},
		{"lognormal", 2, 1, 1}, {"rate", 0.02, 0.02, 1}, {"rate", 0.08, 0.02, 1}, {"rate", 0.5, 0.3, 1},
		{"spend", 0.1, 0.05, 1}, {"normal", 2, 1, 4}, {"lognormal", 2, 1, 4}, {"rate", 0.1, 0.05, 4},
	} {
		var line []string
		for _, size := range sizes {
			r := rand.New(rand.NewPCG(1, uint64(size[0])))
			arm := func(units int, mean float64) (y []float64) {
				for range units {
					own := mean
					if w.rows > 1 {
						own *= 0.2 + 1.6*r.Float64()
					}
					y = append(y, num.Map(w.rows, func(int) float64 { return outcomes[w.outcome](r, own) })...)
				}
				return y
			}
			covered := 0.0
			for range draws {
				i, thin, baseline := compare(t, arm(size[0], w.treated), arm(size[1], w.control), w.rows)
				if thin != nil {
					m := thin.margin(0.05)
					i.Low, i.High = i.Estimate-m.below, i.Estimate+m.above
				}
				truth := w.treated - w.control
				covered += num.Indicator(i.Low <= truth && truth <= i.High) / float64(draws)
				rel := Relative(i, thin, baseline, 0.95)
				if rel != nil && (rel.Low < -1 || (rel.Low > 0) != (i.Low > 0) || (rel.High < 0) != (i.High < 0)) {
					t.Errorf("%v %v: %+v beside %+v", w, size, *rel, i)
				}
			}
			line = append(line, fmt.Sprintf("%v %.3f", size, covered))
			if !(covered >= least) {
				t.Errorf("%v with arms of %v: covered %.3f", w, size, covered)
			}
		}
		t.Log(w, line)
	}
}
