package check

import (
	"context"
	"fmt"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/internal/stat/absorb"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
)

// countClusters asks whether each arm has enough clusters for a clustered variance to
// be trusted. Its value is the number in the arm with the fewest.
func countClusters(in study.Case, l study.Limits) study.Verdict {
	s := in.Study
	if s.Clusters == nil {
		return study.Skipped("The study names no clusters.")
	}
	count := func(holds func(i int) bool) int {
		return s.CountIndependent(num.Where(s.Len(), holds))
	}
	fewest := absorb.Numbered(s.Clusters).Seen()
	message := fmt.Sprintf("The data has %s.", num.Counted(fewest, "cluster"))
	if second := s.Sampling().Second; second != nil && absorb.Numbered(second).Seen() < fewest {
		fewest = absorb.Numbered(second).Seen()
		message = fmt.Sprintf("The data has %s by %s.", num.Counted(fewest, "cluster"), s.Spec.SecondCluster)
	}
	for _, g := range in.Assignments {
		for _, arm := range []float64{1, 0} {
			if n := count(func(i int) bool { return g.A[i] == arm }); n < fewest {
				fewest = n
				message = fmt.Sprintf("The arm with the fewest clusters, %s, has %s.", armName(g, arm), num.Count(n))
			}
		}
	}
	const advice = "With so few, the effect is hard to tell from whatever else marks those clusters out. " +
		"Gather more clusters."
	if in.Borrows {
		l = l.Unless(3, study.Never)
	}
	return l.Judge(float64(fewest), message, advice)
}

// clusters also warns where the design found one of its comparisons thin, in clusters or in units,
// and where the primary estimator has no estimate or no interval to give.
func clusters(_ context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	f := countClusters(in, l)
	f.Sampled = in.Study.Clusters != nil
	if in.Thin != "" && f.Advice == "" {
		f.Status, f.Message, f.Advice = result.Warn, in.Thin, in.ThinAdvice
	}
	if status, message := unmeasured(in.Estimates); status == result.Fail || status == result.Warn && f.Advice == "" {
		f.Status, f.Message = status, message
		f.Advice = "Too few rows or clusters vary for that. Gather more, merge small groups, " +
			"or remove any covariate that the outcome is computed from."
	}
	return f, nil
}

// unmeasured fails a headline that is not a number, and warns of any other gap in the primary estimates.
func unmeasured(estimates []result.Estimate) (status result.Status, message string) {
	var which []string
	for _, e := range estimates {
		if interpret.IsHeadline(e) && !num.Finite(float64(e.Estimate)) {
			return result.Fail, fmt.Sprintf("The effect on %s could not be estimated.", study.Subject(e))
		}
		if e.Primary && !num.Finite(float64(e.CIHigh-e.CILow)) {
			which = append(which, study.Subject(e))
		}
	}
	if which == nil {
		return result.Pass, ""
	}
	return result.Warn, fmt.Sprintf("There is no interval for the effect on %s.", study.Some(which))
}
