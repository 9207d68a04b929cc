package hetero

import (
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/design"
	"github.com/causal/causal/internal/infer"
	"github.com/causal/causal/internal/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

const (
	maxJoint  = 100 // the most terms in one regression
	maxLevels = 30  // of a category in the projection
	// minSupport is the fewest rows, or clusters, on each side of a contrast for which a robust variance can be trusted.
	minSupport = 10
)

// A projection is the best linear summary of the effect in the covariates (Semenova and Chernozhukov, 2021).
type projection struct {
	slopes   []result.Slope
	spreads  []float64 // each term's standard deviation
	separate bool      // there were too many terms, so each covariate had its own regression
	leftOut  []string
}

func (e evidence) project(x []*table.Column) projection {
	var p projection
	var sets [][]design.Feature
	for _, c := range x {
		if len(c.Levels()) > maxLevels {
			p.leftOut = append(p.leftOut, c.Name())
			continue
		}
		terms, leftOut := e.terms(c)
		sets, p.leftOut = append(sets, terms), append(p.leftOut, leftOut...)
	}
	if all := slices.Concat(sets...); len(all) <= min(maxJoint, len(e.score)/10) {
		sets = [][]design.Feature{all}
	} else {
		p.separate = true
	}
	p.slopes = []result.Slope{}
	var pValues []float64
	for _, features := range sets {
		e.regress(features, func(j int, slope *estimators.Estimate, spread float64) {
			if slope == nil {
				p.leftOut = append(p.leftOut, features[j].Name)
				return
			}
			interval := e.infer(*slope)
			p.slopes = append(p.slopes, result.Slope{Covariate: features[j].Name, Interval: infer.Reported(interval)})
			p.spreads, pValues = append(p.spreads, spread), append(pValues, interval.PValue)
		})
	}
	for j, adjusted := range infer.Holm(pValues) {
		p.slopes[j].PAdjusted = result.Number(adjusted)
	}
	return p
}

// terms returns the features of a covariate that can be given a slope, and names
// the others. A regression fits a handful of rows or clusters exactly, so a
// contrast with them would get a standard error that leaves out their noise.
func (e evidence) terms(c *table.Column) (terms []design.Feature, leftOut []string) {
	n := c.Len()
	enough := func(holds func(i int) bool) bool { return e.study.CountIndependent(num.Where(n, holds)) >= minSupport }
	supported := func(f design.Feature) bool {
		if f.Indicator {
			return enough(func(i int) bool { return f.Values[i] == 0 }) && enough(func(i int) bool { return f.Values[i] == 1 })
		}
		x := c.Values()
		usual := num.Median(slices.DeleteFunc(slices.Clone(x), math.IsNaN))
		return enough(func(i int) bool { return x[i] != usual && !math.IsNaN(x[i]) })
	}
	for _, f := range design.Features(c, true) {
		if supported(f) {
			terms = append(terms, f)
		} else {
			leftOut = append(leftOut, f.Name)
		}
	}
	// Levels are compared with the rows that have no term. If those are few, the next level joins them.
	if c.Kind() == table.Category && len(terms) > 0 && !enough(func(i int) bool {
		return !slices.ContainsFunc(terms, func(f design.Feature) bool { return f.Values[i] == 1 })
	}) {
		return terms[1:], append(leftOut, terms[0].Name)
	}
	return terms, leftOut
}

// regress fits the scores by least squares, and visits each feature's slope,
// which is nil if the earlier features explain it. Residuals are those left by
// a fit without the row, which gives the HC3 variance.
func (e evidence) regress(features []design.Feature, visit func(j int, slope *estimators.Estimate, spread float64)) {
	n, k, w := len(e.score), len(features), e.weight
	means := num.Map(k, func(j int) float64 { return num.Mean(features[j].Values, w) })
	spreads := num.Map(k, func(j int) float64 { return math.Sqrt(num.Variance(features[j].Values, w)) })
	at := func(i, j int) float64 {
		return (features[j].Values[i] - means[j]) / max(spreads[j], math.SmallestNonzeroFloat64)
	}
	gram, moments, total := make([]float64, k*k), make([]float64, k), 0.0
	row := make([]float64, k)
	for i, score := range e.score {
		total += num.Weight(w, i)
		for a := range row {
			row[a] = at(i, a)
			scaled := num.Weight(w, i) * row[a]
			moments[a] += scaled * score
			for b, x := range row[:a+1] {
				gram[a*k+b] += scaled * x
			}
		}
	}
	solver := num.NewSolver(gram, k)
	slopes, mean := solver.Solve(moments), num.Mean(e.score, w)
	residuals := num.Map(n, func(i int) float64 {
		for j := range row {
			row[j] = at(i, j)
		}
		leverage := num.Weight(w, i) * (1/total + num.Dot(row, solver.Solve(row)))
		return num.Weight(w, i) * (e.score[i] - mean - num.Dot(row, slopes)) / max(1-leverage, 0.01)
	})
	for j := range features {
		if slices.Contains(solver.Dropped, j) {
			visit(j, nil, 0)
			continue
		}
		clear(row)
		row[j] = 1
		influence := make([]float64, n)
		for b, inverse := range solver.Solve(row) {
			for i := 0; i < n && inverse != 0; i++ {
				influence[i] += inverse * at(i, b) * residuals[i]
			}
		}
		visit(j, new(estimators.New(slopes[j], nil, influence).Scale(1/spreads[j])), spreads[j])
	}
}
