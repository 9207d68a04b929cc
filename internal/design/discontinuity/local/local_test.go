package local

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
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

func TestALeftOutResidualIsFromTheFitToTheOtherRows(t *testing.T) {
	s := sampleOf([]float64{0, 1, 2, 3}, []float64{7, 1, 2, 3}, "uniform")
	s.W = []float64{2, 1, 5, 3}
	f, err := s.fit(s.Sides[Right], 1, 4)
	if err != nil {
		t.Fatal(err)
	}
	// The other rows lie on y = x.
	near.Check(t, "the first row", s.noise(f, f.Side, s.Y)[0], 7, 1e-9)
}

func TestTheWeightedStandardErrorIsTheSpreadOfTheEstimates(t *testing.T) {
	slow.Test(t)
	const n, draws = 1500, 1000
	// Each returns a row's weight and its outcome's departure from the trend, given whether it is of a rare kind.
	for name, draw := range map[string]func(r *rand.Rand, rare, above float64) (w, y float64){
		"unrelated weights": func(r *rand.Rand, _, _ float64) (w, y float64) {
			return math.Exp(0.8 * r.NormFloat64()), r.NormFloat64()
		},
		"heavy rows lie higher": func(r *rand.Rand, rare, above float64) (w, y float64) {
			return 1 + 4*rare, (2+2*above)*(rare-1.5/2.2) + r.NormFloat64()
		},
		"heavy rows are quieter": func(r *rand.Rand, rare, _ float64) (w, y float64) {
			return 1 + 4*rare, (3 - 2*rare) * r.NormFloat64()
		},
		"heavy rows are noisier": func(r *rand.Rand, rare, _ float64) (w, y float64) {
			return 1 + 4*rare, (1 + 2*rare) * r.NormFloat64()
		},
	} {
		var squares, variances, covered float64
		for seed := range draws {
			r := num.Seed(seed).Rand()
			x := num.Map(n, func(int) float64 { return 2*r.Float64() - 1 })
			s := sampleOf(x, make([]float64, n), "triangular")
			s.W = make([]float64, n)
			for i := range x {
				s.W[i], s.Y[i] = draw(r, num.Indicator(r.Float64() < 0.3), num.Indicator(x[i] >= 0))
				s.Y[i] += x[i]
			}
			b, _ := s.Choose(Bandwidths{})
			fit, err := s.Fit(b)
			if err != nil {
				t.Fatal(err)
			}
			j := fit.Effect(true)
			squares, variances = squares+j.Value*j.Value, variances+j.Variance
			covered += num.Indicator(math.Abs(j.Value) < 1.96*math.Sqrt(j.Variance))
		}
		t.Logf("%s: the error is %.2f of the spread, and %.3f cover", name, math.Sqrt(variances/squares), covered/draws)
		near.Check(t, name, math.Sqrt(variances/squares), 1, 0.12)
	}
}
