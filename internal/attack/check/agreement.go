package check

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/pipeline/result"
)

// agreement is [widestGap], and also warns of groups that rest on a model which does not know them.
func agreement(_ context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	v := widestGap(in, l)
	if why := in.Study.Blindness(); why != "" && in.Study.Spec.Estimators[0] == study.PlugIn && v.Advice == "" {
		v.Status, v.Message = result.Warn, why
		v.Advice = "Add that column to the `covariates`, or put `aiptw` first among the `estimators`."
	}
	return v, nil
}

// widestGap asks whether estimators that lean on different models tell the same
// story. Its value is the widest gap between two of them, in the larger of their standard errors.
func widestGap(in study.Case, l study.Limits) study.Verdict {
	if r := in.Rival; r != nil {
		f := l.Judge(r.Gap, r.Message, r.Advice)
		f.Section = r.Section
		if r.Doubt != "" && f.Status == result.Pass {
			f.Status, f.Message, f.Advice = result.Warn, strings.TrimSpace(r.Doubt+" "+r.Message), r.Advice
		}
		return f
	}
	var compared []result.Estimate
	for _, e := range in.Estimates {
		estimator, _ := in.Study.Design.Estimator(e.Estimator)
		if interpret.IsForAll(e) && !estimator.Rough && e.StdError > 0 {
			compared = append(compared, e)
		}
	}
	aside := ""
	compared = slices.DeleteFunc(slices.Clone(compared), func(e result.Estimate) bool {
		excused := outvoted(in, e, compared, l)
		if excused && aside == "" {
			aside = fmt.Sprintf(" That leaves out %s, which trusts one model and makes the same adjustment, "+
				"only by somewhat more or less.", e.Estimator)
		}
		return excused
	})
	widest, message := -1.0, ""
	for k, e := range compared {
		for _, other := range compared[:k] {
			if gap := gapBetween(e, other); sameEffect(e, other) && e.Estimand == other.Estimand && gap > widest {
				u := unitOf(in, e.Outcome)
				widest = gap
				message = fmt.Sprintf("The estimators differ by up to %.1f standard errors: "+
					"for %s, %s gives %s and %s gives %s.", gap,
					qualified(e.Outcome, e.By), other.Estimator, u.digits(other.Estimate),
					e.Estimator, u.amount(e.Estimate))
			}
		}
	}
	if widest < 0 {
		return study.Skipped("The study has no two adjusted estimators of one effect to compare.")
	}
	const advice = "One of the two models is probably off. " +
		"Prefer a doubly robust estimator such as aiptw, and look at overlap and balance."
	return l.Judge(widest, message+aside, advice)
}

func sameEffect(a, b result.Estimate) bool {
	return a.Outcome == b.Outcome && a.By.String() == b.By.String()
}

func gapBetween(a, b result.Estimate) float64 {
	return math.Abs(float64(a.Estimate-b.Estimate)) / float64(max(a.StdError, b.StdError))
}

// outvoted reports whether e's disagreement casts no doubt on the primary estimate. With many covariates, a right
// model is still fitted too tightly or too loosely, and an estimator that trusts it alone misses by a part of the
// adjustment. So e is excused if another agrees with the primary, and it misses by under half of the adjustment.
func outvoted(in study.Case, e result.Estimate, compared []result.Estimate, l study.Limits) bool {
	p := slices.IndexFunc(compared, func(c result.Estimate) bool { return c.Primary && sameEffect(c, e) })
	u := slices.IndexFunc(in.Estimates, func(c result.Estimate) bool {
		return c.Estimator == arms.Difference && sameEffect(c, e)
	})
	if p < 0 || u < 0 || e.Primary {
		return false
	}
	primary := compared[p]
	seconded := slices.ContainsFunc(compared, func(c result.Estimate) bool {
		return !c.Primary && sameEffect(c, e) && c.Estimand == e.Estimand && gapBetween(c, primary) <= l.Warn/2
	})
	miss, adjustment := e.Estimate-primary.Estimate, in.Estimates[u].Estimate-primary.Estimate
	return seconded && gapBetween(e, primary) > l.Warn/2 && math.Abs(float64(miss)) < math.Abs(float64(adjustment))/2
}
