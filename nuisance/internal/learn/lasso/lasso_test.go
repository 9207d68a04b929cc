package lasso

import (
	"math"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/dense"
)

func all(n int) []int32 { return num.Map(n, func(i int) int32 { return int32(i) }) }

func noise(rows, cols int, seed num.Seed) []*table.Column {
	r := seed.Rand()
	return num.Map(cols, func(int) *table.Column {
		return table.Numbers("x", num.Map(rows, func(int) float64 { return r.NormFloat64() }))
	})
}

func predict(t *testing.T, l learn.Learner, d learn.Data, rows []int32, at ...learn.Setting) []float64 {
	t.Helper()
	out, err := l.Predict(t.Context(), d, learn.Query{Rows: rows, At: [][]learn.Setting{at}}, 1)
	if err != nil {
		t.Fatal(err)
	}
	return out.Values[0]
}

func TestOrthogonalFeaturesAreSoftThresholded(t *testing.T) {
	// y = 10 + 3u + 0.5v + 2a. A penalty of 1 leaves 2u, no v, and all of the arm.
	u := []float64{-1, -1, 1, 1, -1, -1, 1, 1}
	v := []float64{-1, 1, -1, 1, -1, 1, -1, 1}
	a := []float64{0, 0, 0, 0, 1, 1, 1, 1}
	d := learn.Data{
		X:      []*table.Column{table.Numbers("u", u), table.Numbers("v", v), table.Numbers("a", a)},
		Pooled: true,
		Train:  all(8),
		Y:      num.Map(8, func(i int) float64 { return 10 + 3*u[i] + 0.5*v[i] + 2*a[i] }),
	}
	for i, got := range predict(t, plain{penalty: 1}, d, d.Train) {
		if want := 10 + 2*u[i] + 2*a[i]; !near.Equal(got, want, 1e-5) {
			t.Errorf("row %d: %v, want %v", i, got, want)
		}
	}
}

// At the optimum no feature's mean product with the residual exceeds the penalty, and those in use reach it.
func TestAGivenPenaltyMeetsTheOptimalityConditions(t *testing.T) {
	const n, penalty = 700, 0.03
	for _, binary := range []bool{false, true} {
		r := num.Seed(2).Rand()
		d := learn.Data{
			X:      noise(n, 30, 3),
			Train:  all(n),
			Binary: binary,
			W:      num.Map(n, func(int) float64 { return 5 + 20*r.Float64() }),
		}
		d.Y = num.Map(n, func(i int) float64 {
			y := 2*d.X[0].Values()[i] - d.X[1].Values()[i] + r.NormFloat64()
			if binary {
				return math.Max(0, math.Copysign(1, y-2))
			}
			return y
		})
		fitted, x := predict(t, plain{penalty}, d, d.Train), make([]float64, 30*n)
		dense.New(d).Fill(x, d.Train, nil)
		for f := range 30 {
			pull := math.Abs(num.MeanOf(n, d.W, func(i int) float64 { return x[f*n+i] * (d.Y[i] - fitted[i]) }))
			if !near.AtMost(pull, 1.01*penalty) || f < 2 && !near.AtLeast(pull, 0.99*penalty) {
				t.Errorf("binary %v: feature %d pulls %v against a penalty of %v", binary, f, pull, penalty)
			}
		}
	}
}

func TestCrossValidationFindsFewColumnsAmongMoreThanRows(t *testing.T) {
	x, r := noise(300, 500, 4), num.Seed(5).Rand()
	truth := func(i int) float64 { return 2*x[7].Values()[i] - 2*x[400].Values()[i] }
	d := learn.Data{X: x, Train: all(200), Y: num.Map(300, func(i int) float64 { return truth(i) + r.NormFloat64() })}
	got := predict(t, plain{}, d, all(300)[200:])
	mse := num.MeanOf(100, nil, func(k int) float64 { return math.Pow(got[k]-truth(200+k), 2) })
	if !near.AtMost(mse, 0.3) {
		t.Errorf("the squared error is %v, of a signal of 8", mse)
	}
}

func TestScreeningKeepsTheColumnsThatMatterOrAreSet(t *testing.T) {
	const n = 1500
	x, r := noise(n, 400, 6), num.Seed(7).Rand()
	d := learn.Data{X: x, Train: all(n), Y: num.Map(n, func(i int) float64 {
		return 2*math.Abs(x[123].Values()[i]) + x[399].Values()[i] + 0.1*r.NormFloat64()
	})}
	got := predict(t, Screened(boosted{}), d, all(200), learn.Setting{Column: 399, Value: 1},
		learn.Setting{Column: 5, Value: 0})
	mse := num.MeanOf(200, nil, func(i int) float64 { return math.Pow(got[i]-2*math.Abs(x[123].Values()[i])-1, 2) })
	if !near.AtMost(mse, 0.05) {
		t.Errorf("the squared error is %v, of a signal of 1.5", mse)
	}
}

func TestTheLogLinkFindsAProductUnderAnyShiftOrSign(t *testing.T) {
	const n = 2000
	x, r := noise(n, 5, 8), num.Seed(9).Rand()
	truth := func(i int) float64 { return math.Exp(0.5*x[0].Values()[i] - 0.4*x[1].Values()[i]) }
	spending := num.Map(n, func(i int) float64 { return 2 * float64(r.IntN(2)) * truth(i) })
	for _, scale := range []float64{1, -3} {
		d := learn.Data{X: x, Train: all(n), Y: num.Map(n, func(i int) float64 { return 100 + scale*spending[i] })}
		got := predict(t, logged{}, d, d.Train)
		miss := num.MeanOf(n, nil, func(i int) float64 { return math.Abs((got[i]-100)/scale/truth(i) - 1) })
		if !near.AtMost(miss, 0.08) {
			t.Errorf("at the scale %v, predictions miss by %v of the truth", scale, miss)
		}
	}
}
