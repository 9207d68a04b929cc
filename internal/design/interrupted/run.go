package interrupted

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/infer"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/internal/study/long"
	"github.com/causal/causal/pipeline/result"
)

const forecastBasis estimators.Basis = "forecast"

// A finding is one outcome's gap from its forecast.
type finding struct {
	forecast
	y       []float64
	overall estimators.Interval
	periods []estimators.Interval // from the start on
	trials  []trial
	// excess is the trials' root mean square miss, in their own standard errors.
	excess float64
}

// A trial is the gap from a backdated start, over periods that end before the real one.
type trial struct {
	start, end int
	estimators.Interval
}

func findingsOf(a study.Analysis) []finding { return a.Evidence.([]finding) }

func run(ctx context.Context, _ study.Fitter, s study.Study) (study.Analysis, error) {
	a, t := study.Analysis{Study: s}, timelineOf(s)
	if s.Rerun { // A check may have left periods out.
		var err error
		if t, err = newTimeline(s.Table.Column(s.Spec.Time), s.Spec.Start); err == nil {
			err = checkTerms(s, t)
		}
		if err != nil {
			return a, err
		}
	}
	terms, findings := termsOf(s, t), make([]finding, len(s.Outcomes))
	for k, o := range s.Outcomes {
		f, err := find(ctx, t, terms, t.means(o.Y), s.Spec.Level)
		if err != nil {
			return a, cmp.Or(ctx.Err(), error(study.CannotEstimate(o.Name, err)))
		}
		e := study.Group{Size: s.Len()}.Effect(s, o.Name, forecastName, nil)
		long.Fill(&e, f.overall, forecastBasis, num.Mean(f.y[t.start:], nil))
		a.Add(e)
		for h, i := range f.periods {
			e.By, e.Family, e.Detail = result.By{"time": t.Periods[t.start+h]}, "", true
			long.Fill(&e, i, forecastBasis, f.y[t.start+h])
			a.Add(e)
		}
		findings[k] = f
	}
	a.Evidence = findings
	return a, nil
}

func find(ctx context.Context, t timeline, terms []term, y []float64, level float64) (f finding, err error) {
	if f.forecast, err = newForecast(t.places, terms, y, t.start); err != nil {
		return f, err
	}
	if f.trials, err = backdate(ctx, t, terms, y, level); err != nil {
		return f, err
	}
	f.y, f.excess = y, math.Sqrt(num.MeanOf(len(f.trials), nil, func(j int) float64 {
		return f.trials[j].Estimate * f.trials[j].Estimate / f.trials[j].Variance
	}))
	f.overall = f.interval(t.start, len(y), level)
	f.periods = num.Map(len(y)-t.start, func(h int) estimators.Interval {
		return f.interval(t.start+h, t.start+h+1, level)
	})
	return f, nil
}

// interval is that of the mean gap over some periods, widened if the trials missed by more than they should.
func (f finding) interval(from, to int, level float64) estimators.Interval {
	gap, variance := f.gap(from, to)
	if f.excess > 1 {
		variance *= f.excess * f.excess
	}
	return infer.Around(gap, variance, f.df(), level)
}

// backdate forecasts from starts spread over the later half of the past, each as far as the real one if there is room.
func backdate(ctx context.Context, t timeline, terms []term, y []float64, level float64) ([]trial, error) {
	const most = 10
	earliest := max(t.start/2, len(independent(terms, t.start))+spare)
	length := max(1, min(len(y)-t.start, (t.start-earliest)/2))
	room := t.start - length - earliest
	trials := make([]trial, min(most, room+1))
	err := num.For(ctx, len(trials), func(_ context.Context, j int) error {
		start := earliest + room*j/max(1, len(trials)-1)
		f, err := newForecast(t.places, terms, y, start)
		if err == nil && unlearnable(terms, start, start+length) == "" {
			gap, variance := f.gap(start, start+length)
			trials[j] = trial{start, start + length, infer.Around(gap, variance, f.df(), level)}
		}
		return nil
	})
	return slices.DeleteFunc(trials, func(t trial) bool { return t.end == 0 }), err
}
