package decide

import (
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/stat/infer"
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
	return InferFrom(e, infer.Sides{}, infer.Sampling{Clusters: clusters}, level)
}

// InferFrom is [Infer] given what e rests on. A difference whose sides have no weight is zero by
// definition, as between a policy and itself. Otherwise an interval of no width is withheld.
func InferFrom(e estimators.Estimate, sides infer.Sides, drawn infer.Sampling, level float64) result.Estimate {
	const rounding = 1e-14
	i, method := drawn.Infer(e, level), string(e.Basis)
	if thin := drawn.Thin(sides, e, i); thin != nil {
		i, method = thin.Interval(i, level), thin.Method
	}
	identity := sides.Arm != nil && slices.Max(sides.Weight) == 0
	if !identity && (!sides.Support(e) || i.StdError <= rounding*math.Abs(i.Estimate)) {
		i = infer.Withheld(i)
	}
	_, influence := e.Influence()
	return result.Estimate{
		Interval: infer.Reported(i),
		Variance: result.Number(i.Variance), PValue: result.Number(i.PValue),
		N: len(influence), VarianceMethod: method,
	}
}

// FewestHeldOut is the number of held-out episodes below which their verdict is not worth giving.
const FewestHeldOut = 10

// HeldOut is the worth of a policy on episodes that had no part in choosing it.
type HeldOut struct {
	Value result.Interval `json:"value"`
	Gain  result.Interval `json:"gain"` // over the logging policy
	N     int             `json:"n"`
}
