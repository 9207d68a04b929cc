package estimators

import (
	"math"

	"github.com/causal/causal/internal/base/num"
)

// An Interval is an estimate with its uncertainty.
type Interval struct {
	Estimate  float64
	Variance  float64
	StdError  float64
	Low, High float64
	PValue    float64 // two-sided, against an effect of zero
	DF        float64 // the degrees of freedom of Student's t, or 0 for the normal
}

// Infer returns e's confidence interval at a level such as 0.95.
//
// The variance is the sum of squared influence. With clusters, which number each
// unit's cluster from 0, influence is first summed within each of the G clusters
// that e draws on, the variance is multiplied by G/(G-1), and the interval uses
// t with G-1 degrees of freedom. From a single unit or cluster, or if a unit has
// no cluster, it is NaN, as are its ends at a level that is not between 0 and 1.
func Infer(e Estimate, clusters []int32, level float64) Interval {
	totals := e.infl
	if clusters != nil {
		totals = clusterTotals(e, clusters)
	}
	variance, df := num.Dot(totals, totals), 0.0
	switch g := float64(len(totals)); {
	case g < 2:
		variance = math.NaN()
	case clusters != nil:
		variance, df = variance*g/(g-1), g-1
	}
	se := math.Sqrt(variance)
	half := math.NaN()
	if 0 < level && level < 1 {
		half = num.Critical(level, df) * se
	}
	return Interval{
		Estimate: e.Value, Variance: variance, StdError: se,
		Low: e.Value - half, High: e.Value + half, PValue: num.PValue(e.Value/se, df), DF: df,
	}
}

// clusterTotals sums e's influence in each cluster that holds one of its units.
// It returns nil if a unit has no cluster.
func clusterTotals(e Estimate, clusters []int32) []float64 {
	if len(e.infl) == 0 || int(e.unit(len(e.infl)-1)) >= len(clusters) {
		return nil
	}
	last := int32(0)
	for k := range e.infl {
		c := clusters[e.unit(k)]
		if c < 0 {
			return nil
		}
		last = max(last, c)
	}
	place := make([]int32, last+1) // from 1; 0 until the cluster is met
	var totals []float64
	for k, v := range e.infl {
		c := clusters[e.unit(k)]
		if place[c] == 0 {
			totals = append(totals, 0)
			place[c] = int32(len(totals))
		}
		totals[place[c]-1] += v
	}
	return totals
}
