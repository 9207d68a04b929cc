package rules

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/dense"
	"github.com/causal/causal/nuisance/internal/learn/terms"
)

const heldOut = 1000

// world returns n training rows and then some held out, of five normal features, and each row's true mean.
func world(n int, binary bool, mean func(x []float64) float64) (d learn.Data, truth []float64) {
	random := num.Seed(1).Rand()
	rows := num.Map(n+heldOut, func(int) []float64 {
		return num.Map(5, func(int) float64 { return random.NormFloat64() })
	})
	d = learn.Data{Train: num.Every(n), Binary: binary}
	for j := range 5 {
		d.X = append(d.X, table.Numbers("x", num.Map(len(rows), func(i int) float64 { return rows[i][j] })))
	}
	truth = num.Map(len(rows), func(i int) float64 { return mean(rows[i]) })
	d.Y = num.Map(len(rows), func(i int) float64 {
		if binary {
			return num.Indicator(random.Float64() < truth[i])
		}
		return truth[i] + random.NormFloat64()
	})
	return d, truth
}

func predict(t *testing.T, d learn.Data, at ...learn.Setting) []float64 {
	t.Helper()
	out, err := learner{}.Predict(t.Context(), d, learn.Query{Rows: num.Every(len(d.Y)), At: [][]learn.Setting{at}}, 1)
	if err != nil {
		t.Fatal(err)
	}
	return out.Values[0]
}

func TestItFindsEachKindOfTerm(t *testing.T) {
	corner := func(x []float64) float64 { return num.Indicator(x[0] > 0.3 && x[1] < 0.5) }
	// Each limit is a small part of the error of the best straight line, which follows it.
	for name, c := range map[string]struct {
		rows   int
		binary bool
		mean   func(x []float64) float64
		most   float64
	}{
		"nothing":   {2000, false, func([]float64) float64 { return 7 }, 0.1},
		"a hinge":   {2000, false, func(x []float64) float64 { return 3 * max(x[2]-0.5, 0) }, 0.2}, // 0.8
		"a product": {2000, false, func(x []float64) float64 { return 2 * x[0] * x[3] }, 0.2},      // 2
		"a rule":    {2000, false, func(x []float64) float64 { return 4 * corner(x) }, 0.35},       // 1.3
		"a chance":  {4000, true, func(x []float64) float64 { return 0.2 + 0.6*corner(x) }, 0.06},  // 0.2
		"more rows than are searched": {
			14_000 + 2000, false, func(x []float64) float64 { return 2 * x[0] * x[3] }, 0.06, // 2
		},
	} {
		d, truth := world(c.rows, c.binary, c.mean)
		got, want := predict(t, d)[c.rows:], truth[c.rows:]
		mse := num.MeanOf(heldOut, nil, func(i int) float64 { return (got[i] - want[i]) * (got[i] - want[i]) })
		near.Check(t, name+": the error on new rows", math.Sqrt(mse), 0, c.most)
	}
}

func TestAConfoundersEffectIsNotCreditedToTheArm(t *testing.T) {
	// The arms differ by about 5 through x0 alone. The standard error of the effect of 0.5 is about 0.05.
	d, _ := world(3000, false, func(x []float64) float64 { return 4 * x[0] })
	arm := num.Map(len(d.Y), func(i int) float64 { return num.Indicator(d.X[0].Values()[i]+d.X[4].Values()[i] > 0) })
	d.X[4], d.Pooled = table.Numbers("arm", arm), true
	for i := range d.Y {
		d.Y[i] += 0.5 * arm[i]
	}
	meanAt := func(arm float64) float64 { return num.Mean(predict(t, d, learn.Setting{Column: 4, Value: arm}), nil) }
	near.Check(t, "the effect", meanAt(1)-meanAt(0), 0.5, 0.15)
}

func TestChosenTermsAreFittedByWeightedLeastSquaresWithoutShrinkage(t *testing.T) {
	// The weighted means of the two groups are (3·0 + 4)/4 and (10 + 3·14)/4.
	d := learn.Data{
		X:     []*table.Column{table.Numbers("x", slices.Repeat([]float64{0, 0, 1, 1}, 20))},
		Y:     slices.Repeat([]float64{0, 4, 10, 14}, 20),
		W:     slices.Repeat([]float64{3, 1, 1, 3}, 20),
		Train: num.Every(80),
	}
	near.CheckAll(t, "the predictions", predict(t, d)[:4], []float64{1, 1, 13, 13}, 1e-4)
	d.Y = num.Filled(80, 6)
	near.CheckAll(t, "the predictions of a constant", predict(t, d), d.Y, 0)
}

func TestTheSearchDropsATermThatLaterOnesExplain(t *testing.T) {
	// y = u + v. Their noisy sum, the decoy, explains 8/9 of it alone, and nothing beside them.
	column := func(values ...float64) *table.Column { return table.Numbers("x", slices.Repeat(values, 25)) }
	d := learn.Data{
		X:     []*table.Column{column(-1, -1, 1, 1), column(-1, 1, -1, 1), column(-1.5, -0.5, -0.5, 2.5)},
		Y:     slices.Repeat([]float64{-2, 0, 0, 2}, 25),
		Train: num.Every(100),
	}
	s := terms.NewSample(d, terms.NewTarget(d), dense.New(d), 1, 1)
	w, err := start(t.Context(), s, slices.Concat(s.Free(), s.Linear()), 1)
	if err != nil {
		t.Fatal(err)
	}
	w.price = num.Filled(4, 2)
	if err := w.forward(t.Context()); err != nil || len(w.chosen) != 4 || w.chosen[1] != 3 {
		t.Fatalf("going forward chose %v (%v), want all, with the decoy first", w.chosen, err)
	}
	if err := w.search(t.Context()); err != nil || !slices.Equal(slices.Sorted(slices.Values(w.chosen)), indices(3)) {
		t.Fatalf("the search chose %v (%v), want the intercept, u and v", w.chosen, err)
	}
	// The standard deviation of y is √2.
	near.CheckAll(t, "the coefficients", w.model().Beta, []float64{0, 1 / math.Sqrt2, 1 / math.Sqrt2}, 1e-5)
}

func TestARuleThatHoldsOneClassStaysShortOfCertainty(t *testing.T) {
	x := slices.Repeat([]float64{0, 1}, 50)
	got := predict(t, learn.Data{X: []*table.Column{table.Numbers("x", x)}, Y: x, Train: num.Every(100), Binary: true})
	// The log odds are ±b, where the prior's pull of b/2 meets the data's of 100/(1 + e^b): b is 3.914.
	near.CheckAll(t, "the chances", got[:2], []float64{0.0196, 0.9804}, 0.003)
}

func TestAFitStopsWhenItsContextEnds(t *testing.T) {
	d, _ := world(100, false, func(x []float64) float64 { return x[0] })
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := learner{}.Predict(ctx, d, learn.Query{Rows: d.Train, At: [][]learn.Setting{nil}}, 1)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v, want the context's", err)
	}
}
