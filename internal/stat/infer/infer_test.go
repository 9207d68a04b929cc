package infer

import (
	"math"
	"testing"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
)

func independent(values ...float64) Family {
	return NewFamily(num.Map(len(values), func(k int) estimators.Estimate {
		return estimators.New(values[k], []int32{int32(2 * k), int32(2*k + 1)}, []float64{0.6, -0.8})
	}), nil)
}

func TestCovarianceSumsWithinClusters(t *testing.T) {
	es := []estimators.Estimate{
		estimators.New(0, nil, []float64{1, 2, -3}), estimators.New(0, []int32{1, 2}, []float64{5, -5}),
	}
	// The totals are (3, -3) and (5, -5), and two clusters double the sums of products.
	if got, want := NewFamily(es, []int32{0, 0, 1}).Covariance, []float64{36, 60, 60, 100}; !near.All(got, want, 1e-9) {
		t.Errorf("covariance = %v, want %v", got, want)
	}
}

func TestWaldTestsMatchHandArithmetic(t *testing.T) {
	f := independent(1, 2, 6)
	if got := f.AllZero(); !near.Equal(got.Statistic, 41, 1e-9) || got.Rank != 3 {
		t.Errorf("AllZero = %+v, want 41 on 3", got)
	}
	// The squares about the mean sum to 14, and on 2 degrees of freedom p is exp(-14/2).
	if got := f.AllEqual(); !near.Equal(got.Statistic, 14, 1e-9) || !near.Equal(got.PValue, math.Exp(-7), 1e-12) {
		t.Errorf("AllEqual = %+v, want 14 with p = exp(-7)", got)
	}
}

func TestBandIsSidaksForIndependentEstimatesAndPointwiseForCopies(t *testing.T) {
	if got, want := independent(0, 0, 0, 0, 0).BandLevel(0.8, 1), math.Pow(0.8, 0.2); !near.Equal(got, want, 0.003) {
		t.Errorf("independent: level = %v, want %v", got, want)
	}
	e := estimators.New(0, nil, []float64{1, -1})
	if got := NewFamily([]estimators.Estimate{e, e, e}, nil).BandLevel(0.8, 1); !near.Equal(got, 0.8, 0.012) {
		t.Errorf("copies: level = %v, want 0.8", got)
	}
}

func TestHolmStepsDownAndSkipsGaps(t *testing.T) {
	got := Holm([]float64{0.04, math.NaN(), 0.01, 0.03})
	if !near.Equal(got[0], 0.06, 1e-12) || !math.IsNaN(got[1]) || !near.Equal(got[2], 0.03, 1e-12) ||
		!near.Equal(got[3], 0.06, 1e-12) {
		t.Errorf("Holm = %v, want 0.06, NaN, 0.03, 0.06", got)
	}
}

func TestPoolCountsTheSpreadOfRepeats(t *testing.T) {
	// About the median of 2, the variances become 1+1, 1+0 and 3+16.
	got := Pool(
		[]estimators.Interval{{Estimate: 1, Variance: 1}, {Estimate: 2, Variance: 1}, {Estimate: 6, Variance: 3}},
		0.95,
	)
	if got.Estimate != 2 || got.Variance != 2 {
		t.Errorf("Pool = %v with variance %v, want 2 with 2", got.Estimate, got.Variance)
	}
}
