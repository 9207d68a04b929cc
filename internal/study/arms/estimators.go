package arms

import (
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/study"
)

// The estimators that designs treat apart.
const (
	Difference = "difference" // needs no model
	Partial    = "partial"    // estimates a slope, from a model of the outcome that ignores the arms
)

// A Comparison is all that the estimators of one arm against the control may read.
type Comparison struct {
	Study      study.Study
	Assignment study.Assignment
	Sample     estimators.Sample
	Q0, Q1     []float64
	// CorrectQ is the sandwich term of the outcome's models, or nil if they have none.
	CorrectQ func(dQ0, dQ1 []float64) ([]float64, error)
	// Seen is not nil if the outcome has gaps. CorrectSeen is the sandwich term of its models, or nil.
	Seen        *study.Seen
	CorrectSeen func(dSeen0, dSeen1 []float64) ([]float64, error)
}

// An estimator is one line of the table of estimators that compare two arms' means.
type estimator struct {
	study.Estimator
	estimate func(Comparison) (estimators.Effect, error)
}

var all = []estimator{
	{study.Estimator{
		Name:  "aiptw",
		Words: "augmented inverse probability of treatment weighting (Robins, Rotnitzky and Zhao, 1994)",
		Reads: study.OutcomeModel | study.Weighting | study.Normalizing | study.Flooring,
		Gaps:  true,
	}, func(c Comparison) (estimators.Effect, error) {
		return estimators.AIPTW(c.Sample, c.Predictions(c.InSampleSandwich()), c.Options())
	}},
	{study.Estimator{
		Name:  "outcome",
		Words: "the mean difference between the outcome model's predictions",
		Reads: study.OutcomeModel,
		Gaps:  true,
	}, func(c Comparison) (estimators.Effect, error) {
		counted := c.CorrectQ != nil && (c.Assignment.Estimand != estimators.ATO || c.Assignment.Correction != nil)
		return estimators.Outcome(c.Sample, c.Predictions(counted), c.Options())
	}},
	{study.Estimator{
		Name:  "iptw",
		Words: "inverse probability of treatment weighting (Horvitz and Thompson, 1952)",
		Reads: study.Weighting,
		Gaps:  true,
		Rough: true,
	}, func(c Comparison) (estimators.Effect, error) {
		return estimators.IPTW(c.Sample, c.Predictions(c.countsWeights()), c.Options())
	}},
	{study.Estimator{
		Name:  "hajek",
		Words: "normalised inverse probability of treatment weighting (Hájek, 1971)",
		Reads: study.Weighting,
		Gaps:  true,
	}, func(c Comparison) (estimators.Effect, error) {
		return estimators.Hajek(c.Sample, c.Predictions(c.countsWeights()), c.Options())
	}},
	{study.Estimator{
		Name: "tmle",
		Words: "targeted maximum likelihood (van der Laan and Rubin, 2006), " +
			"with predictions held within the outcome's observed range",
		Reads: study.OutcomeModel | study.Weighting | study.Flooring,
		Gaps:  true,
	}, func(c Comparison) (estimators.Effect, error) {
		return estimators.TMLE(c.Sample, c.Predictions(false), c.Options())
	}},
	{study.Estimator{
		Name:  Difference,
		Words: "the unadjusted difference in means",
		Gaps:  true,
		Rough: true,
	}, func(c Comparison) (estimators.Effect, error) {
		return estimators.Difference(observedOnly(c.Sample), c.Study.Independent())
	}},
}

// Summed are the estimators that one pass over a streamed table suffices for.
var Summed = []string{"aiptw", "outcome", "iptw", "hajek", Difference}

func named(name string) estimator {
	return all[slices.IndexFunc(all, func(e estimator) bool { return e.Name == name })]
}

// Estimators returns the named lines of the table, for a design to offer.
func Estimators(names ...string) []study.Estimator {
	return num.Map(len(names), func(k int) study.Estimator { return named(names[k]).Estimator })
}

// Estimate applies one of the table's estimators.
func (c Comparison) Estimate(name string) (estimators.Effect, error) { return named(name).estimate(c) }

// Options returns the study's settings for an estimator.
func (c Comparison) Options() estimators.Options {
	p := c.Study.Spec.Propensity
	return estimators.Options{Estimand: c.Assignment.Estimand, Normalize: *p.Normalize, VarianceFloor: *p.VarianceFloor}
}

// InSampleSandwich reports whether a doubly robust estimator counts the error of its fits.
// Cross-fitting leaves no first-order trace of it; in sample, it is counted wherever it can be.
func (c Comparison) InSampleSandwich() bool {
	return c.Study.Folds.Count == 1 && c.CorrectQ != nil && c.countsWeights()
}

// countsWeights reports whether the error of every model behind the weights can be counted.
func (c Comparison) countsWeights() bool {
	return c.Assignment.Correction != nil && (c.Seen == nil || c.CorrectSeen != nil)
}

// Predictions returns the predictions, with the sandwich correction if counted.
func (c Comparison) Predictions(counted bool) estimators.Predictions {
	p := estimators.Predictions{Q0: c.Q0, Q1: c.Q1, G: c.Assignment.G, G0: c.Assignment.G0}
	if c.Seen != nil {
		p.Seen0, p.Seen1 = c.Seen.Chance[0], c.Seen.Chance[1]
	}
	if counted {
		p.Correction = c.correct
	}
	return p
}

func (c Comparison) correct(d estimators.Predictions) (estimators.Estimate, error) {
	var throughQ, throughG, throughSeen []float64
	var err error
	if d.Q0 != nil || d.Q1 != nil {
		throughQ, err = c.CorrectQ(d.Q0, d.Q1)
	}
	if d.G != nil && err == nil {
		throughG, err = ThroughPropensity(c.Assignment, d.G, d.G0)
	}
	if (d.Seen0 != nil || d.Seen1 != nil) && err == nil {
		throughSeen, err = c.CorrectSeen(d.Seen0, d.Seen1)
	}
	return estimators.New(0, nil, num.Added(num.Added(throughQ, throughG), throughSeen)), err
}
