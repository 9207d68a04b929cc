// Package infer judges several estimates at once: their covariance, joint
// tests, simultaneous bands, adjusted p-values, and the pooling of repeats.
package infer

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
)

// A Family is estimates with their covariance.
type Family struct {
	Values     []float64
	Covariance []float64 // by rows
	DF         float64   // the least of the estimates' degrees of freedom, or 0 without clusters
}

// NewFamily finds the covariance of es by the rule of [estimators.Infer].
func NewFamily(es []estimators.Estimate, clusters []int32) Family {
	size := len(es)
	f := Family{Values: make([]float64, size)}
	count, inflation := 0, num.Filled(size, 1)
	for k, e := range es {
		f.Values[k] = e.Value
		units, infl := e.Influence()
		if clusters == nil && len(units) > 0 {
			count = max(count, int(units[len(units)-1])+1)
		} else if clusters == nil {
			count = max(count, len(infl))
		} else if df := float64(drawnOn(e, clusters) - 1); df > 0 {
			inflation[k], f.DF = math.Sqrt((df+1)/df), min(df, cmp.Or(f.DF, df))
		}
	}
	f.Covariance = crossTotals(es, clusters, count, nil)
	f.inflate(inflation)
	return f
}

func (f Family) inflate(factors []float64) {
	for at := range f.Covariance {
		f.Covariance[at] *= factors[at/len(factors)] * factors[at%len(factors)]
	}
}

// crossTotals returns, for each pair of estimates, the sum of the products of their totals in each cluster or,
// with none, in each of count units. Adjust, if not nil, first alters the totals of one of the pair.
func crossTotals(es []estimators.Estimate, clusters []int32, count int, adjust func(totals []float64)) []float64 {
	if clusters != nil {
		count = int(slices.Max(clusters)) + 1
	}
	// One estimate at a time is totalled, so memory does not grow with the family.
	size, totals := len(es), make([]float64, count)
	products := make([]float64, size*size)
	for k, e := range es {
		clear(totals)
		units, infl := e.Influence()
		for j, v := range infl {
			totals[group(j, units, clusters)] += v
		}
		if adjust != nil {
			adjust(totals)
		}
		for l := range k + 1 {
			units, infl := es[l].Influence()
			sum := against(totals, infl, units, clusters)
			products[k*size+l], products[l*size+k] = sum, sum
		}
	}
	return products
}

// Restate keeps the family's correlations, and takes its values and variances
// from intervals. A member that had no variance is taken to be independent.
func (f Family) Restate(intervals []estimators.Interval) {
	size := len(intervals)
	stretch := make([]float64, size)
	for k, i := range intervals {
		if variance := f.Covariance[k*size+k]; variance > 0 {
			stretch[k] = i.StdError / math.Sqrt(variance)
		}
	}
	for k, i := range intervals {
		for l := range size {
			f.Covariance[k*size+l] *= stretch[k] * stretch[l]
		}
		f.Values[k], f.Covariance[k*size+k] = i.Estimate, i.Variance
	}
}

// against sums each unit's influence times its group's total. The loops without clusters are the hot ones.
func against(totals, infl []float64, units, clusters []int32) (sum float64) {
	switch {
	case clusters != nil:
		for j, v := range infl {
			sum += v * totals[group(j, units, clusters)]
		}
	case units != nil:
		for j, u := range units[:len(infl)] {
			sum += infl[j] * totals[u]
		}
	default:
		sum = num.Dot(infl, totals)
	}
	return sum
}

func group(j int, units, clusters []int32) int {
	if units != nil {
		j = int(units[j])
	}
	if clusters != nil {
		return int(clusters[j])
	}
	return j
}

// A Test is a Wald test.
type Test struct {
	Statistic float64
	Rank      int // its degrees of freedom
	PValue    float64
}

// AllZero tests that every true value is zero: by chi-squared, or with clusters
// by Hotelling's F. The p-value is NaN where there are too few clusters to tell.
func (f Family) AllZero() Test {
	solver := num.NewSolver(f.Covariance, len(f.Values))
	t := Test{num.Dot(f.Values, solver.Solve(f.Values)), solver.Rank(), math.NaN()}
	switch q := float64(t.Rank); {
	case q == 0 || !num.Finite(t.Statistic) || t.Statistic < 0:
	case f.DF == 0:
		t.PValue = distuv.ChiSquared{K: q}.Survival(t.Statistic)
	case f.DF+1 > q:
		t.PValue = distuv.F{D1: q, D2: f.DF + 1 - q}.Survival(t.Statistic * (f.DF + 1 - q) / (q * f.DF))
	}
	return t
}

// AllEqual tests that the true values are the same.
func (f Family) AllEqual() Test {
	n := len(f.Values)
	m := max(n-1, 0)
	gaps := Family{Values: make([]float64, m), Covariance: make([]float64, m*m), DF: f.DF}
	for k := range m {
		gaps.Values[k] = f.Values[k] - f.Values[m]
		for l := range m {
			cov := f.Covariance
			gaps.Covariance[k*m+l] = cov[k*n+l] - cov[k*n+m] - cov[m*n+l] + cov[m*n+m]
		}
	}
	return gaps.AllZero()
}

// Draws calls visit with each of count draws of the estimates' errors. These
// are the multiplier bootstrap's: with normal multipliers, the sums of influence
// are exactly normal with the family's covariance, so no draw has to visit the
// units. The slice is reused.
func (f Family) Draws(count int, seed num.Seed, visit func(errors []float64)) {
	size := len(f.Values)
	solver, random := num.NewSolver(f.Covariance, size), seed.Rand()
	z, errors := make([]float64, size), make([]float64, size)
	for range count {
		for k := range z {
			z[k] = random.NormFloat64()
		}
		solver.Correlate(errors, z)
		visit(errors)
	}
}

// BandLevel returns the pointwise level at which all the intervals hold at
// once with the given probability.
func (f Family) BandLevel(level float64, seed num.Seed) float64 {
	const draws = 10000
	size := len(f.Values)
	largest := make([]float64, 0, draws)
	f.Draws(draws, seed, func(errors []float64) {
		most := 0.0
		for k, e := range errors {
			if variance := f.Covariance[k*size+k]; variance > 0 {
				most = max(most, e*e/variance)
			}
		}
		largest = append(largest, most)
	})
	slices.Sort(largest)
	bonferroni := 1 - (1-level)/float64(size)
	simulated := 1 - num.PValue(math.Sqrt(num.Quantile(largest, level)), 0)
	if math.IsNaN(simulated) {
		return bonferroni
	}
	return num.Clamp(simulated, level, bonferroni)
}

// Holm adjusts p-values so that the chance of any false rejection is held at
// the level tested (Holm, 1979). A NaN stays NaN and is not counted.
func Holm(p []float64) []float64 {
	order := num.Where(len(p), func(i int) bool { return !math.IsNaN(p[i]) })
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(p[a], p[b]) })
	adjusted, most := slices.Clone(p), 0.0
	for rank, i := range order {
		most = max(most, min(1, p[i]*float64(len(order)-rank)))
		adjusted[i] = most
	}
	return adjusted
}
