package adjustment

import (
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/io/table"
)

// slowMatching warns where the search for neighbours will compare over a billion pairs of rows. Its tree spares
// comparisons only while the rows far outnumber 2^columns; past that, time grows with the square of the rows.
func slowMatching(s study.Study) string {
	const slowPairs = 1e9
	if !slices.Contains(s.Spec.Estimators, matchingEstimator) || s.Spec.Matching.Distance != onCovariates {
		return ""
	}
	exact, _ := s.Covariates("matching.exact", s.Spec.Matching.Exact) // Binding has checked them.
	visited := 8.0
	for _, c := range s.X {
		switch {
		case slices.Contains(exact, c):
		case c.Kind() == table.Binary:
			visited *= math.Sqrt2
		default:
			visited *= 2
		}
	}
	sizes := []float64{float64(s.Len())}
	if strata := cells(exact); strata != nil {
		sizes = make([]float64, slices.Max(strata)+1)
		for _, stratum := range strata {
			sizes[stratum]++
		}
	}
	pairs := 0.0
	for _, rows := range sizes {
		pairs += rows * min(rows, visited)
	}
	if pairs*float64(len(s.Outcomes)*s.Runs()) < slowPairs {
		return ""
	}
	return fmt.Sprintf("matching %s on %s will be slow, since each row is compared with many of the others. "+
		"To save time, set `matching: {distance: propensity}`, or match some covariates with `exact`",
		num.Counted(s.Len(), "row"), num.Counted(len(s.X)-len(exact), "covariate"))
}
