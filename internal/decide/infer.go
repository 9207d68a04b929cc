package decide

import (
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/fault"
	"github.com/causal/causal/pipeline/result"
)

// CheckLevel refuses a confidence level that is not one.
func CheckLevel(level float64) error {
	if level >= 0.5 && level < 1 {
		return nil
	}
	return fault.New("--level is %v, and must be at least 0.5 and below 1", level).Try("write 95%% as 0.95")
}

// Infer returns e with its interval, in the form of results.json. The caller names it.
func Infer(e estimators.Estimate, clusters []int32, level float64) result.Estimate {
	i := estimators.Infer(e, clusters, level)
	_, influence := e.Influence()
	return result.Estimate{
		Interval: result.Interval{
			Estimate: result.Number(i.Estimate), StdError: result.Number(i.StdError), CILow: result.Number(i.Low), CIHigh: result.Number(i.High),
		},
		Variance: result.Number(i.Variance), PValue: result.Number(i.PValue), N: len(influence), VarianceMethod: string(e.Basis),
	}
}

// Point returns an estimate that has no interval.
func Point(value float64) result.Interval {
	return result.Interval{Estimate: result.Number(value), StdError: None(), CILow: None(), CIHigh: None()}
}

// Solve returns x with a·x = b, for a square a stored by rows, or false if a
// is singular. Unlike [num.Solver], it does not need a to be symmetric.
func Solve(a, b []float64) ([]float64, bool) {
	n, x := len(b), slices.Clone(b)
	rows := slices.Collect(slices.Chunk(slices.Clone(a), n))
	size := max(slices.Max(a), -slices.Min(a))
	for k := range n {
		pivot := k
		for i := k + 1; i < n; i++ {
			if math.Abs(rows[i][k]) > math.Abs(rows[pivot][k]) {
				pivot = i
			}
		}
		rows[k], rows[pivot], x[k], x[pivot] = rows[pivot], rows[k], x[pivot], x[k]
		if !(math.Abs(rows[k][k]) > 1e-12*size) {
			return nil, false
		}
		for i := k + 1; i < n; i++ {
			if factor := rows[i][k] / rows[k][k]; factor != 0 {
				for j := k; j < n; j++ {
					rows[i][j] -= factor * rows[k][j]
				}
				x[i] -= factor * x[k]
			}
		}
	}
	for k := n - 1; k >= 0; k-- {
		for j := k + 1; j < n; j++ {
			x[k] -= rows[k][j] * x[j]
		}
		x[k] /= rows[k][k]
	}
	return x, true
}

// FewestHeldOut is the number of held-out episodes below which their verdict is not worth giving.
const FewestHeldOut = 10

// HeldOut is the worth of a policy on episodes that had no part in choosing it.
type HeldOut struct {
	Value result.Interval `json:"value"`
	Gain  result.Interval `json:"gain"` // over the logging policy
	N     int             `json:"n"`
}
