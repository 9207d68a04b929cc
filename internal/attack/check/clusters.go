package check

import (
	"context"
	"fmt"

	"github.com/causal/causal/internal/base/num"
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
		seen := map[int32]bool{}
		for i, c := range s.Clusters {
			if holds(i) {
				seen[c] = true
			}
		}
		return len(seen)
	}
	fewest := count(func(int) bool { return true })
	message := fmt.Sprintf("The data has %s.", num.Counted(fewest, "cluster"))
	for _, g := range in.Assignments {
		for _, arm := range []float64{1, 0} {
			if n := count(func(i int) bool { return g.A[i] == arm }); n < fewest {
				fewest = n
				message = fmt.Sprintf("The arm with the fewest clusters, %s, has %s.", armName(g, arm), num.Count(n))
			}
		}
	}
	const advice = "With so few, the interval is likely too narrow, " +
		"and the effect cannot be told from whatever else marks those clusters out. Gather more clusters."
	return l.Judge(float64(fewest), message, advice)
}

// clusters also warns where the design found one of its comparisons thin, in clusters or in units.
func clusters(_ context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	f := countClusters(in, l)
	if in.Thin != "" && f.Advice == "" {
		f.Status, f.Message, f.Advice = result.Warn, in.Thin, in.ThinAdvice
	}
	return f, nil
}
