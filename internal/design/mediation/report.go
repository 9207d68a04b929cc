package mediation

import (
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/arms"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/pipeline/result"
)

func describe(s study.Study) study.Description {
	m := num.Listed(study.Mediators(s.Spec))
	return study.Description{
		Population: "everyone in the data",
		Assumptions: []string{
			"Nothing but the covariates affects both the treatment and either the outcome or " + m + ".",
			"Nothing but the treatment and the covariates affects both " + m + " and the outcome. " +
				"The data cannot confirm this, and randomising the treatment does not secure it.",
			arms.PretreatmentCovariates,
			"The mediator came after the treatment, and before the outcome.",
			"Every kind of row had some chance of each treatment, and each value of " + m + " can occur in both arms.",
			study.NoInterference,
		},
		Method: fmt.Sprintf("We estimated the natural direct and indirect effects of %s, through %s, by %s, from %s.",
			s.Spec.Treatment, m, s.Primary().Words, s.Size()),
	}
}

// find returns the place of the primary estimator's overall effect.
func find(found study.Findings, outcome, estimand string) int {
	return slices.IndexFunc(found.Estimates, func(e result.Estimate) bool {
		return e.Primary && e.By == nil && e.Outcome == outcome && e.Estimand == estimand
	})
}

func finish(found *study.Findings) {
	s := found.Study
	if s.Rerun {
		return
	}
	m := num.Listed(study.Mediators(s.Spec))
	text := fmt.Sprintf("The indirect effect is what happens to the outcome if everyone is treated, and only %[1]s "+
		"moves from its value under control to its value under treatment. The direct effect is what the treatment "+
		"does with %[1]s held at its value under control; it includes every other path. They add up to the total. "+
		"So do the indirect effect under control and the direct effect under treatment, which differ from the first "+
		"pair where the treatment changes how much %[1]s matters.", m)
	section := result.Section{ID: "mediation", Title: "Direct and indirect", Blocks: []result.Block{{Text: text}}}
	for _, o := range s.Outcomes {
		share, words := shareMediated(*found, o.Name)
		found.Result.Mediation = append(found.Result.Mediation, result.Mediation{Outcome: o.Name, Share: share})
		section.Blocks = append(section.Blocks, result.Block{Figure: partsFigure(*found, o)}, result.Block{Text: words})
		if len(s.Outcomes) == 1 && share != nil {
			found.Result.Answer = append(found.Result.Answer, words)
		}
	}
	found.Sections = append(found.Sections, section)
}

// shareMediated returns the indirect effect over the total, or nil where that is not stable, with a sentence.
// Its variance is the delta method's, with the correlation of the first split.
func shareMediated(found study.Findings, outcome string) (*result.Interval, string) {
	const apart = 3 // standard errors; nearer to zero, a total makes the ratio's spread far from normal
	s := found.Study
	p, w := find(found, outcome, indirectOf(s).estimand), find(found, outcome, total)
	part, whole := found.Intervals[p], found.Intervals[w]
	share, subject := part.Estimate/whole.Estimate, "the effect on "+outcome
	none := "No share of " + subject + " is given as mediated, since "
	switch {
	case !(math.Abs(whole.Estimate) > apart*whole.StdError) || whole.Low*whole.High <= 0 || !(part.StdError > 0):
		return nil, none + "the total is too near zero to divide by."
	case share < 0 || share > 1:
		return nil, none + "the direct and the indirect estimates have opposite signs."
	}
	variance := func(e estimators.Estimate) float64 { return s.Infer(e).Variance }
	a, b := found.Effects[p].Estimate, found.Effects[w].Estimate
	correlation := (variance(a) + variance(b) - variance(a.Minus(b))) / (2 * math.Sqrt(variance(a)*variance(b)))
	spread := part.Variance - 2*share*correlation*part.StdError*whole.StdError + share*share*whole.Variance
	i := infer.Around(share, max(spread, 0)/(whole.Estimate*whole.Estimate), part.DF, s.Spec.Level)
	const words = "If the assumptions hold, %.0f%% of %s (%.0f%% to %.0f%%) passes through %s."
	return new(infer.Reported(i)), fmt.Sprintf(words,
		100*share, subject, 100*i.Low, 100*i.High, num.Listed(study.Mediators(s.Spec)))
}

// axisOf returns the axis of effects on an outcome, and the factor that places one on it.
func axisOf(kind string, o study.Outcome) (result.Axis, float64) {
	axis := result.Axis{Label: kind + " on " + o.Name, Guides: []result.Number{0}}
	if o.Denominator == nil && o.Y.Kind() == table.Binary {
		axis.Label += " (percentage points)"
		return axis, 100
	}
	return axis, 1
}

func partsFigure(found study.Findings, o study.Outcome) *result.Figure {
	axis, scale := axisOf("Effect", o)
	points := num.Map(len(contrasts), func(k int) result.Point {
		i := found.Intervals[find(found, o.Name, contrasts[k].estimand)]
		p := study.Whiskered(scale*i.Estimate, 0, scale*i.Low, scale*i.High)
		p.Label = contrasts[k].label
		return p
	})
	return &result.Figure{
		Name: found.Study.PerOutcome("mediation", o.Name), Title: "The parts of the effect on " + o.Name,
		Caption: "Each dot is an estimate, and its line the " + num.Percent(found.Study.Spec.Level) + " interval.",
		Layout:  result.Rows, X: axis, Series: []result.Series{{Mark: result.Dots, Points: points}},
	}
}
