package local

import (
	"math"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
)

func sampleOf(x, y []float64, kernel string) Sample {
	return Sample{Sides: Sides(x, nil), Kernel: Kernels[kernel], Degree: 1, Y: y}
}

func TestNearestNeighboursIncludeTies(t *testing.T) {
	// Row 2's neighbours are at 1, 1, 2 and 2, the last tied with the third. Row 0's are rows 1 to 3.
	got := nearestResiduals([]float64{0, 1, 2, 3, 4}, []float64{6, 1, 10, 2, 3})
	near.Check(t, "the middle row", got[2], math.Sqrt(4.0/5)*(10-3), 1e-12)
	near.Check(t, "the first row", got[0], math.Sqrt(3.0/4)*(6-13.0/3), 1e-12)
}

func TestTheRobustJumpIsExactOnParabolasAndTheConventionalIsNot(t *testing.T) {
	x := []float64{-3, -2, -1, -4, 0, 1, 2, 3}
	y := num.Map(len(x), func(i int) float64 { return num.Indicator(x[i] >= 0) * (5 + x[i]*x[i]) })
	fit, err := sampleOf(x, y, "uniform").Fit(Bandwidths{4, 4})
	if err != nil {
		t.Fatal(err)
	}
	near.Check(t, "robust", fit.Effect(true).Value, 5, 1e-9)
	// The line through (0, 0), (1, 1), (2, 4) and (3, 9) is 3x - 1.
	near.Check(t, "conventional", fit.Effect(false).Value, 4, 1e-9)
}

func TestTheAndersonRubinSetEndsWhereItsTestRejects(t *testing.T) {
	const n, critical = 2000, 1.96
	r := num.Seed(1).Rand()
	x := num.Map(n, func(int) float64 { return 2*r.Float64() - 1 })
	a := num.Map(n, func(i int) float64 { return num.Indicator(r.Float64() < 0.2+0.5*num.Indicator(x[i] >= 0)) })
	s := sampleOf(x, num.Map(n, func(i int) float64 { return 3*a[i] + x[i] + r.NormFloat64() }), "triangular")
	s.A = a
	fit, err := s.Fit(Bandwidths{0.5, 0.7})
	if err != nil {
		t.Fatal(err)
	}
	set := fit.AndersonRubin(critical)
	if len(set) != 1 || !near.Between(3, set[0][0], set[0][1]) {
		t.Fatalf("the set is %v", set)
	}
	for _, end := range set[0] {
		j := fit.ReducedForm(end)
		near.Check(t, "the statistic at an end", math.Abs(j.Value)/math.Sqrt(j.Variance), critical, 1e-6)
	}
}

func TestTheDensityOfAGridIsItsSpacing(t *testing.T) {
	// Rows are 1/100 apart below the cutoff and 1/200 above it, so 301 rows give slopes of 100/300 and 200/300.
	x := num.Map(301, func(i int) float64 { return float64(i-100) / (100 + 100*num.Indicator(i >= 100)) })
	d, err := sampleOf(x, x, "triangular").Density(0.8)
	if err != nil {
		t.Fatal(err)
	}
	near.CheckAll(t, "the limits", d.Limits[:], []float64{1.0 / 3, 2.0 / 3}, 1e-9)
}
