package check

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/confound"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

// An exposure is how open one outcome's effect is to hidden confounding.
type exposure struct {
	result.Sensitivity
	effect     result.Estimate
	unit       unit
	stated     bool      // the study gives the bias, which otherwise is the effect's size
	plainRiesz bool      // see confound.Moments
	reach      []float64 // for each group, the bias that a confounder like it would cause, over the plot's
}

func (x exposure) clearOfZero() bool { return x.effect.CILow > 0 || x.effect.CIHigh < 0 }

// sensitivity asks how strong a hidden confounder must be to explain the effect
// away. Its value is the largest bias that one as strong as an observed group of
// covariates would cause, as a multiple of the bias drawn.
func sensitivity(ctx context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	if reason := whyNoSensitivity(in); reason != "" {
		return study.Skipped(reason), nil
	}
	groups, omitted, err := benchmarkGroups(ctx, in)
	if err != nil {
		return study.Verdict{}, err
	}
	refits, err := refitWithout(ctx, in, groups)
	if err != nil {
		return study.Verdict{}, err
	}
	exposures := num.Map(len(in.Outcomes), func(k int) exposure { return expose(in, k, groups, refits) })
	if err := addAustenBands(ctx, in, exposures); err != nil {
		return study.Verdict{}, err
	}
	f := judgeExposures(exposures, l)
	f.Sections = []result.Section{sensitivitySection(in, exposures, omitted)}
	f.Sensitivity = num.Map(len(exposures), func(k int) result.Sensitivity { return exposures[k].Sensitivity })
	return f, nil
}

func whyNoSensitivity(in study.Case) string {
	if in.Study.Spec.Sensitivity.Off {
		return "The sensitivity analysis is turned off."
	}
	if len(in.Outcomes) == 0 {
		return "A study of this kind has no Austen plot or robustness value. " +
			"They are for an outcome column compared between two arms by adjustment."
	}
	switch g := in.Outcomes[0].Assignment; {
	case g.Known:
		return "The arms were assigned at random, so nothing hidden can confound them."
	case g.G0 != nil:
		return "The sensitivity analysis is for two arms. Keep one pair with `where` to get it."
	case g.Estimand == estimators.ATO:
		return "The sensitivity analysis is for the ate, the att and the atc, not the ato."
	case in.Estimates[0].Estimand != string(g.Estimand):
		return "The sensitivity analysis is for the ate, the att and the atc, not a slope. " +
			"List another estimator first to get it."
	}
	return ""
}

func fitOf(a study.Analysis, k int) confound.Fit {
	o := a.Outcomes[k]
	g := o.Assignment
	f := confound.Fit{
		A: g.A, G: g.G, Y: o.Y, Q0: o.Q0, Q1: o.Q1, W: a.Study.Weights.Values(),
		OnTreated: g.Estimand != estimators.ATE,
	}
	if f.Q1 == nil {
		f.Q1 = f.Y
	}
	if g.Estimand == estimators.ATC {
		return f.Mirrored()
	}
	return f
}

// refitWithout returns each outcome's moments without each group and, last,
// with all covariates. All come from the same learners, so that they differ only by the group.
func refitWithout(ctx context.Context, in study.Case, groups []spec.Group) ([][]confound.Moments, error) {
	quick := in.Quick()
	refits := make([][]confound.Moments, len(groups)+1)
	return refits, num.Each(ctx, len(refits), quick.Breadth(ctx), func(ctx context.Context, j int) (err error) {
		a := in.Analysis
		if j < len(groups) {
			a, err = quick.Without(groups[j].Covariates...).Run(ctx, in.Fitter)
		} else if len(groups) > 0 && !reflect.DeepEqual(quick.Spec.Learners, in.Study.Spec.Learners) {
			a, err = quick.Run(ctx, in.Fitter)
		}
		if err == nil {
			refits[j] = num.Map(len(a.Outcomes), func(k int) confound.Moments { return fitOf(a, k).Moments() })
		}
		return err
	})
}

// alphas are the influences on the treatment at which the curve is drawn.
// It bends most near zero, where they are closer together.
var alphas = slices.Sorted(slices.Values(append(num.Map(99, func(k int) float64 { return float64(k+1) / 100 }),
	0.001, 0.002, 0.003, 0.005, 0.007, 0.012, 0.015, 0.025, 0.035)))

func expose(in study.Case, k int, groups []spec.Group, refits [][]confound.Moments) exposure {
	o, fit := in.Outcomes[k], fitOf(in.Analysis, k)
	e := in.Estimates[slices.IndexFunc(in.Estimates, func(e result.Estimate) bool { return e.Outcome == o.Name })]
	moments, curve, stated := fit.Moments(), fit.Curve(), in.Study.Spec.Sensitivity.Bias
	bias := math.Abs(cmp.Or(stated, float64(e.Estimate)))
	x := exposure{effect: e, unit: unitOf(in, o.Name), stated: stated != 0, plainRiesz: moments.PlainRiesz}
	x.Sensitivity = result.Sensitivity{
		Outcome:            o.Name,
		RobustnessValue:    result.Number(moments.RobustnessValue(float64(e.Estimate))),
		RobustnessInterval: result.Number(moments.RobustnessValue(float64(max(0, e.CILow, -e.CIHigh)))),
		Austen: &result.Austen{
			Bias:   result.Number(bias),
			Curve:  []result.AustenPoint{},
			Groups: []result.AustenGroup{},
		},
	}
	for _, alpha := range alphas {
		if r2 := curve.R2(alpha, bias); r2 <= 1 {
			at := result.AustenPoint{Alpha: result.Number(alpha), R2: result.Number(r2)}
			x.Austen.Curve = append(x.Austen.Curve, at)
		}
	}
	for j, g := range groups {
		all, without := refits[len(groups)][k], refits[j][k]
		alpha, r2 := all.Influence(without)
		reach := orZero(math.Sqrt(r2 / curve.R2(alpha, bias))) // R² grows as the square of the bias.
		x.reach = append(x.reach, reach)
		x.Austen.Groups = append(x.Austen.Groups, result.AustenGroup{
			Name: g.Name, Covariates: g.Covariates,
			AustenPoint:  result.AustenPoint{Alpha: result.Number(alpha), R2: result.Number(r2)},
			ReachesCurve: reach >= 1,
		})
		most := result.Number(all.BiasBound(without))
		x.Bounds = append(x.Bounds, result.Bound{
			Group: g.Name,
			Low:   e.Estimate - most, High: e.Estimate + most,
			CILow: e.CILow - most, CIHigh: e.CIHigh + most,
		})
	}
	return x
}

// addAustenBands gives each curve its percentiles over the study's bootstrap
// resamples, whose fits the main estimate has already asked for.
func addAustenBands(ctx context.Context, in study.Case, exposures []exposure) error {
	s := in.Study
	draws := make([][][]float64, s.Spec.Bootstrap) // by draw, outcome and point
	if len(draws) == 0 {
		return nil
	}
	err := num.Each(ctx, len(draws), s.Breadth(ctx), func(ctx context.Context, draw int) error {
		a, err := s.Reduced().Resample(draw).Run(ctx, in.Fitter)
		if err != nil {
			return unlessInput(err)
		}
		draws[draw] = num.Map(len(exposures), func(k int) []float64 {
			curve, plot := fitOf(a, k).Curve(), exposures[k].Austen
			return num.Map(len(plot.Curve), func(p int) float64 {
				return curve.R2(float64(plot.Curve[p].Alpha), float64(plot.Bias))
			})
		})
		return nil
	})
	draws = slices.DeleteFunc(draws, func(draw [][]float64) bool { return draw == nil })
	for k, x := range exposures {
		for p := range x.Austen.Curve {
			values := num.Map(len(draws), func(b int) float64 { return min(1, draws[b][k][p]) })
			slices.Sort(values)
			x.Austen.Curve[p].R2Low = number(num.Quantile(values, (1-s.Spec.Level)/2))
			x.Austen.Curve[p].R2High = number(num.Quantile(values, (1+s.Spec.Level)/2))
		}
	}
	return err
}

func judgeExposures(exposures []exposure, l study.Limits) study.Verdict {
	f := study.Skipped("The effect's interval holds zero, " +
		"so there is no effect for hidden confounding to explain away.")
	most := -1.0
	for _, x := range exposures {
		switch {
		case !x.clearOfZero():
		case len(x.reach) == 0:
			f = study.Skipped(fmt.Sprintf("No covariates can be refitted to compare a hidden confounder with. "+
				"To undo the effect on %s, one would have to explain %s "+
				"of what is left of both treatment and outcome.",
				x.Outcome, percent(float64(x.RobustnessValue))))
		case slices.Max(x.reach) > most:
			most = slices.Max(x.reach)
			const advice = "Ask someone who knows the subject whether anything unmeasured could matter that much, " +
				"and measure it if so."
			f = l.Judge(most, x.resemblance(), advice)
		}
	}
	return f
}
