package rules

import (
	"math"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/dense"
	"github.com/causal/causal/nuisance/internal/learn/terms"
)

func TestARegressionKeepsUpWithItsTerms(t *testing.T) {
	d, _ := world(100, false, func(x []float64) float64 { return x[0] - x[1] + x[3] })
	flat := terms.NewSample(d, terms.NewTarget(d), dense.New(d), 1, 1).Flatten()
	r, pair := newRegression(flat, 8), new([2]candidate)
	for feature := range 5 {
		pair[1] = candidate{term: terms.Of(feature), ridge: 2}
		r.measure(pair)
		r.weigh(&pair[1])
		r.add(&pair[1])
	}
	r.drop(1)
	r.drop(0)

	columns := num.Map(len(r.terms), func(j int) []float64 {
		values := make([]float32, len(flat.Root))
		flat.Fill(values, r.terms[j])
		return num.Map(100, func(i int) float64 { return float64(values[i]) })
	})
	y := num.Map(100, func(i int) float64 { return float64(flat.Response[i]) })
	gram := num.Map(9, func(k int) float64 { return num.Dot(columns[k/3], columns[k%3]) + 2*num.Indicator(k/3 == k%3) })
	target := num.Map(3, func(j int) float64 { return num.Dot(columns[j], y) })
	beta := num.NewSolver(gram, 3).Solve(target)
	near.CheckAll(t, "the coefficients", r.beta, beta, 1e-5)
	near.Check(t, "the squared residuals and the penalty", r.rest, num.Dot(y, y)-num.Dot(beta, target), 1e-3)
}

func TestTheMeanOfManyModelsBeatsTheBest(t *testing.T) {
	const rows = 600
	d, truth := world(rows, false, func(x []float64) float64 {
		return math.Sin(1.5*x[0]) + 0.4*x[1]*x[1] + math.Tanh(2*x[2])*max(x[3], 0) + 0.3*math.Abs(x[4])
	})
	missed := func(l learner) float64 {
		q := learn.Query{Rows: num.Every(len(d.Y))[rows:], At: [][]learn.Setting{nil}}
		out, err := l.Predict(t.Context(), d, q, 1)
		if err != nil {
			t.Fatal(err)
		}
		return num.MeanOf(heldOut, nil, func(i int) float64 {
			miss := out.Values[0][i] - truth[rows+i]
			return miss * miss
		})
	}
	if mean, best := missed(learner{averages: true}), missed(learner{}); !near.AtMost(mean, 0.85*best) {
		t.Errorf("the mean's squared error is %.3f, and the best model's %.3f", mean, best)
	}
}
