package estimators

import (
	"math"
	"slices"
	"testing"

	"github.com/causal/causal/internal/dev/near"
)

func TestEstimatesOverDifferentUnitsCombine(t *testing.T) {
	e, f := New(6, []int32{0, 2}, []float64{1, 2}), New(2, []int32{2, 5}, []float64{4, 8})
	f.Basis = Conservative
	for name, c := range map[string]struct {
		got   Estimate
		value float64
		infl  []float64
	}{
		"plus":  {e.Plus(f), 8, []float64{1, 6, 8}},
		"minus": {e.Minus(f), 4, []float64{1, -2, -8}},
		"times": {e.Times(f), 12, []float64{2, 28, 48}},
		"over":  {e.Over(f), 3, []float64{0.5, -5, -12}},
	} {
		units, infl := c.got.Influence()
		if c.got.Value != c.value || !slices.Equal(infl, c.infl) || !slices.Equal(units, []int32{0, 2, 5}) ||
			c.got.Basis != Conservative {
			t.Errorf("%s = %+v, want %v with influence %v, conservative", name, c.got, c.value, c.infl)
		}
	}
}

func TestInferSumsWithinClusters(t *testing.T) {
	// The clusters total 3, -1 and -2, so the variance is 14·3/2. Cluster 1 is not drawn on.
	got := Infer(New(10, []int32{0, 1, 3, 4}, []float64{1, 2, -1, -2}), []int32{0, 0, 1, 2, 3}, 0.95)
	const t2 = 4.302652729749 // Student's t with 2 degrees of freedom, from tables
	if got.Variance != 21 || got.DF != 2 || !near.Equal(got.High, 10+t2*math.Sqrt(21), 1e-8) {
		t.Errorf("got %+v, want variance 21 on 2 degrees of freedom", got)
	}
}

func TestOneClusterGivesNoInterval(t *testing.T) {
	if got := Infer(Mean([]float64{1, 2}, nil, nil), []int32{0, 0}, 0.95); !math.IsNaN(got.StdError) {
		t.Errorf("standard error = %v, want NaN", got.StdError)
	}
}

func TestFarTailsKeepTheirPValue(t *testing.T) {
	const want = 2.2571768e-19 // 2Φ(-9)
	if got := Infer(New(9, nil, []float64{0.6, 0.8}), nil, 0.95).PValue; !near.Equal(got/want, 1, 1e-6) {
		t.Errorf("p = %v, want %v", got, want)
	}
}
