package instrument

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/internal/stat/infer"
)

// draw has the effect f, confounding of correlation 0.95, and a first stage for each instrument.
func draw(seed num.Seed, n int, f func(a float64) float64, first ...float64) Residuals {
	random := seed.Rand()
	noise := func() []float64 { return num.Map(n, func(int) float64 { return random.NormFloat64() }) }
	r := Residuals{Z: num.Map(len(first), func(int) []float64 { return noise() })}
	u, e, push := noise(), noise(), mix(r.Z, first)
	r.A = num.Map(n, func(i int) float64 { return push[i] + u[i] })
	r.Y = num.Map(n, func(i int) float64 { return f(r.A[i]) + 0.95*u[i] + 0.31*e[i] })
	return r
}

func double(a float64) float64 { return 2 * a }

func sets(t *testing.T, r Residuals) (estimators.Interval, Moments, []Piece) {
	t.Helper()
	slope, err := r.Slope()
	if err != nil {
		t.Fatal(err)
	}
	b, d := r.Moments()
	usual, m := estimators.Infer(slope, nil, 0.95), NewMoments(b, d, infer.Sampling{})
	return usual, m, AndersonRubin([]Moments{m}, usual, 0.95)
}

func TestSlopeMatchesTheMatrixFormula(t *testing.T) {
	r := draw(1, 50, double, 1, -0.5, 0.3)
	z := mat.NewDense(50, 3, nil)
	for j, column := range r.Z {
		z.SetCol(j, column)
	}
	var first, fitted mat.VecDense
	if err := first.SolveVec(z, mat.NewVecDense(50, r.A)); err != nil {
		t.Fatal(err)
	}
	fitted.MulVec(z, &first)
	hat := fitted.RawVector().Data
	want, variance := num.Dot(hat, r.Y)/num.Dot(hat, r.A), 0.0
	for i, h := range hat {
		variance += math.Pow(h*(r.Y[i]-want*r.A[i])/num.Dot(hat, hat), 2)
	}
	if got, _, _ := sets(t, r); !near.Equal(got.Estimate, want, 1e-12) || !near.Equal(got.Variance/variance, 1, 1e-10) {
		t.Errorf("slope %v with variance %v, want %v with %v", got.Estimate, got.Variance, want, variance)
	}
}

func TestTheSearchFindsTheQuadraticsRootsInEveryShape(t *testing.T) {
	shapes := map[[2]bool]bool{}
	for seed := range num.Seed(60) {
		usual, m, want := sets(t, draw(seed, 200, double, 0.1*float64(seed%3)))
		got := AndersonRubin([]Moments{m, m}, usual, 0.95)
		shapes[[2]bool{len(want) == 2, math.IsInf(want[0].Low, 0)}] = true
		same := func(a, b float64) bool { return a == b || near.Equal(a, b, 1e-7*(1+math.Abs(b))) }
		if len(got) != len(want) ||
			!same(got[0].High, want[0].High) || !same(got[len(got)-1].Low, want[len(got)-1].Low) {
			t.Errorf("seed %d: the search gives %v, the quadratic %v", seed, got, want)
		}
	}
	if len(shapes) != 3 {
		t.Errorf("saw the shapes %v, want bounded, two pieces and the whole line", shapes)
	}
}

func TestAndersonRubinCoversWhereTheUsualIntervalDoesNot(t *testing.T) {
	slow.Test(t)
	for runs, first := range map[int][]float64{1000: {0.03}, 300: {0.03, 0.03, 0.03}} {
		var robust, usual float64
		for seed := range num.Seed(runs) {
			interval, _, set := sets(t, draw(seed, 500, double, first...))
			if missed := interval.Low > 2 || interval.High < 2; !missed { // NaN must not pass for a miss.
				usual += 1 / float64(runs)
			}
			for _, piece := range set {
				if piece.Low <= 2 && 2 <= piece.High {
					robust += 1 / float64(runs)
				}
			}
		}
		t.Logf("%d instruments: Anderson-Rubin covers %.3f, the usual interval %.3f", len(first), robust, usual)
		if !near.Rate(robust, 0.95, runs) || !near.AtMost(usual, 0.85) {
			t.Fail()
		}
	}
}

func TestOveridentificationHoldsItsLevelAndCatchesALeak(t *testing.T) {
	rejections := func(leak float64) (count int) {
		for seed := range num.Seed(400) {
			r := draw(seed, 400, double, 1, 1)
			r.Y = mix([][]float64{r.Y, r.Z[0]}, []float64{1, leak})
			slope, _ := r.Slope()
			if r.Overidentification(slope.Value, infer.Sampling{}).PValue < 0.05 {
				count++
			}
		}
		return count
	}
	if valid, leaky := rejections(0), rejections(0.4); valid < 8 || valid > 33 || leaky < 390 {
		t.Errorf("of 400, rejected %d valid and %d leaky", valid, leaky)
	}
}

func TestTheBandCoversABentCurve(t *testing.T) {
	const runs, n = 100, 1500
	f := func(a float64) float64 { return 2 * math.Tanh(a/2) }
	centred := func(x []float64) []float64 { return num.Minus(x, num.Filled(n, num.Mean(x, nil))) }
	expand := func(s Spline, x []float64) [][]float64 {
		return num.Map(s.Terms(), func(term int) []float64 {
			return centred(num.Map(n, func(i int) float64 { return s.At(term, x[i]) }))
		})
	}
	covered := 0
	for seed := range num.Seed(runs) {
		r := draw(seed, n, f, 1.5)
		basis := NewSpline(r.A, 4)
		r.Y, r.Z = centred(r.Y), expand(NewSpline(r.Z[0], 6), r.Z[0])
		curve, ok := r.Curve(basis, expand(basis, r.A))
		for _, p := range curve.Points(9, infer.Sampling{}, 0.95, seed) {
			truth := f(p.Dose) - f(curve.Middle)
			ok = ok && p.Band.Low <= truth && truth <= p.Band.High && p.Band.High-p.Band.Low < 1.5
		}
		if ok {
			covered++
		}
	}
	if covered < 89 {
		t.Errorf("the band held the whole curve in %d of %d runs", covered, runs)
	}
}
