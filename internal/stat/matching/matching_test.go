package matching

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
)

func match(t testing.TB, s estimators.Sample, o Options) *Result {
	t.Helper()
	r, err := Match(context.Background(), s, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestMatchAgreesWithHandArithmetic(t *testing.T) {
	// The treated at 1 ties between the controls at 0 and 2, and that at 3 takes
	// the one at 2: differences of 4 and 6. That control has K = 1.5, L = 1.25 and
	// σ² = 2, so the variance is (1 + 1 + 2)/4. The treated at 20 is beyond the caliper.
	s := estimators.Sample{Y: []float64{6, 9, 50, 1, 3, 7}, A: []float64{1, 1, 1, 0, 0, 0}}
	r := match(t, s, Options{Estimand: estimators.ATT, Columns: [][]float64{{1, 3, 20, 0, 2, 9}}, Caliper: 0.5})
	if r.Effect != 5 || r.Variance != 1 || r.Control != 2.5 || !slices.Equal(r.Unmatched, []int32{2}) {
		t.Errorf("got %+v", r)
	}
	_, err := Match(context.Background(), s, Options{Strata: []int32{0, 0, 0, 1, 1, 1}})
	if !errors.Is(err, ErrNoMatch) {
		t.Errorf("strata that split the arms give %v", err)
	}
}

// plain compares every pair of rows, as the formulas are written.
func plain(s estimators.Sample, o Options) (effect, variance float64) {
	n := len(s.Y)
	spreads := num.Map(len(o.Columns), func(d int) float64 {
		return num.Variance(o.Columns[d], s.W) * float64(n) / float64(n-1)
	})
	nearest := func(i int, arm float64, k int, limit float64, strata bool) (rows []int32) {
		distances := num.Map(n, func(j int) (d float64) {
			if j == i || s.A[j] != arm || strata && o.Strata[j] != o.Strata[i] {
				return math.Inf(1)
			}
			for c, x := range o.Columns {
				d += (x[i] - x[j]) * (x[i] - x[j]) / spreads[c]
			}
			return d
		})
		last := min(slices.Sorted(slices.Values(distances))[k-1], limit)
		return num.Where(n, func(j int) bool { return distances[j] <= last+1e-9 })
	}
	own, tau, lent, squares := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	for i, a := range s.A {
		rows := nearest(i, 1-a, o.Matches, o.Caliper*o.Caliper, true)
		if len(rows) == 0 || o.Estimand == estimators.ATT && a == 0 || o.Estimand == estimators.ATC && a == 1 {
			continue
		}
		own[i], tau[i] = s.W[i], (2*a-1)*(s.Y[i]-num.Mean(num.Take(s.Y, rows), num.Take(s.W, rows)))
		for _, j := range rows {
			share := s.W[i] * s.W[j] / num.Sum(num.Take(s.W, rows))
			lent[j], squares[j] = lent[j]+share, squares[j]+share*share
		}
	}
	effect = num.Mean(tau, own)
	for j, a := range s.A {
		rows := nearest(j, a, 1, 1e300, true)
		if len(rows) == 0 {
			rows = nearest(j, a, 1, 1e300, false)
		}
		sigma := num.Variance(num.Take(s.Y, append(rows, int32(j))), nil) * float64(len(rows)+1) / float64(len(rows))
		gap := own[j] * (tau[j] - effect)
		variance += gap*gap + (lent[j]*lent[j]-squares[j]+2*own[j]*lent[j])*sigma
	}
	return effect, variance / num.Sum(own) / num.Sum(own)
}

// draw confounds through every column. The effect is 1 + x0/2, whose mean is 1.
func draw(r *rand.Rand, n, dims int) (estimators.Sample, [][]float64) {
	s := estimators.Sample{Y: make([]float64, n), A: make([]float64, n)}
	x := num.Map(dims, func(int) []float64 { return num.Map(n, func(int) float64 { return r.NormFloat64() }) })
	for i := range n {
		index := 0.0
		for _, column := range x {
			index += column[i] / math.Sqrt(float64(dims))
		}
		if r.Float64() < num.Sigmoid(0.8*index-0.3) {
			s.A[i] = 1
		}
		s.Y[i] = 2*index + s.A[i]*(1+x[0][i]/2) + r.NormFloat64()
	}
	return s, x
}

func TestTreeSearchAgreesWithComparingEveryPair(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for trial := range 90 {
		const n = 200
		s, x := draw(r, n, 1+r.IntN(6))
		for _, column := range x[:r.IntN(len(x)+1)] { // coarse columns make ties
			for i := range column {
				column[i] = math.Round(column[i])
			}
		}
		s.W = num.Map(n, func(int) float64 { return 1 + float64(trial%2)*5*r.Float64() })
		strata := []int{1, 2, 40}[r.IntN(3)]
		o := Options{
			Estimand: []estimators.Estimand{estimators.ATE, estimators.ATT, estimators.ATC}[trial%3],
			Columns:  x[:len(x)-r.IntN(2)], Matches: 1 + r.IntN(4), Caliper: []float64{1.3, 1e6}[r.IntN(2)],
			Strata: num.Map(n, func(int) int32 { return int32(r.IntN(strata)) }),
		}
		if strata > 2 {
			o.Caliper *= 2
		}
		got := match(t, s, o)
		effect, variance := plain(s, o)
		if !near.Equal(got.Effect, effect, 1e-10) || !near.Relative(got.Variance, variance, 1e-9) {
			t.Fatalf("trial %d: %v with variance %v, want %v with %v",
				trial, got.Effect, got.Variance, effect, variance)
		}
	}
}

func TestBiasCorrectionIsExactForALinearOutcome(t *testing.T) {
	s, x := draw(rand.New(rand.NewPCG(3, 4)), 300, 4)
	for i := range s.Y {
		s.Y[i] = 7 + 3*x[0][i] + x[3][i] + 2*s.A[i]
	}
	raw, corrected := match(t, s, Options{Columns: x}), match(t, s, Options{Columns: x, Regressors: x})
	if !near.Equal(corrected.Effect, 2, 1e-9) || !near.Apart(raw.Effect, 2, 0.05) {
		t.Errorf("%v corrected and %v not, want exactly 2 and something else", corrected.Effect, raw.Effect)
	}
}

// A score has 400 values in close pairs. Nine rows in ten have the first of a
// pair, and an outcome of 0; the rest have the second, and 10. Treated rows
// have both values, and controls lie between them, nearer the rare one.
func TestPoolingWeighsClumpsByTheirSize(t *testing.T) {
	var s estimators.Sample
	var score []float64
	for pair := range 200 {
		for row := range 20 {
			arm, rare := float64(row/10), float64(row%10/9)
			s.A, s.Y = append(s.A, arm), append(s.Y, 10*rare)
			score = append(score, float64(pair)+1e-2*(arm*rare+(1-arm)*0.9))
		}
	}
	o := Options{Estimand: estimators.ATC, Columns: [][]float64{score}}
	nearest := match(t, s, o)
	o.Pool = true
	pooled := match(t, s, o)
	if !pooled.Pooled || !near.Equal(pooled.Effect, 0, 0.7) || !near.AtLeast(nearest.Effect, 8) {
		t.Errorf("%v pooled and %v not, where the truth is 0", pooled.Effect, nearest.Effect)
	}
}

func TestIntervalCovers(t *testing.T) {
	r, covered := rand.New(rand.NewPCG(5, 6)), 0
	const draws = 400
	for range draws {
		s, x := draw(r, 400, 2)
		got := match(t, s, Options{Columns: x, Regressors: x})
		if near.Equal(got.Effect, 1, 1.96*math.Sqrt(got.Variance)) {
			covered++
		}
	}
	if share := float64(covered) / draws; !near.Between(share, 0.92, 0.98) {
		t.Errorf("95%% intervals cover %v", share)
	}
}

func BenchmarkMatch100000Rows(b *testing.B) {
	for _, dims := range []int{1, 5, 10} {
		s, x := draw(rand.New(rand.NewPCG(7, 8)), 100_000, dims)
		b.Run(fmt.Sprint(dims, "-columns"), func(b *testing.B) {
			for b.Loop() {
				match(b, s, Options{Columns: x})
			}
		})
	}
}
