package did_test

import (
	"slices"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/pipeline/result"
)

func holds(e result.Estimate, truth float64) float64 {
	return num.Indicator(float64(e.CILow) <= truth && truth <= float64(e.CIHigh))
}

// nominal wants 95% of the runs, within three Monte Carlo errors.
func nominal(t *testing.T, what string, hits float64, runs int) {
	t.Helper()
	share := hits / float64(runs)
	t.Logf("%s: %.3f of %d runs", what, share, runs)
	if !near.Rate(share, 0.95, runs) {
		t.Fail()
	}
}

func TestTwoPeriodIntervalsCoverWhereTrendsDependOnACovariate(t *testing.T) {
	slow.Test(t)
	const runs = 300
	for name, unit := range map[string]string{"panel": "unit: unit", "cross-sections": "unit:"} {
		var adjusted, plain float64
		for seed := range num.Seed(runs) {
			all := draw(seed, 800, 2, 0.7, 0, 2)
			if unit == "unit:" {
				all = all.without(func(r row) bool { return int(r.unit+r.period)%2 == 0 })
			}
			r := run(t, all.table(), unit, "covariates: [x]")
			adjusted, plain = adjusted+holds(r.Estimates[0], effect(2, 2)), plain+holds(r.Estimates[1], effect(2, 2))
		}
		nominal(t, name, adjusted, runs)
		if !near.AtMost(plain, 0.7*runs) {
			t.Errorf("%s: the unadjusted interval covered in %v runs, so the covariate does not matter", name, plain)
		}
	}
}

// twoWay is the coefficient of treatment beside unit and period effects, in a balanced panel.
func twoWay(all rows, periods int) float64 {
	on := all.column("", func(r row) float64 { return num.Indicator(effect(r.cohort, r.period) > 0) }).Values()
	byPeriod, mean := make([]float64, periods), num.Mean(on, nil)
	for i, v := range on {
		byPeriod[i%periods] += v * float64(periods) / float64(len(on))
	}
	var above, below float64
	for i, v := range on {
		left := v - num.Mean(on[i-i%periods:][:periods], nil) - byPeriod[i%periods] + mean
		above, below = above+left*all[i].y, below+left*left
	}
	return above / below
}

func TestStaggeredEffectsAreRightWhereTwoWayFixedEffectsIsNot(t *testing.T) {
	slow.Test(t)
	const runs, periods = 200, 6
	cohorts := []float64{2, 4, 5}
	// The cohorts are equally likely, so their cells have equal weights.
	meanOver := func(value func(cohort float64) (float64, bool)) float64 {
		var values []float64
		for _, c := range cohorts {
			if v, counts := value(c); counts {
				values = append(values, v)
			}
		}
		return num.Mean(values, nil)
	}
	truth := meanOver(func(c float64) (float64, bool) { return (effect(c, c) + effect(c, periods)) / 2, true })
	var ours, fixed, covered, banded, pointwise, calm float64
	for seed := range num.Seed(runs) {
		all := draw(seed, 400, periods, 0, 0, 2, 4, 5)
		r := run(t, all.table(), "controls: not_yet")
		ours += float64(r.Estimates[0].Estimate) / runs
		fixed += twoWay(all, periods) / runs
		covered += holds(r.Estimates[0], truth)
		band, each := 1.0, 1.0
		for _, e := range r.Estimates {
			if at, isEvent := e.By["event_time"]; isEvent {
				lag := float64(at.Number)
				path := meanOver(func(c float64) (float64, bool) {
					return effect(c, c+lag), c+lag >= 1 && c+lag <= periods
				})
				band *= num.Indicator(float64(*e.BandLow) <= path && path <= float64(*e.BandHigh))
				each *= holds(e, path)
			}
		}
		banded += band
		pointwise += each
		calm += num.Indicator(checkOf(r, "pretrend").Status == result.Pass)
	}
	t.Logf("the truth is %.3f; the mean estimate %.3f; two-way fixed effects %.3f; "+
		"pointwise intervals hold the path in %.3f", truth, ours, fixed, pointwise/runs)
	if !near.Equal(ours, truth, 0.04) || !near.Apart(fixed, truth, 1) || !near.AtMost(pointwise, 0.85*runs) {
		t.Fail()
	}
	nominal(t, "the overall interval", covered, runs)
	nominal(t, "the band over the whole path", banded, runs)
	nominal(t, "the pretrend check passes", calm, runs)
}

func TestALoneUnitsIntervalCovers(t *testing.T) {
	slow.Test(t)
	const runs = 150
	covered := 0.0
	for seed := range num.Seed(runs) {
		all := slices.Concat(draw(seed, 1, 3, 0, 3), draw(seed.At(1), 60, 3, 0, 0)[3:])
		covered += holds(run(t, all.table()).Estimates[0], effect(3, 3))
	}
	nominal(t, "one treated unit", covered, runs)
}

func TestADriftBeforeTreatmentFailsTheCheck(t *testing.T) {
	all := draw(1, 600, 5, 0.7, 0, 4)
	plain, adjusted := run(t, all.table()), run(t, all.table(), "covariates: [x]", "placebo:", "sensitivity:")
	if checkOf(plain, "pretrend").Status != result.Fail ||
		plain.Placebos[0].Passed || plain.Placebos[0].Kind != "pretrend" {
		t.Errorf("without the covariate: %+v, %+v", checkOf(plain, "pretrend"), plain.Placebos)
	}
	if checkOf(adjusted, "pretrend").Status != result.Pass || checkOf(adjusted, "placebo").Status != result.Pass ||
		!near.AtLeast(adjusted.TrendBreaks[0].BreakdownInterval, 1) {
		t.Errorf("with it: %+v, %+v", adjusted.Checks, adjusted.TrendBreaks)
	}
}
