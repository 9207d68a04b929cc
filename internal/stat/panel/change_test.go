package panel_test

import (
	"testing"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/stat/panel"
)

func TestDoublyRobustIsTheGeneralEstimator(t *testing.T) {
	const n = 40
	random := num.Seed(1).Rand()
	uniform := func() []float64 { return num.Map(n, func(int) float64 { return 0.1 + 0.8*random.Float64() }) }
	s := estimators.Sample{
		Y: uniform(), W: uniform(), A: num.Map(n, func(i int) float64 { return num.Indicator(i%3 == 0) }),
	}
	// Any linear map of the gradient will show a slip in it.
	correction := func(d estimators.Predictions) (estimators.Estimate, error) {
		return estimators.New(0, nil, num.Map(n, func(i int) float64 { return 3*d.Q0[n-1-i] + 7*d.G[i] })), nil
	}
	for variant := range 4 {
		p, normalize := estimators.Predictions{Q0: uniform(), G: uniform()}, variant%2 == 1
		if variant >= 2 {
			p.Correction = correction
		}
		want, err := estimators.AIPTW(s, p, estimators.Options{Estimand: estimators.ATT, Normalize: normalize})
		got, other := panel.DoublyRobust(s, p, normalize)
		if err != nil || other != nil || got.Basis != want.Basis {
			t.Fatal(err, other, got.Basis, want.Basis)
		}
		near.Check(t, "the estimate", got.Value, want.Value, 1e-8)
		near.Check(t, "the gap in influence", estimators.Infer(got.Minus(want.Estimate), nil, 0.95).StdError, 0, 1e-8)
	}
}
