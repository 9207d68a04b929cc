package linear

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
)

func all(n int) []int32 { return num.Where(n, func(int) bool { return true }) }

// simulated has p correlated columns far from zero, and uneven weights.
func simulated(n, p int, binary bool) learn.Data {
	r := num.Seed(n).Rand()
	d := learn.Data{
		Train:  all(n),
		Binary: binary,
		Y:      make([]float64, n),
		W:      num.Map(n, func(int) float64 { return 3 + 5*r.Float64() }),
	}
	shared := num.Map(n, func(int) float64 { return r.NormFloat64() })
	for c := range p {
		d.X = append(d.X, table.Numbers(strconv.Itoa(c), num.Map(n, func(i int) float64 {
			x := r.NormFloat64() + shared[i]/2
			d.Y[i] += x / float64(c+1)
			return 100 + 7*x
		})))
	}
	for i, score := range d.Y {
		d.Y[i] = score + r.NormFloat64()
		if binary {
			d.Y[i] = math.Floor(r.Float64() + num.Sigmoid(score))
		}
	}
	return d
}

func predict(t testing.TB, r regression, d learn.Data, at ...[]learn.Setting) learn.Output {
	t.Helper()
	out, err := r.Predict(t.Context(), d, learn.Query{Rows: all(len(d.Y)), At: append(at, nil)}, 0)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestLeastSquaresMatchesQR(t *testing.T) {
	d := simulated(700, 4, false)
	x, y := mat.NewDense(700, 5, nil), mat.NewVecDense(700, nil)
	for i, w := range d.W {
		x.Set(i, 4, math.Sqrt(w))
		y.SetVec(i, math.Sqrt(w)*d.Y[i])
		for c, column := range d.X {
			x.Set(i, c, math.Sqrt(w)*column.Values()[i])
		}
	}
	var beta mat.VecDense
	if err := beta.SolveVec(x, y); err != nil {
		t.Fatal(err)
	}
	for i, got := range predict(t, regression{}, d).Values[0] {
		near.Check(t, "prediction", got, mat.Dot(x.RowView(i), &beta)/math.Sqrt(d.W[i]), 1e-11)
	}
}

func TestLogisticSolvesItsScoreEquationsAtAnyThreadCount(t *testing.T) {
	for _, n := range []int{300, 40000} {
		for _, weighted := range []bool{true, false} {
			d := simulated(n, 5, true)
			if !weighted {
				d.W = nil
			}
			out := predict(t, regression{}, d)
			for _, c := range d.X {
				score := num.MeanOf(n, d.W, func(i int) float64 {
					return (d.Y[i] - out.Values[0][i]) * (c.Values()[i] - 99) / 7
				})
				near.Check(t, "score", score, 0, float64(n)*1e-12)
			}
			again, err := regression{}.Predict(num.WithThreads(t.Context(), 7), d,
				learn.Query{Rows: d.Train, At: [][]learn.Setting{nil}}, 0)
			if err != nil || !reflect.DeepEqual(out, again) || len(out.Notes) > 0 {
				t.Errorf("%d rows: seven threads differ, or there are notes %v (%v)", n, out.Notes, err)
			}
		}
	}
}

func TestLevelsAndGapsGetTheirOwnMeans(t *testing.T) {
	nan := math.NaN()
	y := []float64{1, 3, 10, 20, 7, 0}
	for _, c := range []struct {
		x    *table.Column
		want []float64
	}{
		{table.Texts("x", []string{"a", "a", "b", "b", "", "new"}), []float64{2, 2, 15, 15, 7, 8.2}},
		{table.Numbers("x", []float64{1, 2, nan, nan, 4, 3}), []float64{1, 3, 15, 15, 7, 5}},
		{table.Numbers("x", []float64{1e200, 2e200, nan, nan, 4e200, 3e200}), []float64{1, 3, 15, 15, 7, 5}},
		{table.Numbers("x", []float64{5, 5, nan, nan, nan, 5}), []float64{2, 2, 37. / 3, 37. / 3, 37. / 3, 2}},
	} {
		d := learn.Data{X: []*table.Column{c.x}, Y: y, Train: all(5)}
		for i, got := range predict(t, regression{}, d).Values[0] {
			near.Check(t, "prediction", got, c.want[i], 1e-12)
		}
	}
}

func TestUselessColumnsAreNamedAndChangeNothing(t *testing.T) {
	for _, binary := range []bool{false, true} {
		d := simulated(200, 2, binary)
		want := predict(t, regression{}, d).Values[0]
		sum := num.Map(200, func(i int) float64 { return d.X[0].Values()[i] - 2*d.X[1].Values()[i] })
		d.X = append(d.X, table.Numbers("same", num.Filled(200, 0.1)), table.Numbers("sum", sum))
		out := predict(t, regression{}, d)
		if len(out.Notes) != 2 || out.Notes[0].Column != 2 || out.Notes[1].Column != 3 {
			t.Errorf("notes = %v", out.Notes)
		}
		for i, got := range out.Values[0] {
			near.Check(t, "prediction", got, want[i], 1e-10)
		}
	}
}

func TestSeparationIsNotedAndFinite(t *testing.T) {
	for _, c := range []struct{ x, y, want []float64 }{
		{[]float64{1, 2, 3, 4, 5, 6}, []float64{0, 0, 0, 1, 1, 1}, []float64{0, 0, 0, 1, 1, 1}},
		{[]float64{0, 0, 0, 0, 1, 1}, []float64{0, 0, 0, 1, 1, 1}, []float64{.25, .25, .25, .25, 1, 1}},
	} {
		out := predict(t, regression{}, learn.Data{
			X:      []*table.Column{table.Numbers("x", c.x)},
			Y:      c.y,
			Train:  all(6),
			Binary: true,
		})
		if len(out.Notes) != 1 {
			t.Errorf("notes = %v", out.Notes)
		}
		for i, got := range out.Values[0] {
			near.Check(t, "probability", got, c.want[i], 1e-8)
		}
	}
}

func TestAConstantTargetIsPredictedExactly(t *testing.T) {
	d := simulated(50, 2, true)
	d.Y = num.Filled(50, 1)
	if got := predict(t, regression{ridge: true}, d).Values[0]; !slices.Equal(got, d.Y) {
		t.Errorf("predictions = %v", got)
	}
}

func TestRareLevelsArePooled(t *testing.T) {
	d := simulated(3000, 0, false)
	d.X = []*table.Column{table.Texts("id", num.Map(3000, strconv.Itoa))}
	if notes := predict(t, regression{}, d).Notes; len(notes) != 1 || !strings.Contains(notes[0].Text, "3,000 levels") {
		t.Errorf("notes = %v", notes)
	}
}

func TestRidgeShrinksByItsPenaltyButSparesTheArm(t *testing.T) {
	// The columns are orthogonal, so a penalty of 1 halves the first one's coefficient of 4.
	d := learn.Data{
		X: []*table.Column{table.Numbers("x", []float64{-1, 1, -1, 1}), table.Numbers("arm", []float64{0, 0, 1, 1})},
		Y: []float64{-4, 4, -1, 7}, Train: all(4), Pooled: true,
	}
	at := []learn.Setting{{Column: 1, Value: 1}}
	for i, got := range predict(t, regression{ridge: true, penalty: 1}, d, at).Values[0] {
		near.Check(t, "prediction", got, []float64{1, 5, 1, 5}[i], 1e-12)
	}
}

func TestRidgeBeatsNoPenaltyWhenColumnsAreMany(t *testing.T) {
	for _, binary := range []bool{false, true} {
		d := simulated(2000, 60, binary)
		d.Train = all(100)
		loss := func(r regression) float64 {
			fitted := predict(t, r, d).Values[0]
			return num.MeanOf(1900, nil, func(i int) float64 {
				return (d.Y[100+i] - fitted[100+i]) * (d.Y[100+i] - fitted[100+i])
			})
		}
		chosen := loss(regression{ridge: true})
		none := loss(regression{})
		flat := loss(regression{ridge: true, penalty: 1e6})
		if !near.AtMost(chosen, 0.85*min(none, flat)) {
			t.Errorf("binary %v: loss %v, against %v without a penalty and %v with a huge one",
				binary, chosen, none, flat)
		}
	}
}

func TestInfluenceIsTheDerivativeInARowsWeight(t *testing.T) {
	for _, binary := range []bool{false, true} {
		d := simulated(90, 3, binary)
		d.Train = all(60)
		gradient := num.Map(90, func(i int) float64 { return float64(i%4) / 90 })
		fitted := predict(t, regression{}, d).Values[0]
		in, err := NewInfluence(t.Context(), d, fitted)
		if err != nil {
			t.Fatal(err)
		}
		got := in.Of(gradient)
		for _, j := range []int{0, 17, 59, 70} {
			moved := d
			moved.W = slices.Clone(d.W)
			moved.W[j] *= 1 + 1e-4
			near.Check(t, "influence", got[j],
				(num.Dot(gradient, predict(t, regression{}, moved).Values[0])-num.Dot(gradient, fitted))/1e-4, 1e-5)
		}
	}
}

func BenchmarkMillionRows(b *testing.B) {
	for _, binary := range []bool{false, true} {
		d := simulated(1_000_000, 30, binary)
		d.W = nil
		b.Run(map[bool]string{false: "squares", true: "logistic"}[binary], func(b *testing.B) {
			for b.Loop() {
				predict(b, regression{}, d)
			}
		})
	}
}

func TestALargeFitKeepsAColumnThatItsSampleMisses(t *testing.T) {
	// The column marks rows 100 to 139, which lie between two runs of the sample. Their residuals must sum to zero.
	const n = 40_000
	for _, binary := range []bool{false, true} {
		d := simulated(n, 2, binary)
		d.W = nil
		d.X = append(d.X, table.Numbers("rare", slices.Replace(make([]float64, n), 100, 140, num.Filled(40, 1)...)))
		fitted := predict(t, regression{}, d).Values[0]
		near.Check(t, "their fitted mean", num.Mean(fitted[100:140], nil), num.Mean(d.Y[100:140], nil), 1e-5)
	}
}
