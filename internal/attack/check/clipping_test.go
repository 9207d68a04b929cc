package check_test

import (
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/pipeline/result"
)

const noRefits = "sensitivity=false"

func TestTheDefaultClipBoundsOnlyWhatTheEstimandDividesBy(t *testing.T) {
	// The outcome is x. Each stratum has 400 rows, with 100 treated at x = 0 and 300 at x = 1.
	c := strata(0.001, 0.75)
	c["y"] = c["x"]
	hajek := func(assignments ...string) *result.Result {
		return c.study(t, append(assignments, givenPropensity, "covariates=[]", "estimators=[hajek]", noRefits)...)
	}
	att := func(g float64) float64 { return 0.75 - 300/(300+300*g/(1-g)) }
	near.Check(t, "the att", hajek("estimand=att").Estimates[0].Estimate, att(0.001), 1e-12)
	stated := hajek("estimand=att", "propensity.clip=0.01")
	near.Check(t, "the att with a stated clip", stated.Estimates[0].Estimate, att(0.01), 1e-12)
	expect(t, stated, "overlap", result.Warn, "50% of them", "clip_sides: needed")
	advised := hajek("estimand=att", "propensity={clip: 0.01, clip_sides: needed}")
	near.Check(t, "the att as advised", advised.Estimates[0].Estimate, att(0.001), 1e-12)
	near.Check(t, "the ato", hajek("estimand=ato").Estimates[0].Estimate, 75/(75+99.9)-75/(75+0.3), 1e-12)
	near.Check(t, "the atc", hajek("estimand=atc").Estimates[0].Estimate, 100/(100+100*99.0)-0.25, 1e-12)
}

func TestAClipThatMovesTheEstimateIsNamed(t *testing.T) {
	// Only 16% of the rows are clipped, but they are the ones with high outcomes.
	rare := func(i int) bool { return i < 800 }
	c := columns{
		"g": num.Map(5000, func(i int) float64 { return 0.5 - 0.45*num.Indicator(rare(i)) }),
		"a": num.Map(5000, func(i int) float64 { return num.Indicator(i%20 == 0 || !rare(i) && i%2 == 0) }),
		"y": num.Map(5000, func(i int) float64 { return float64(i%7)/7 + num.Indicator(rare(i)) }),
	}
	r := c.study(t, givenPropensity, "covariates=[]", "propensity.clip=0.2", noRefits)
	expect(t, r, "overlap", result.Warn, "Without the clip", "{clip: 0.02}")
}

func TestOneExtremeValueHidesNoImbalance(t *testing.T) {
	c := confounded()
	c["x"][0] = 1e12
	expect(t, c.study(t, "design=experiment", noRefits), "balance", result.Fail, "x (extremes capped)")
}
