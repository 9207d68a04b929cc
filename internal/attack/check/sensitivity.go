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
	"github.com/causal/causal/internal/interpret"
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
	stated     bool       // the study gives the bias, which otherwise is the effect's size
	plainRiesz bool       // see confound.Moments
	likenesses []likeness // one for each of the plot's groups
}

// A likeness is the bias, in the plot's model, from a hidden confounder as strong as one group.
type likeness struct {
	bias        float64
	least, most float64 // allowing for the noise in the group's strength
}

// bar is the bias that the check asks about. Where the interval holds zero it is the least effect that would have
// been clear of zero, so that a weaker result is judged no more kindly than a stronger one, and no more harshly.
func (x exposure) bar() float64 {
	if x.stated || x.clearOfZero() {
		return float64(x.Austen.Bias)
	}
	return max(float64(x.Austen.Bias), float64(x.effect.CIHigh-x.effect.CILow)/2)
}

// strongest returns the place of the group that would cause the most bias.
func (x exposure) strongest() int {
	return slices.Index(x.likenesses, slices.MaxFunc(x.likenesses, func(a, b likeness) int {
		return cmp.Compare(a.bias, b.bias)
	}))
}

func (x exposure) clearOfZero() bool { return x.effect.CILow > 0 || x.effect.CIHigh < 0 }

// sensitivity asks how strong a hidden confounder must be to explain the effect
// away. Its value is the largest bias that one as strong as an observed group of
// covariates would cause, as a multiple of the bias drawn.
func sensitivity(ctx context.Context, in study.Case, l study.Limits) (study.Verdict, error) {
	if reason := whyNoSensitivity(in); reason != "" {
		return study.Skipped(reason), nil
	}
	if in.Whole != nil {
		in.Estimates = in.Whole.Estimates // The strengths are the sample's, and the effect to undo is everyone's.
	}
	groups, omitted, err := benchmarkGroups(ctx, in)
	if err != nil {
		return study.Verdict{}, err
	}
	benchmarks, err := refitWithout(ctx, in, groups)
	if err != nil {
		return study.Verdict{}, err
	}
	exposures := num.Map(len(in.Outcomes), func(k int) exposure { return expose(in, k, groups, benchmarks) })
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
	if study.HasTimes(in.Study.Spec) {
		return "A time to an event has no Austen plot or robustness value."
	}
	if len(in.Outcomes) == 0 && study.HasQuantiles(in.Study.Spec) {
		return "A quantile has no Austen plot or robustness value."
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
	case in.Estimates[0].Estimand != string(g.Estimand) && !interpret.IsQuantile(in.Estimates[0]):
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
		OnTreated: g.Estimand != estimators.ATE, Clip: g.Clip,
	}
	if o.Seen != nil {
		f.Stands = num.Map(len(o.Y), o.Stands)
	}
	if f.Q1 == nil {
		f.Q1 = f.Y
	}
	if g.Estimand == estimators.ATC {
		return f.Mirrored()
	}
	return f
}

// curveOf bounds the propensities at both ends, whatever the estimand, since the curve divides by both.
func curveOf(a study.Analysis, k int) confound.Curve {
	f, clip := fitOf(a, k), max(*a.Study.Spec.Propensity.Clip, 1e-12)
	g := f.G
	f.G = num.Map(len(g), func(i int) float64 { return num.Clamp(g[i], clip, 1-clip) })
	return f.Curve()
}

// refitWithout measures each group, for each outcome, by a fit without it against a fit with all
// covariates. Both come from the same learners, so that they differ only by the group.
func refitWithout(ctx context.Context, in study.Case, groups []spec.Group) (_ [][]confound.Benchmark, err error) {
	quick, all := in.Quick(), in.Analysis
	if len(groups) > 0 && !reflect.DeepEqual(quick.Spec.Learners, in.Study.Spec.Learners) {
		all, err = quick.Run(ctx, in.Fitter)
		if err != nil {
			return nil, err
		}
	}
	benchmarks := make([][]confound.Benchmark, len(groups))
	return benchmarks, num.Each(ctx, len(groups), quick.Breadth(ctx), func(ctx context.Context, j int) error {
		a, err := quick.Without(groups[j].Covariates...).Run(ctx, in.Fitter)
		if err == nil {
			benchmarks[j] = num.Map(len(a.Outcomes), func(k int) confound.Benchmark {
				if study.Planning(ctx) {
					return confound.Benchmark{}
				}
				with, without := fitOf(all, k), fitOf(a, k)
				without.Stands = with.Stands // Both are judged on the same population.
				return confound.Compare(with, without)
			})
		}
		return err
	})
}

// alphas are the influences on the treatment at which the curve is drawn.
// It bends most near zero, where they are closer together.
var alphas = slices.Sorted(slices.Values(append(num.Map(99, func(k int) float64 { return float64(k+1) / 100 }),
	0.001, 0.002, 0.003, 0.005, 0.007, 0.012, 0.015, 0.025, 0.035)))

func expose(in study.Case, k int, groups []spec.Group, benchmarks [][]confound.Benchmark) exposure {
	o, fit := in.Outcomes[k], fitOf(in.Analysis, k)
	e := in.Estimates[slices.IndexFunc(in.Estimates, func(e result.Estimate) bool { return e.Outcome == o.Name })]
	moments, curve, stated := fit.Moments(), curveOf(in.Analysis, k), in.Study.Spec.Sensitivity.Bias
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
		b := benchmarks[j][k]
		like := likeness{curve.Bias(b.Strength), curve.Bias(b.Least), curve.Bias(b.Most)}
		x.likenesses = append(x.likenesses, like)
		x.Austen.Groups = append(x.Austen.Groups, result.AustenGroup{
			Name: g.Name, Covariates: g.Covariates,
			AustenPoint:  result.AustenPoint{Alpha: result.Number(b.Alpha), R2: result.Number(b.R2)},
			ReachesCurve: like.bias > 0 && like.bias >= bias,
		})
		x.Bounds = append(x.Bounds, x.bound(x.Austen.Groups[j], moments, b, like.bias))
	}
	return x
}

// bound gives the worst case for a confounder like the group, for which the plot's model gives the bias plotted.
//
// A few large weights can hide the group's gain in their mean square, and the formula then gives little or no bias
// for a group that the plot shows as strong. No worst case is milder than a case, so the plot's bias then stands in.
func (x exposure) bound(g result.AustenGroup, m confound.Moments, b confound.Benchmark, plotted float64) result.Bound {
	e, drawn := x.effect, float64(x.Austen.Bias)
	slight := min(drawn, float64(e.StdError)) / 2
	most := m.BiasBound(b.Strength)
	fromPlot := g.ReachesCurve && most < drawn || plotted > slight && most < plotted/2
	if fromPlot {
		most = plotted
	}
	least, greatest := m.BiasBound(b.Least), m.BiasBound(b.Most)
	noisy := greatest > 2*least && greatest-least > max(float64(e.StdError), drawn/4)
	bias := result.Number(most)
	return result.Bound{
		Group: g.Name,
		Low:   e.Estimate - bias, High: e.Estimate + bias,
		CILow: e.CILow - bias, CIHigh: e.CIHigh + bias,
		OutcomeGain: number(b.Outcome), WeightsGain: number(b.Weights),
		FromPlot: fromPlot,
		Rough:    fromPlot || noisy || most == 0 && plotted > 0,
	}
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
			curve, plot := curveOf(a, k), exposures[k].Austen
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

// judgeExposures judges the outcome that is most exposed. Where no interval is clear of zero the check
// is skipped, but it still weighs on the overall verdict as it would for the least effect that is clear.
func judgeExposures(exposures []exposure, l study.Limits) study.Verdict {
	const (
		noEffect = "The effect's interval holds zero, so there is no effect for hidden confounding to explain away."
		advice   = "Ask someone who knows the subject whether anything unmeasured could matter that much, " +
			"and measure it if so."
	)
	firstClear := slices.IndexFunc(exposures, exposure.clearOfZero)
	switch unmeasured := len(exposures[0].likenesses) == 0; {
	case unmeasured && firstClear < 0:
		return study.Skipped(noEffect)
	case unmeasured:
		x := exposures[firstClear]
		return study.Skipped(fmt.Sprintf("No covariates can be refitted to compare a hidden confounder with. "+
			"To undo the effect on %s, one would have to explain %s of what is left of both treatment and outcome.",
			x.Outcome, percent(float64(x.RobustnessValue))))
	}
	reach := func(x exposure) float64 { return orZero(x.likenesses[x.strongest()].bias / x.bar()) }
	x := slices.MaxFunc(exposures, func(a, b exposure) int { return cmp.Compare(reach(a), reach(b)) })
	f := l.Judge(reach(x), x.resemblance(), advice)
	switch {
	case firstClear >= 0:
	case f.Status == result.Pass:
		f = study.Skipped(noEffect)
	default:
		f.Status, f.CountsAs = result.Skipped, f.Status
		j := x.strongest()
		f.Message = fmt.Sprintf("The effect's interval holds zero, but a hidden confounder as strong as %s "+
			"could shift the estimate for %s by %s, and so hide an effect.",
			x.Austen.Groups[j].Name, x.Outcome, x.unit.amount(result.Number(x.likenesses[j].bias)))
	}
	return f
}
