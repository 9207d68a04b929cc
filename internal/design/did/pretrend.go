package did

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

const noPast = "It needs an outcome seen in at least two periods before treatment."

var pretrendCheck = study.Check{
	Name: "pretrend", Limits: study.Limits{Warn: 0.05, Fail: 0.01, Below: true}, Run: judgePretrends, Absent: noPast,
}

// A pretrend is the joint test that an outcome's cells before treatment are all zero.
type pretrend struct {
	trend
	p      float64
	method string // how they were tested, to complete "by ..."
}

// before returns the events before the base period.
func (t trend) before(anticipation int) []event {
	return slices.DeleteFunc(slices.Clone(t.events), func(e event) bool { return e.lag >= -1-anticipation })
}

func effectsOf(events []event) []int {
	return num.Map(len(events), func(k int) int { return events[k].effect })
}

// testPretrend uses Wald's test of the cells. Where their covariance cannot be
// estimated that test rejects far too often, and the event study's largest departure stands in.
func testPretrend(found *study.Findings, t trend) pretrend {
	if !t.thin && len(t.placebos) <= mostJoint {
		if test := found.Joint(t.placebos).AllZero(); !math.IsNaN(test.PValue) {
			return pretrend{t, test.PValue, "a joint Wald test"}
		}
	}
	test := pretrend{t, math.NaN(), "the largest of their averages by event time, with Bonferroni's correction " +
		"(the groups are too small for a Wald test of so many)"}
	adjusted := slices.DeleteFunc(found.Holm(effectsOf(t.before(found.Study.Spec.Anticipation))), math.IsNaN)
	if len(adjusted) > 0 {
		test.p = slices.Min(adjusted)
	}
	return test
}

// judgePretrends judges the joint test that the groups moved in parallel before
// treatment. With several outcomes it takes the least p-value, times their number.
func judgePretrends(_ context.Context, c study.Case, l study.Limits) (study.Verdict, error) {
	e, hasCells := c.Evidence.(*evidence)
	if !hasCells {
		return study.Skipped(noPast), nil
	}
	tests := slices.DeleteFunc(slices.Clone(e.pretrends), func(t pretrend) bool { return math.IsNaN(t.p) })
	if len(tests) == 0 {
		return study.Skipped(noPast), nil
	}
	worst := slices.MinFunc(tests, func(a, b pretrend) int { return cmp.Compare(a.p, b.p) })
	p := min(1, worst.p*float64(len(tests)))
	v := l.Judge(p,
		fmt.Sprintf("Before treatment, the treated and the controls were already drifting apart in %s (joint p = %s).",
			worst.outcome, num.Format(p)),
		"Look at the event study. Adjust for what drives the trends, "+
			"or set `anticipation` if the drift comes just before adoption.")
	v.Section = eventSection
	if v.Status == result.Pass {
		v.Message = fmt.Sprintf("No drift between the treated and the controls shows before treatment (joint p = %s). "+
			"That does not prove that trends stay parallel after it.", num.Format(p))
	}
	for _, t := range e.pretrends {
		for _, k := range t.placebos {
			cell := c.Estimates[k]
			v.Placebos = append(v.Placebos, result.Placebo{
				Kind: "pretrend", Name: cell.By.String(), Outcome: cell.Outcome, By: cell.By,
				Interval: cell.Interval, PValue: cell.PValue, Passed: !(cell.CILow > 0 || cell.CIHigh < 0),
			})
		}
	}
	return v, nil
}
