package infer

import (
	"fmt"
	"math"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
)

// Pool combines the intervals of repeated splits: the median estimate τ, with
// the median of V + (τ_s - τ)² as its variance (Chernozhukov et al., 2018).
func Pool(repeats []estimators.Interval, level float64) estimators.Interval {
	each := func(f func(estimators.Interval) float64) float64 {
		values := num.Map(len(repeats), func(s int) float64 { return f(repeats[s]) })
		if math.IsNaN(num.Sum(values)) {
			return math.NaN()
		}
		return num.Median(values)
	}
	tau := each(func(r estimators.Interval) float64 { return r.Estimate })
	variance := each(func(r estimators.Interval) float64 { return r.Variance + (r.Estimate-tau)*(r.Estimate-tau) })
	return Around(tau, variance, repeats[0].DF, level)
}

// Around returns the interval of an estimate whose variance is already known.
// A df of 0 makes it normal.
func Around(estimate, variance, df, level float64) estimators.Interval {
	se := math.Sqrt(variance)
	half := num.Critical(level, df) * se
	return estimators.Interval{
		Estimate: estimate, Variance: variance, StdError: se,
		Low: estimate - half, High: estimate + half, PValue: num.PValue(estimate/se, df), DF: df,
	}
}

// Reported returns an interval in the form of results.json.
func Reported(i estimators.Interval) result.Interval {
	return result.Interval{
		Estimate: result.Number(i.Estimate), StdError: result.Number(i.StdError),
		CILow: result.Number(i.Low), CIHigh: result.Number(i.High),
	}
}

// Span writes an estimate and its interval for a sentence.
func Span(i result.Interval, level float64) string {
	if !num.Finite(float64(i.StdError)) {
		return num.Format(float64(i.Estimate))
	}
	return fmt.Sprintf("%s (%s interval %s to %s)", num.Format(float64(i.Estimate)),
		num.Percent(level), num.Format(float64(i.CILow)), num.Format(float64(i.CIHigh)))
}
