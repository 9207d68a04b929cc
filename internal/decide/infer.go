package decide

import (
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
	i := estimators.Infer(e, clusters, level)
	_, influence := e.Influence()
	return result.Estimate{
		Interval: infer.Reported(i),
		Variance: result.Number(i.Variance), PValue: result.Number(i.PValue),
		N: len(influence), VarianceMethod: string(e.Basis),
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
