package hetero

import (
	"math"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/feature"
)

// A regression is a weighted least-squares fit of y to a constant and then the standardised features.
type regression struct {
	features       []feature.Feature
	y, w           []float64
	means, spreads []float64

	gram, moments, coefficients []float64
	solver                      *num.Solver
}

func newRegression(features []feature.Feature, y, w []float64) regression {
	r := regression{features: features, y: y, w: w}
	r.means = num.Map(len(features), func(j int) float64 { return num.Mean(features[j].Values, w) })
	r.spreads = num.Map(len(features), func(j int) float64 { return math.Sqrt(num.Variance(features[j].Values, w)) })
	r.gram, r.moments = r.sums(num.Every(len(y)))
	r.solver = num.NewSolver(r.gram, len(r.moments))
	r.coefficients = r.solver.Solve(r.moments)
	return r
}

// terms appends row i's terms to row.
func (r regression) terms(row []float64, i int) []float64 {
	row = append(row, 1)
	for j, f := range r.features {
		row = append(row, (f.Values[i]-r.means[j])/max(r.spreads[j], math.SmallestNonzeroFloat64))
	}
	return row
}

// sums returns the normal equations of some rows.
func (r regression) sums(rows []int32) (gram, moments []float64) {
	k := len(r.features) + 1
	gram, moments = make([]float64, k*k), make([]float64, k)
	var row []float64
	for _, i := range rows {
		row = r.terms(row[:0], int(i))
		for a, x := range row {
			scaled := num.Weight(r.w, i) * x
			moments[a] += scaled * r.y[i]
			for b, other := range row[:a+1] {
				gram[a*k+b] += scaled * other
			}
		}
	}
	return gram, moments
}

// residuals returns what a fit without each row, or without its cluster, leaves of it. That
// gives the jackknife variances HC3 and CR3 (MacKinnon, Nielsen and Webb, 2023).
func (r regression) residuals(clusters []int32) []float64 {
	const slight = 0.02 // A cluster with less leverage hardly moves the fit, and is spared its own.
	var row []float64
	leverages := make([]float64, len(r.y))
	residuals := num.Map(len(r.y), func(i int) float64 {
		row = r.terms(row[:0], i)
		leverages[i] = num.Weight(r.w, i) * num.Dot(row, r.solver.Solve(row))
		return (r.y[i] - num.Dot(row, r.coefficients)) / max(1-leverages[i], 0.01)
	})
	members := map[int32][]int32{}
	for i, cluster := range clusters {
		members[cluster] = append(members[cluster], int32(i))
	}
	for _, rows := range members { // Each row is written once, so the order is of no account.
		if num.Sum(num.Take(leverages, rows)) > slight {
			coefficients := r.without(rows)
			for _, i := range rows {
				row = r.terms(row[:0], int(i))
				residuals[i] = r.y[i] - num.Dot(row, coefficients)
			}
		}
	}
	return residuals
}

// without returns the coefficients of a fit to all but some rows.
func (r regression) without(rows []int32) []float64 {
	gram, moments := r.sums(rows)
	rest := func(all, part []float64) []float64 {
		return num.Map(len(all), func(j int) float64 { return all[j] - part[j] })
	}
	return num.NewSolver(rest(r.gram, gram), len(moments)).Solve(rest(r.moments, moments))
}

// slope returns a feature's coefficient in its own units.
func (r regression) slope(feature int, residuals []float64) estimators.Estimate {
	row := make([]float64, len(r.moments))
	row[feature+1] = 1
	inverse := r.solver.Solve(row)
	influence := num.Map(len(r.y), func(i int) float64 {
		row = r.terms(row[:0], i)
		return num.Weight(r.w, i) * num.Dot(row, inverse) * residuals[i]
	})
	return estimators.New(r.coefficients[feature+1], nil, influence).Scale(1 / r.spreads[feature])
}
