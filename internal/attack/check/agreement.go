package check

import (
	"context"
	"fmt"
	"math"

	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// agreement asks whether estimators that lean on different models tell the same
// story. Its value is the widest gap between two of them, in the larger of their standard errors.
func agreement(_ context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	var compared []result.Estimate
	for _, e := range in.Estimates {
		estimator, _ := in.Study.Design.Estimator(e.Estimator)
		if interpret.IsOverall(e.By) && !estimator.Rough && e.StdError > 0 {
			compared = append(compared, e)
		}
	}
	widest, message := -1.0, ""
	for k, e := range compared {
		for _, other := range compared[:k] {
			gap := math.Abs(float64(e.Estimate-other.Estimate)) / float64(max(e.StdError, other.StdError))
			sameRows := e.By.String() == other.By.String()
			if e.Outcome == other.Outcome && e.Estimand == other.Estimand && sameRows && gap > widest {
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
		return study.Skipped("The study has no two adjusted estimators of one effect to compare."), nil
	}
	const advice = "One of the two models is probably off. " +
		"Prefer a doubly robust estimator such as aiptw, and look at overlap and balance."
	return l.Judge(widest, message, advice), nil
}
