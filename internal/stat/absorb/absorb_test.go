package absorb

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
)

func TestARegressionEqualsLeastSquaresOnIndicators(t *testing.T) {
	const n, levels = 200, 12
	r := num.Seed(1).Rand()
	factors := num.Map(3, func(int) Factor {
		return Factor{num.Map(n, func(int) int32 { return r.Int32N(levels) }), levels}
	})
	w := num.Map(n, func(int) float64 { return r.ExpFloat64() })
	x := num.Map(n, func(i int) float64 { return 1e3 + float64(factors[0].Of[i]) + r.NormFloat64() })
	y := num.Map(n, func(i int) float64 { return 2*x[i] + math.Sin(float64(factors[1].Of[i])) + r.NormFloat64() })
	ofLevel := num.Map(n, func(i int) float64 { return math.Sqrt(float64(factors[2].Of[i])) })

	design, target := mat.NewDense(n, 2+3*(levels-1), nil), mat.NewVecDense(n, nil)
	for i := range n {
		root := math.Sqrt(w[i])
		design.Set(i, 0, root*x[i])
		design.Set(i, 1, root)
		for k, f := range factors {
			if level := int(f.Of[i]); level > 0 {
				design.Set(i, 1+k*(levels-1)+level, root)
			}
		}
		target.SetVec(i, root*y[i])
	}
	var beta, want mat.VecDense
	if err := beta.SolveVec(design, target); err != nil {
		t.Fatal(err)
	}
	want.MulVec(design, &beta)

	regression, err := New(w, factors...).Regression(t.Context(), ofLevel, x)
	if err != nil {
		t.Fatal(err)
	}
	got, fitted, err := regression.Fit(t.Context(), y)
	if err != nil || !near.Equal(got[1], beta.AtVec(0), 1e-9) || !slices.Equal(regression.Solver.Dropped, []int{0}) {
		t.Fatalf("slopes %v, dropped %v, %v; want 0 and %v", got, regression.Solver.Dropped, err, beta.AtVec(0))
	}
	for i := range n {
		if !near.Equal(fitted[i], want.AtVec(i)/math.Sqrt(w[i]), 1e-7) {
			t.Fatalf("row %d is fitted as %v", i, fitted[i])
		}
	}
}

func TestARowWithoutWeightIsPredictedButNotLearnedFrom(t *testing.T) {
	f := Factor{[]int32{0, 0, 0, 1, 2}, 3}
	got, err := New([]float64{1, 3, 0, 4, 0}, f).Fitted(t.Context(), []float64{1, 5, math.NaN(), 10, 99})
	for i, want := range []float64{4, 4, 4, 10, 7} {
		if err != nil || !near.Equal(got[i], want, 1e-12) {
			t.Fatalf("got %v, %v", got, err)
		}
	}
}

func TestAChainOfLevelsSettles(t *testing.T) {
	// Each worker links only two neighbouring firms, the worst case for alternating means.
	const firms = 500
	worker := Factor{num.Map(2*firms, func(i int) int32 { return int32(i / 2) }), firms}
	firm := Factor{num.Map(2*firms, func(i int) int32 { return int32((i + 1) / 2) }), firms + 1}
	y := num.Map(2*firms, func(i int) float64 { return math.Sin(float64(worker.Of[i])) + float64(firm.Of[i]) })
	got, err := New(nil, worker, firm).Fitted(t.Context(), y)
	for i := range y {
		if err != nil || !near.Equal(got[i], y[i], 1e-6) {
			t.Fatalf("row %d: %v", i, err)
		}
	}
}

func TestASingletonMayLeaveAnotherAlone(t *testing.T) {
	// Row 0 is alone in f. That leaves row 1 alone in g, and then row 2 in f.
	f, g := Numbered([]int32{0, 1, 1, 2, 2}), Numbered([]int32{0, 0, 1, 1, 1})
	if got := WithoutSingletons(f, g); !slices.Equal(got, []int32{3, 4}) {
		t.Errorf("got %v, want rows 3 and 4", got)
	}
}
