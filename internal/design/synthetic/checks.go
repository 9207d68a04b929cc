package synthetic

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/long"
	"github.com/causal/causal/pipeline/result"
)

const noDonors = "The study has no synthetic control."

var checks = []study.Check{
	{Name: "fit_before", Limits: study.Limits{Warn: 2, Fail: study.Never}, Run: fitBefore, Absent: noDonors},
	{
		Name: "backdated", Limits: study.Limits{Warn: 0.02, Fail: 0.001, Below: true},
		Run: backdated, Absent: long.NoBackdating,
	},
	{Name: "donors", Limits: study.Limits{Warn: 1.5, Fail: study.Never}, Run: donors, Absent: noDonors},
}

// fitBefore asks whether the controls can imitate the treated. Its value is the treated's miss before treatment,
// over the one that nine in ten placebos stay within.
func fitBefore(_ context.Context, c study.Case, l study.Limits) (study.Verdict, error) {
	worst, message := -1.0, ""
	for k, all := range evidenceOf(c.Analysis).outcomes {
		e := all[0]
		shares, _ := overall.shares(e.plan)
		miss := func(fits []fit) float64 {
			return math.Sqrt(num.Dot(shares, num.Map(len(fits), func(j int) float64 { return fits[j].misfit })))
		}
		misses := num.Map(len(e.placebos), func(j int) float64 { return miss(e.placebos[j]) })
		slices.Sort(misses)
		own, usual := miss(e.fits), num.Quantile(misses, 0.9)
		if ratio := own / max(usual, 1e-6*e.sigma[0]); ratio > worst {
			worst = ratio
			message = fmt.Sprintf("Before treatment, the counterfactual misses %s by %s in a typical period. "+
				"Nine in ten placebos are missed by under %s.",
				c.Study.Outcomes[k].Name, num.Format(own), num.Format(usual))
		}
	}
	v := l.Judge(worst, message, "No mix of the controls is much like the treated, as when those are far larger. "+
		"The interval allows for their noise, but not for a course of their own. "+
		"Put the units on one scale with `derive`, as a rate per head or a logarithm, or add controls like them.")
	v.Section = sectionID
	return v, nil
}

// backdated pretends that treatment began earlier, and stops before it did. Its value is the least p of
// the effect that it then finds, times the number of outcomes.
func backdated(ctx context.Context, c study.Case, l study.Limits) (study.Verdict, error) {
	s, outcomes := c.Study, evidenceOf(c.Analysis).outcomes
	if s.Spec.Placebo.Off {
		return study.Skipped("Placebos are turned off."), nil
	}
	p, layout := outcomes[0][0].plan, layoutOf(s)
	p.cohorts = slices.Clone(p.cohorts)
	for k, real := range p.cohorts {
		p.cohorts[k] = cohort{real.units, real.start - real.stretch(), real.start}
	}
	slices.SortStableFunc(p.cohorts, func(a, b cohort) int { return cmp.Compare(a.start, b.start) })
	when := "from " + layout.Periods[p.cohorts[0].start].String()
	if len(p.cohorts) > 1 {
		when = "earlier in each cohort"
	}
	section := result.Section{ID: "backdated", Title: "A backdated start", Blocks: []result.Block{{
		Text: "We pretended that treatment ran " + when + ", chose the weights again from the periods before that, " +
			"and stopped at the real start. A sound counterfactual finds no effect there.",
	}}}
	var placebos []result.Placebo
	for k, all := range outcomes {
		e, err := estimate(ctx, s, all[0].y, all[0].estimator, p, false)
		if err != nil {
			return study.Verdict{}, cmp.Or(ctx.Err(), error(fault.New("%v", err)))
		}
		i, name := e.infer(overall, s.Spec.Level), s.Outcomes[k].Name
		placebos = append(placebos, result.Placebo{
			Kind: "backdated", Name: when, Outcome: name,
			Interval: infer.Reported(i.Interval), PValue: result.Number(i.PValue), Passed: i.Low <= 0 && 0 <= i.High,
		})
		if len(p.cohorts) == 1 && k < mostDrawn {
			figure := pathFigure(s, name, e.fits[0], "")
			figure.Name, figure.Title = s.PerOutcome("backdated", name), name+", as if treated "+when
			section.Blocks = append(section.Blocks, result.Block{Figure: figure})
		}
	}
	worst := slices.MinFunc(placebos, func(a, b result.Placebo) int { return cmp.Compare(a.PValue, b.PValue) })
	message := fmt.Sprintf("Pretending that treatment ran %s gives an effect on %s of %s, where there should be none.",
		when, worst.Outcome, infer.Span(worst.Interval, s.Spec.Level))
	v := l.Judge(min(1, float64(worst.PValue)*float64(len(placebos))), message,
		"The treated were already leaving their counterfactual, so part of the effect may be that drift. "+
			"If they could have acted ahead of the treatment, date it from when they knew.", section)
	v.Placebos = placebos
	return v, nil
}

// donors leaves out each of the weightiest controls. Its value is the largest move, in the interval's standard errors.
func donors(ctx context.Context, c study.Case, l study.Limits) (study.Verdict, error) {
	s := c.Study
	if s.Spec.Sensitivity.Off {
		return study.Skipped("Sensitivity analysis is turned off."), nil
	}
	section := result.Section{ID: "donors", Title: "Does one control carry the result?", Blocks: []result.Block{{
		Text: "Each of the weightiest controls was left out in turn, and the weights were chosen again.",
	}}}
	worst, message := -1.0, ""
	for k, all := range evidenceOf(c.Analysis).outcomes {
		e, name := all[0], s.Outcomes[k].Name
		whole, dots := e.infer(overall, s.Spec.Level), result.Series{Mark: result.Dots}
		shares, _ := overall.shares(e.plan)
		for _, i := range weightiest(e.weights()) {
			p, kept := e.without(e.controls[i : i+1])
			fits, err := e.fit(p, e.fits, kept)
			if err != nil || ctx.Err() != nil {
				return study.Verdict{}, cmp.Or(ctx.Err(), error(fault.New("%v", err)))
			}
			effect, donor := overall.effect(fits, shares), unitName(s, e.controls[i])
			dots.Points = append(dots.Points, result.Point{Label: donor, X: result.Number(effect)})
			if move := math.Abs(effect-whole.Estimate) / whole.StdError; move > worst {
				worst = move
				message = fmt.Sprintf("Of the controls, %s matters most: without it, the effect on %s is %s, not %s.",
					donor, name, num.Format(effect), num.Format(whole.Estimate))
			}
		}
		section.Blocks = append(section.Blocks, result.Block{Figure: &result.Figure{
			Name: s.PerOutcome("donors", name), Title: "The effect on " + name + " without each control",
			Caption: "The dashed lines are zero, and the estimate from all controls.", Layout: result.Rows,
			X:      result.Axis{Label: "Effect on " + name, Guides: []result.Number{0, result.Number(whole.Estimate)}},
			Series: []result.Series{dots},
		}})
	}
	return l.Judge(worst, message, "Find out whether anything befell that control after the start, "+
		"or whether the treatment reached it. If so, leave it out with `where`.", section), nil
}

// weights returns each control's weight, over all cohorts.
func (e estimation) weights() []float64 {
	shares, _ := overall.shares(e.plan)
	each := num.Map(len(e.fits), func(k int) []float64 { return e.fits[k].omega.Weights })
	return mix(each, shares, len(e.controls))
}

// weightiest returns the places of the few largest weights, the largest first.
func weightiest(weights []float64) []int32 {
	const most, least = 10, 1e-9
	places := num.Where(len(weights), func(i int) bool { return weights[i] > least })
	slices.SortStableFunc(places, func(a, b int32) int { return cmp.Compare(weights[b], weights[a]) })
	return places[:min(most, len(places))]
}
