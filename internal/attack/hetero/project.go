package hetero

import (
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/feature"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

const (
	maxJoint  = 100 // the most terms in one regression
	maxLevels = 30  // of a category in the projection
	// minSupport is the fewest rows, or clusters, on each side of a contrast
	// for which a robust variance can be trusted.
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
	var sets [][]feature.Feature
	for _, c := range x {
		if len(c.Levels()) > maxLevels {
			p.leftOut = append(p.leftOut, c.Name())
			continue
		}
		terms, leftOut := e.terms(c)
		sets, p.leftOut = append(sets, terms), append(p.leftOut, leftOut...)
	}
	if all := slices.Concat(sets...); len(all) <= min(maxJoint, len(e.score)/10) {
		sets = [][]feature.Feature{all}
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
func (e evidence) terms(c *table.Column) (terms []feature.Feature, leftOut []string) {
	n := c.Len()
	enough := func(holds func(i int) bool) bool { return e.study.CountIndependent(num.Where(n, holds)) >= minSupport }
	supported := func(f feature.Feature) bool {
		if f.Indicator {
			return enough(func(i int) bool { return f.Values[i] == 0 }) &&
				enough(func(i int) bool { return f.Values[i] == 1 })
		}
		x := c.Values()
		usual := num.Median(slices.DeleteFunc(slices.Clone(x), math.IsNaN))
		return enough(func(i int) bool { return x[i] != usual && !math.IsNaN(x[i]) })
	}
	for _, f := range feature.Expand(c, feature.Contrasts) {
		if supported(f) {
			terms = append(terms, f)
		} else {
			leftOut = append(leftOut, f.Name)
		}
	}
	// Levels are compared with the rows that have no term. If those are few, the next level joins them.
	if c.Kind() == table.Category && len(terms) > 0 && !enough(func(i int) bool {
		return !slices.ContainsFunc(terms, func(f feature.Feature) bool { return f.Values[i] == 1 })
	}) {
		return terms[1:], append(leftOut, terms[0].Name)
	}
	return terms, leftOut
}

// regress fits the scores by least squares, and visits each feature's slope,
// which is nil if the earlier features explain it.
func (e evidence) regress(features []feature.Feature, visit func(j int, slope *estimators.Estimate, spread float64)) {
	r := newRegression(features, e.score, e.weight)
	residuals := r.residuals(e.study.Clusters)
	for j := range features {
		if slices.Contains(r.solver.Dropped, j+1) {
			visit(j, nil, 0)
		} else {
			visit(j, new(r.slope(j, residuals)), r.spreads[j])
		}
	}
}
