package design

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/fault"
	"github.com/causal/causal/internal/infer"
	"github.com/causal/causal/internal/num"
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

// bootstrap replaces each variance by that over resamples with refits.
func (found *Findings) bootstrap(ctx context.Context, f Fitter, d Design, pooled []summary) error {
	s := found.Study
	draws := make([][]summary, s.Spec.Bootstrap)
	err := num.Each(ctx, len(draws), s.Breadth(ctx), func(ctx context.Context, draw int) error {
		a, err := d.Run(ctx, f, s.Resample(draw))
		if errors.Is(err, fault.ErrInput) {
			return nil // The draw lost an arm; it is counted below.
		}
		draws[draw] = summarise(a)
		return err
	})
	if err != nil {
		return err
	}
	draws = slices.DeleteFunc(draws, func(draw []summary) bool { return len(draw) != len(pooled) })
	if lost := s.Spec.Bootstrap - len(draws); 2*lost > s.Spec.Bootstrap {
		return fault.New("%d of %d bootstrap resamples lost an arm or could not be fitted", lost, s.Spec.Bootstrap).In("bootstrap").
			Try("the data is too small to resample: remove `bootstrap`")
	} else if lost > 0 {
		found.note(fmt.Sprintf("%d of %d bootstrap resamples lost an arm or could not be fitted, and were left out.", lost, s.Spec.Bootstrap))
	}
	if s.Supplied(learnerRoles...) {
		found.note("Predictions supplied as columns cannot be refitted, so the bootstrap leaves out their error.")
	}
	respread := func(i estimators.Interval, of func(draw []summary) float64) estimators.Interval {
		if !num.Finite(i.Variance) {
			return i // What has no variance, such as a single cluster, resamples to a false one.
		}
		values := slices.DeleteFunc(num.Map(len(draws), func(b int) float64 { return of(draws[b]) }), func(v float64) bool { return !num.Finite(v) })
		n := float64(len(values))
		return infer.Around(i.Estimate, num.Variance(values, nil)*n/(n-1), i.DF, s.Spec.Level)
	}
	for k := range pooled {
		pooled[k].effect = respread(pooled[k].effect, func(draw []summary) float64 { return draw[k].effect.Estimate })
		pooled[k].relative = respread(pooled[k].relative, func(draw []summary) float64 { return draw[k].relative.Estimate })
	}
	return nil
}

func (found *Findings) report(e Effect, p summary) result.Estimate {
	r := result.Estimate{
		Outcome: e.Outcome, Estimand: e.Estimand, Estimator: e.Estimator, Primary: found.IsPrimary(e), By: e.By, Family: e.Family,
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

// Families lists the members of each family of effects that could be estimated, in order of appearance.
func (found Findings) Families() (families [][]int) {
	place := map[string]int{}
	for k, e := range found.Effects {
		if e.Family == "" || !num.Finite(found.Intervals[k].StdError) {
			continue
		}
		if _, seen := place[e.Family]; !seen {
			place[e.Family], families = len(families), append(families, nil)
		}
		families[place[e.Family]] = append(families[place[e.Family]], k)
	}
	return families
}

// Joint returns the given effects with their covariance: the correlations of
// the first split's influence, at the pooled estimates and variances.
func (found Findings) Joint(members []int) infer.Family {
	n := len(members)
	family := infer.NewFamily(num.Map(n, func(j int) estimators.Estimate { return found.Effects[members[j]].Estimate }), found.Study.Clusters)
	family.Restate(num.Map(n, func(j int) estimators.Interval { return found.Intervals[members[j]] }))
	return family
}

func (found *Findings) addBands() {
	s := found.Study
	for _, members := range found.Families() {
		level := found.Joint(members).BandLevel(s.Spec.Level, s.Seed().For("band"))
		adjusted := infer.Holm(num.Map(len(members), func(j int) float64 { return found.Intervals[members[j]].PValue }))
		for j, k := range members {
			i, e := found.Intervals[k], &found.Estimates[k]
			band := infer.Around(i.Estimate, i.Variance, i.DF, level)
			e.PAdjusted, e.BandLow, e.BandHigh = new(result.Number(adjusted[j])), new(result.Number(band.Low)), new(result.Number(band.High))
		}
	}
}
