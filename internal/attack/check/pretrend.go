package check

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/pipeline/result"
)

var pretrendLimits = limits{warn: 0.05, fail: 0.01, below: true}

// pretrend judges the joint test that the groups moved in parallel before
// treatment. With several outcomes it takes the least p-value, times their number.
func pretrend(_ context.Context, in Input, l limits) (finding, error) {
	tests := slices.DeleteFunc(slices.Clone(in.Pretrends), func(t design.Pretrend) bool { return math.IsNaN(t.PValue) })
	if len(tests) == 0 {
		return skipped("It needs an outcome seen in at least two periods before treatment."), nil
	}
	worst := slices.MinFunc(tests, func(a, b design.Pretrend) int { return cmp.Compare(a.PValue, b.PValue) })
	p := min(1, worst.PValue*float64(len(tests)))
	f := l.verdict(p, fmt.Sprintf("Before treatment, the treated and the controls were already drifting apart in %s (joint p = %s).", worst.Outcome, num.Format(p)),
		"Look at the event study. Adjust for what drives the trends, or set `anticipation` if the drift comes just before adoption.")
	if f.Section = design.EventSection; f.Status == result.Pass {
		f.Message = fmt.Sprintf("No drift between the treated and the controls shows before treatment (joint p = %s). That does not prove that trends stay parallel after it.", num.Format(p))
	}
	for _, t := range in.Pretrends {
		for _, k := range t.Placebos {
			e := in.Estimates[k]
			f.placebos = append(f.placebos, result.Placebo{
				Kind: "pretrend", Name: e.By.String(), Outcome: e.Outcome, By: e.By, Interval: e.Interval, PValue: e.PValue, Passed: !(e.CILow > 0 || e.CIHigh < 0),
			})
		}
	}
	return f, nil
}
