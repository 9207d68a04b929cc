package design

import (
	"slices"

	"github.com/causal/causal/estimators"
)

const difference = "difference"

// A comparison is all that the estimators of one arm against the control may read.
type comparison struct {
	study      Study
	assignment Assignment
	sample     estimators.Sample
	q0, q1     []float64
	// correctQ is the sandwich term of the outcome's models, or nil if they have none.
	correctQ func(dQ0, dQ1 []float64) ([]float64, error)
}

// An armEstimator is one line of the table of estimators that compare two arms.
type armEstimator struct {
	name     string
	words    string // for the methods paragraph
	rough    bool   // see IsRough
	estimate func(comparison) (estimators.Effect, error)
}

var armEstimators = []armEstimator{
	{"aiptw", "augmented inverse probability of treatment weighting (Robins, Rotnitzky and Zhao, 1994)", false, func(c comparison) (estimators.Effect, error) {
		// Cross-fitting leaves no first-order trace of the fits; in sample, it must be counted.
		counted := c.study.Folds.Count == 1 && c.correctQ != nil && c.assignment.correct != nil
		return estimators.AIPTW(c.sample, c.predictions(counted), c.options())
	}},
	{"outcome", "the mean difference between the outcome model's predictions", false, func(c comparison) (estimators.Effect, error) {
		counted := c.correctQ != nil && (c.assignment.Estimand != estimators.ATO || c.assignment.correct != nil)
		return estimators.Outcome(c.sample, c.predictions(counted), c.options())
	}},
	{"iptw", "inverse probability of treatment weighting (Horvitz and Thompson, 1952)", true, func(c comparison) (estimators.Effect, error) {
		return estimators.IPTW(c.sample, c.predictions(c.assignment.correct != nil), c.options())
	}},
	{"hajek", "normalised inverse probability of treatment weighting (Hájek, 1971)", false, func(c comparison) (estimators.Effect, error) {
		return estimators.Hajek(c.sample, c.predictions(c.assignment.correct != nil), c.options())
	}},
	{"tmle", "targeted maximum likelihood (van der Laan and Rubin, 2006), with predictions held within the outcome's observed range", false, func(c comparison) (estimators.Effect, error) {
		return estimators.TMLE(c.sample, c.predictions(false), c.options())
	}},
	{matchingEstimator, "matching with replacement (Abadie and Imbens, 2006)", false, nil}, // See Analysis.match.
	{difference, "the unadjusted difference in means", true, func(c comparison) (estimators.Effect, error) {
		return estimators.Difference(c.sample, c.study.Clusters == nil)
	}},
}

// armEstimatorNamed returns the line of the table with that name.
func armEstimatorNamed(name string) (armEstimator, bool) {
	k := slices.IndexFunc(armEstimators, func(e armEstimator) bool { return e.name == name })
	return armEstimators[max(k, 0)], k >= 0
}

// IsRough reports whether an estimator is shown for reference only, being very
// noisy or unadjusted, so that others are not expected to agree with it.
func IsRough(estimator string) bool {
	e, known := armEstimatorNamed(estimator)
	return known && e.rough
}

func (c comparison) options() estimators.Options {
	p := c.study.Spec.Propensity
	return estimators.Options{Estimand: c.assignment.Estimand, Normalize: *p.Normalize, VarianceFloor: *p.VarianceFloor}
}

// predictions returns the predictions, with the sandwich correction if counted.
func (c comparison) predictions(counted bool) estimators.Predictions {
	p := estimators.Predictions{Q0: c.q0, Q1: c.q1, G: c.assignment.G, G0: c.assignment.G0}
	if counted {
		p.Correction = c.correct
	}
	return p
}

func (c comparison) correct(d estimators.Predictions) (estimators.Estimate, error) {
	var throughQ, throughG []float64
	var err error
	if d.Q0 != nil || d.Q1 != nil {
		throughQ, err = c.correctQ(d.Q0, d.Q1)
	}
	if g := c.assignment; d.G != nil && err == nil {
		throughG, err = g.correct(unclipped(d.G, g.G, g.Raw), unclipped(d.G0, g.G0, g.Raw0))
	}
	return estimators.New(0, nil, added(throughQ, throughG)), err
}

// unclipped zeroes the gradient where a propensity was clipped, since there the model no longer moves it.
func unclipped(gradient, g, raw []float64) []float64 {
	for i := range gradient {
		if g[i] != raw[i] {
			gradient[i] = 0
		}
	}
	return gradient
}
