package interrupted

import (
	"math"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
)

// The filter must agree with kriging on the whole covariance matrix.
func TestTheFilterIsGeneralisedLeastSquares(t *testing.T) {
	const start = 6
	places, y := []float64{0, 1, 2, 4, 5, 6, 7, 9, 10}, []float64{1, 3, 2, 5, 4, 4, 9, 7, 8}
	n, ones := noise{0.8, 0.6}, num.Filled(len(y), 1)
	covariance := func(i, j int) float64 {
		return 0.6/(1-0.64)*math.Pow(0.8, math.Abs(places[i]-places[j])) + 0.4*num.Indicator(i == j)
	}
	past := num.NewSolver(num.Map(start*start, func(k int) float64 { return covariance(k/start, k%start) }), start)
	precision := num.Sum(past.Solve(ones))
	level := num.Sum(past.Solve(y)) / precision
	residuals := num.Map(start, func(i int) float64 { return y[i] - level })
	scale := num.Dot(past.Solve(residuals), residuals) / (start - 1)
	// The last two periods' mean has these covariances with the past, and with itself.
	with := num.Map(start, func(i int) float64 { return (covariance(i, 7) + covariance(i, 8)) / 2 })
	own, weights := (covariance(7, 7)+covariance(7, 8))/2, past.Solve(with)
	left := 1 - num.Sum(weights)

	columns := [][]float64{ones, y}
	r := regress(n, places[:start], columns)
	gap, variance := forecast{places, columns, start, []regression{r}, []float64{1}}.gap(7, 9)
	near.Check(t, "the gap", gap, 7.5-level-num.Dot(weights, residuals), 1e-10)
	near.Check(t, "its variance", variance, scale*(own-num.Dot(weights, with)+left*left/precision), 1e-10)
}
