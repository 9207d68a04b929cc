package infer

import (
	"cmp"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/tally"
	"github.com/causal/causal/internal/stat/absorb"
)

// Sampling says which units' errors go together. The zero Sampling has independent units.
type Sampling struct {
	Clusters []int32 // each unit's, numbered from 0; nil for none
	// Second, if not nil, clusters the units in another way too, and Pairs by both ways at once.
	Second, Pairs []int32
	// Strata, if not nil, holds each unit's stratum of a survey. No cluster is in two.
	Strata []int32
	// Drawn counts the clusters, or else the units, that the survey drew in each stratum, whether or not they are used.
	Drawn []int
	// Tally, if not nil, holds the sums that the estimates come from, and takes the others' place.
	Tally *tally.Book
}

// Take returns the sampling of some units, which is a subpopulation of any survey.
func (s Sampling) Take(units []int32) Sampling {
	s.Clusters, s.Strata = num.Take(s.Clusters, units), num.Take(s.Strata, units)
	s.Second, s.Pairs = num.Take(s.Second, units), num.Take(s.Pairs, units)
	return s
}

// Infer is [estimators.Infer], with strata or a second way of clustering.
func (s Sampling) Infer(e estimators.Estimate, level float64) estimators.Interval {
	if s.Strata == nil && s.Second == nil && s.Tally == nil {
		return estimators.Infer(e, s.Clusters, level)
	}
	f := s.Family(e)
	return Around(e.Value, f.Covariance[0], f.DF, level)
}

// Family finds the covariance of some estimates.
func (s Sampling) Family(es ...estimators.Estimate) Family {
	if s.Tally != nil {
		return summedFamily(s.Tally, es)
	}
	if s.Strata == nil && s.Second == nil {
		return NewFamily(es, s.Clusters)
	}
	size := len(es)
	f := Family{Values: num.Map(size, func(k int) float64 { return es[k].Value })}
	if s.Strata != nil {
		f.Covariance = crossTotals(es, s.Clusters, len(s.Strata), s.centreInStrata())
	} else {
		f.Covariance, _ = s.twoWay(es)
	}
	inflation := num.Filled(size, 1)
	for k, e := range es {
		count := drawnOn(e, s.Clusters)
		df := float64(max(1, count-drawnOn(e, s.Strata)))
		if s.Second != nil {
			count = min(count, drawnOn(e, s.Second))
			df = float64(count - 1)
			inflation[k] = math.Sqrt((df + 1) / df)
		}
		if count < 2 {
			inflation[k] = math.NaN()
		} else {
			f.DF = min(df, cmp.Or(f.DF, df))
		}
	}
	f.inflate(inflation)
	return f
}

// drawnOn counts the groups that hold a unit of e's, or its units if the groups are nil.
func drawnOn(e estimators.Estimate, groups []int32) int {
	units, influence := e.Influence()
	if groups == nil || len(influence) == 0 {
		return len(influence)
	}
	return absorb.Numbered(num.Take(groups, units)[:len(influence)]).Seen()
}

// centreInStrata returns what turns the clusters' totals into G/(G-1) times their deviations from their stratum's
// mean. A stratum of one cluster is measured from zero, the mean over all strata, which errs on the wide side.
func (s Sampling) centreInStrata() func(totals []float64) {
	stratumOf := s.Strata
	if s.Clusters != nil {
		stratumOf = make([]int32, slices.Max(s.Clusters)+1) // A cluster with no unit has a total that nothing reads.
		for i, c := range s.Clusters {
			stratumOf[c] = s.Strata[i]
		}
	}
	return func(totals []float64) {
		sums := make([]float64, len(s.Drawn))
		for c, total := range totals {
			sums[stratumOf[c]] += total
		}
		for c, total := range totals {
			if g := float64(s.Drawn[stratumOf[c]]); g > 1 {
				totals[c] = (total - sums[stratumOf[c]]/g) * g / (g - 1)
			}
		}
	}
}

// twoWay returns S₁ + S₂ − S₁₂ (Cameron, Gelbach and Miller, 2011). Where
// that leaves a variance that is not positive, it returns S₁ + S₂, and says so.
func (s Sampling) twoWay(es []estimators.Estimate) (covariance []float64, mended bool) {
	sum := num.Added(crossTotals(es, s.Clusters, 0, nil), crossTotals(es, s.Second, 0, nil))
	shared := crossTotals(es, s.Pairs, 0, nil)
	for k := range es {
		if at := k*len(es) + k; sum[at] > 0 && sum[at] <= shared[at] {
			return sum, true
		}
	}
	return num.Map(len(sum), func(at int) float64 { return sum[at] - shared[at] }), false
}

// Mended reports whether e's two-way variance was not positive, so that the sum of the two one-way ones stands in.
func (s Sampling) Mended(e estimators.Estimate) bool {
	if s.Second == nil {
		return false
	}
	_, mended := s.twoWay([]estimators.Estimate{e})
	return mended
}

// Thin is [Sides.Thin] under the sampling.
func (s Sampling) Thin(sides Sides, e estimators.Estimate, usual estimators.Interval) *Thin {
	clusters := s.Clusters
	if s.Second != nil && drawnOn(e, s.Second) < drawnOn(e, clusters) {
		clusters = s.Second
	}
	if s.Strata == nil {
		return sides.Thin(e, clusters, usual)
	}
	// The sides know nothing of strata, so the influence is first given the size that those leave it.
	if shrink := usual.StdError / estimators.Infer(e, clusters, 0.95).StdError; num.Finite(shrink) {
		value := e.Value
		e = e.Scale(shrink)
		e.Value = value
	}
	sides.designDF = usual.DF
	return sides.Thin(e, clusters, usual)
}
