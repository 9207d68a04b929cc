package study

import (
	"fmt"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/interpret"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// QuantileList is the key of the quantiles to compare.
var QuantileList = Key{Name: "quantiles", Flag: "with --estimand quantile, the `SHARES`, such as 0.5,0.9", List: true}

// QuantilesOf returns the quantiles at which an outcome is compared, or nil if its mean is.
func QuantilesOf(s spec.Spec, outcome string) []float64 {
	k := slices.IndexFunc(s.Outcome, func(o spec.Outcome) bool { return o.Name == outcome })
	switch {
	case k >= 0 && s.Outcome[k].Quantile != 0:
		return []float64{s.Outcome[k].Quantile}
	case s.Estimand != interpret.Quantile:
		return nil
	case len(s.Quantiles) == 0:
		return []float64{0.5}
	}
	return s.Quantiles
}

// HasQuantiles reports whether any of a study's outcomes is compared at a quantile.
func HasQuantiles(s spec.Spec) bool {
	return s.Estimand == interpret.Quantile ||
		slices.ContainsFunc(s.Outcome, func(o spec.Outcome) bool { return o.Quantile != 0 })
}

// Population returns the estimand that says whom a study of arms is about.
func Population(s spec.Spec) estimators.Estimand {
	if s.Estimand == interpret.Quantile {
		return estimators.ATE
	}
	return estimators.Estimand(s.Estimand)
}

// asQuantile words the estimate of a difference of quantiles, and moves the arms' values to their own fields.
func asQuantile(e *result.Estimate) {
	e.EffectOn = interpret.QuantileOf(float64(e.By[interpret.QuantileKey].Number), e.Outcome)
	e.QuantileControl, e.QuantileTreated, e.MeanControl, e.MeanTreated = e.MeanControl, e.MeanTreated, nil, nil
}

// drawQuantiles adds a section with the effects along the distribution of each outcome that has several.
func (found *Findings) drawQuantiles() {
	s := found.Study
	section := result.Section{ID: "quantiles", Title: "Effects along the distribution", Blocks: []result.Block{{
		Text: "Each effect compares the same percentile of two arms. Effects that are all alike mean a shift of the " +
			"whole distribution, and effects that grow toward one end mean a change in its spread. " +
			"The rows at a percentile need not be the same ones in each arm.",
	}}}
	for _, o := range s.Outcomes {
		if len(QuantilesOf(s.Spec, o.Name)) < 2 {
			continue
		}
		figure := &result.Figure{
			Name: s.PerOutcome("quantiles", o.Name), Title: "Effect on " + o.Name + ", by percentile",
			Caption: fmt.Sprintf("Each dot is an estimate, and its line the %s.", s.intervalName()),
			Layout:  result.Rows, X: result.Axis{Label: "Effect on " + o.Name, Guides: []result.Number{0}},
		}
		for _, e := range interpret.AtAnyLook(found.Estimates) {
			if e.Outcome != o.Name || !interpret.IsHeadline(e) {
				continue
			}
			arm, _ := interpret.Arm(e)
			k := slices.IndexFunc(figure.Series, func(series result.Series) bool { return series.Name == arm.String() })
			if k < 0 {
				k = len(figure.Series)
				figure.Series = append(figure.Series, result.Series{Name: arm.String(), Mark: result.Dots})
			}
			point := Whiskered(float64(e.Estimate), 0, float64(e.CILow), float64(e.CIHigh))
			point.Label = interpret.Percentile(float64(e.By[interpret.QuantileKey].Number))
			figure.Series[k].Points = append(figure.Series[k].Points, point)
		}
		section.Blocks = append(section.Blocks, result.Block{Figure: figure})
	}
	if len(section.Blocks) > 1 {
		found.Sections = append(found.Sections, section)
	}
}
