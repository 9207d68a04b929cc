package design

import (
	"context"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/pipeline/result"
)

// Findings are a study's estimates over all its splits, with the evidence from the first.
type Findings struct {
	Analysis
	// Estimates match the Analysis's Effects, one for one.
	Estimates []result.Estimate
	// Intervals are the same, with their degrees of freedom.
	Intervals []estimators.Interval
	// Instrument has an entry for each outcome, if the study has an instrument.
	Instrument []result.Instrument
	// Pretrends and TrendBreaks have an entry for each outcome that is seen in two periods before treatment.
	Pretrends   []Pretrend
	TrendBreaks []result.TrendBreak
	// Experiment has an entry for each outcome of a randomised study, and Answer says which arm to choose.
	Experiment []result.Experiment
	Answer     []string

	firstStages []*FirstStage // of each split
}

// A summary is an Effect reduced to numbers.
type summary struct {
	effect, relative estimators.Interval
	treated, control float64
}

func summarise(a Analysis) []summary {
	return num.Map(len(a.Effects), func(k int) summary {
		e, none := a.Effects[k], estimators.Infer(unknown, nil, a.Study.Spec.Level)
		s := summary{e.Interval, none, none.Estimate, none.Estimate}
		if e.Treated != nil {
			s.treated, s.control = e.Treated.Value, e.Control.Value
		}
		if e.Relative != nil {
			s.relative = *e.Relative
		}
		return s
	})
}

// Analyse runs a design on every split of a bound study, pools the splits, and
// adds the bootstrap and the simultaneous bands.
func Analyse(ctx context.Context, f Fitter, d Design, s Study) (Findings, error) {
	var first Analysis
	splits := make([][]summary, s.Spec.Crossfit.Repeats)
	firstStages := make([]*FirstStage, len(splits))
	err := num.Each(ctx, len(splits), s.Breadth(ctx), func(ctx context.Context, repeat int) (err error) {
		split := s
		if repeat > 0 {
			if split, err = s.Split(repeat); err != nil {
				return err
			}
			split.Rerun = true
		}
		a, err := d.Run(ctx, f, split)
		if repeat == 0 {
			first = a
		}
		splits[repeat], firstStages[repeat] = summarise(a), a.FirstStage
		return err
	})
	if err != nil {
		return Findings{}, err
	}
	if slices.ContainsFunc(splits, func(split []summary) bool { return len(split) != len(first.Effects) }) {
		return Findings{}, fault.New("the splits do not yield the same groups, so they cannot be pooled").In("crossfit.repeats").
			Try("use one repeat, or remove `trim` or the smallest `by` groups")
	}
	found := Findings{Analysis: first, firstStages: firstStages}
	pooled := num.Map(len(first.Effects), func(k int) summary { return pool(splits, k, s.Spec.Level) })
	if s.Spec.Bootstrap > 0 {
		if err := found.bootstrap(ctx, f, d, pooled); err != nil {
			return Findings{}, err
		}
	}
	for k, p := range pooled {
		e := found.report(first.Effects[k], p)
		if len(splits) > 1 {
			e.Repeats = num.Map(len(splits), func(r int) result.Number { return result.Number(splits[r][k].effect.Estimate) })
		}
		found.Estimates, found.Intervals = append(found.Estimates, e), append(found.Intervals, p.effect)
	}
	found.addBands()
	found.testGroups()
	if d.Finish != nil {
		d.Finish(&found)
	}
	return found, nil
}

// Breadth returns how many altered studies to have under way at once.
func (s Study) Breadth(ctx context.Context) int { return RerunsAtOnce(num.Width(ctx), s.Len()) }

// RerunsAtOnce lowers a number of concurrent reruns to suit the data. Each holds
// several vectors as long as the data, so large studies go one at a time.
func RerunsAtOnce(most, rows int) int {
	const rowsAtOnce = 4_000_000
	return max(1, min(most, rowsAtOnce/max(rows, 1)))
}

func pool(splits [][]summary, k int, level float64) summary {
	n := len(splits)
	return summary{
		effect:   infer.Pool(num.Map(n, func(r int) estimators.Interval { return splits[r][k].effect }), level),
		relative: infer.Pool(num.Map(n, func(r int) estimators.Interval { return splits[r][k].relative }), level),
		treated:  num.Median(num.Map(n, func(r int) float64 { return splits[r][k].treated })),
		control:  num.Median(num.Map(n, func(r int) float64 { return splits[r][k].control })),
	}
}

func (found *Findings) report(e Effect, p summary) result.Estimate {
	r := result.Estimate{
		Outcome: e.Outcome, Estimand: e.Estimand, Estimator: e.Estimator, Primary: found.isPrimary(e), By: e.By, Family: e.Family,
		Interval: infer.Reported(p.effect), Variance: result.Number(p.effect.Variance), PValue: result.Number(p.effect.PValue),
		N: e.N, VarianceMethod: string(e.Basis),
	}
	if found.Study.Spec.Bootstrap > 0 {
		r.VarianceMethod = "bootstrap"
	}
	if e.Treated != nil {
		r.MeanTreated, r.MeanControl = new(result.Number(p.treated)), new(result.Number(p.control))
	}
	if num.Finite(p.relative.Estimate) {
		r.Relative = new(infer.Reported(p.relative))
	}
	return r
}
