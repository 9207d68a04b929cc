package check_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/pipeline/result"
)

// segments draws two groups, in which the effect is 0 and 2. The argument gives a row's treatment.
func segments(treat func(group, x float64, random *rand.Rand) float64) columns {
	random, c := rand.New(rand.NewPCG(7, 7)), columns{}
	for i := range 1000 {
		group, x := float64(i%2), random.NormFloat64()
		a := treat(group, x, random)
		for name, v := range map[string]float64{
			"group": group, "x": x, "z": random.NormFloat64(), "a": a, "y": x + 2*group*a + random.NormFloat64(),
		} {
			c[name] = append(c[name], v)
		}
	}
	return c
}

func TestBalanceSeesAGroupThatIsTreatedMoreThanTheCovariatesPredict(t *testing.T) {
	c := segments(func(group, _ float64, r *rand.Rand) float64 { return math.Floor(r.Float64() + 0.1 + 0.8*group) })
	for _, other := range []string{"design=adjustment", "design=experiment", "covariates=[]"} {
		r := c.study(t, "by=group", noRefits, other)
		// Each group's share is 0.4 from the whole's, and the treatment's deviation is 0.5.
		got := expect(t, r, "balance", result.Fail, "In the group", "add it to the `covariates`")
		near.Check(t, "the gap", got.Value, 0.8, 0.05)
	}
	expect(t, c.study(t, "by=group", noRefits, "covariates=[x, group]"), "balance", result.Pass)

	dose := segments(func(group, _ float64, r *rand.Rand) float64 { return 2*group + r.NormFloat64() })
	near.Check(t, "the gap in a dose",
		expect(t, dose.study(t, "by=group", noRefits), "balance", result.Fail).Value, 1/math.Sqrt2, 0.05)
	dose["nudge"] = num.Map(1000, func(i int) float64 { return dose["a"][i] + math.Sin(float64(i)) })
	r := dose.study(t, "by=group", noRefits, "design=iv", "instrument=nudge")
	expect(t, r, "balance", result.Fail, "the mean of nudge")
}

func TestBalanceSeesGapsThatCancelBetweenGroups(t *testing.T) {
	c := segments(func(group, x float64, r *rand.Rand) float64 {
		return math.Floor(r.Float64() + num.Sigmoid((4*group-2)*x))
	})
	expect(t, c.study(t, noRefits), "balance", result.Pass)
	expect(t, c.study(t, "by=group", noRefits), "balance", result.Fail, "x still differs")
}

func TestTheOutcomeEstimatorOwnsToGroupsThatItCannotSee(t *testing.T) {
	c := segments(func(_, _ float64, r *rand.Rand) float64 { return math.Round(r.Float64()) })
	r := c.study(t, "by=group", noRefits, "estimators=[outcome]")
	expect(t, r, "agreement", result.Warn, "group is not one")
	expect(t, r, "balance", result.Pass)
	expect(t, c.study(t, "by=group", noRefits, "estimators=[outcome]", "covariates=[x, group]"),
		"agreement", result.Skipped)
}

func TestASmallArmDoesNotExcuseALargeOnesImbalance(t *testing.T) {
	c := strata(0.5, 0.5)
	c["a"][0], c["a"][1], c["a"][400] = 2, 2, 2
	r := c.study(t, "design=experiment", "covariates=[x]", "control=0", "estimators=[difference]", noRefits)
	expect(t, r, "balance", result.Fail, "x (arm = 1)")
}

func TestCopiesWithinClustersDoNotSharpenMatching(t *testing.T) {
	c, copies := confounded(), columns{}
	c["site"] = num.Map(1000, func(i int) float64 { return float64(i / 10) })
	for name, values := range c {
		copies[name] = slices.Repeat(values, 3)
	}
	stdError := func(c columns) float64 {
		return float64(c.study(t, "estimators=[matching]", "cluster=site", noRefits).Estimates[0].StdError)
	}
	near.Check(t, "the ratio of errors", stdError(copies)/stdError(c), 1, 0.1)
}

func TestBalanceSeesAGroupThatTheOtherModelsMiss(t *testing.T) {
	c, r := segments(func(_, _ float64, r *rand.Rand) float64 { return math.Round(r.Float64()) }), num.Seed(4).Rand()
	add := func(name string, value func(i int, group float64) float64) {
		c[name] = num.Map(1000, func(i int) float64 { return value(i, c["group"][i]) })
	}
	add("patchy", func(i int, group float64) float64 {
		if r.Float64() < 0.4*group {
			return math.NaN()
		}
		return c["y"][i]
	})
	add("event", func(_ int, group float64) float64 { return num.Indicator(r.Float64() > 0.05+0.6*group) })
	add("days", func(int, float64) float64 { return 10 * r.Float64() })
	add("m", func(i int, group float64) float64 { return num.Indicator(r.Float64() < 0.2+0.6*group*c["a"][i]) })
	add("id", func(i int, _ float64) float64 { return float64(i % 500) })
	add("visit", func(i int, _ float64) float64 { return float64(i / 500) })
	add("side", func(i int, _ float64) float64 { return float64(i % 2) })
	add("dosed", func(i int, _ float64) float64 { return num.Indicator(r.Float64() < 0.3+0.4*c["side"][i]) })
	for want, keys := range map[string][]string{
		"observing patchy": {"by=group", "design=experiment", "outcome=patchy", "missing=adjust"},
		"of censoring":     {"by=group", "outcome={name: churn, time: days, event: event}", "horizon=6"},
		"of m with a = 1":  {"by=group", "design=mediation", "mediator=m"},
		"with a = 1 is":    {"by=group", "design=frontdoor", "mediator=m"},
		"of dosed":         {"by=side", "design=longitudinal", "unit=id", "time=visit", "treatment=dosed"},
	} {
		keys = append(keys, "placebo=false", "sensitivity=false")
		expect(t, c.study(t, keys...), "balance", result.Warn, want, "add it to the `covariates`")
		for _, check := range c.study(t, append(keys, "covariates=[x, group, side]")...).Checks {
			if check.Name == "balance" && check.Advice != "" {
				t.Errorf("%s: with the groups as covariates, %s", want, check.Message)
			}
		}
	}
}
