package check_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/pipeline/result"
)

// alone is a study without the checks that refit.
func (c columns) alone(t *testing.T, assignments ...string) *result.Result {
	t.Helper()
	return c.study(t, append(assignments, "placebo=false", "sensitivity=false")...)
}

func TestInfluenceNamesAWildValueAndItsRow(t *testing.T) {
	expect(t, confounded().alone(t), "influence", result.Pass, "over 100 would have to go to change the sign")
	c := confounded()
	c["y"][5] = 1e12
	expect(t, c.alone(t), "influence", result.Fail, "the outcome y is", "in row 6", "winsorize", "na_values")
	c = confounded()
	c["w"] = num.Filled(1000, 1)
	c["w"][5], c["y"][5] = 1e4, c["y"][5]+3
	expect(t, c.alone(t, "weights=w"), "influence", result.Fail, "the weight w is 10000 in row 6")
}

func TestAWildCovariateNeverNarrowsADosesInterval(t *testing.T) {
	c := confounded()
	for i, dose := range c["before"] {
		c["y"][i] += dose - 3*c["a"][i] // The true slope is 1.
	}
	clean := c.alone(t, "treatment=before").Estimates[0]
	c["x"][5] = 9999
	r := c.alone(t, "treatment=before")
	expect(t, r, "influence", result.Fail, "the covariate x is 9999 in row 6")
	if e := r.Estimates[0]; !near.AtLeast(e.StdError, clean.StdError) || !(e.CILow < 1 && 1 < e.CIHigh) {
		t.Errorf("the interval is %+v, and from clean data %+v", e.Interval, clean.Interval)
	}
}

func TestDuplicatesFindsCopiesAndRepeatedIDs(t *testing.T) {
	c := confounded()
	c["user"] = num.Map(1000, func(i int) float64 { return float64(i / 2) })
	r := c.alone(t, "id=user")
	expectValue(t, expect(t, r, "duplicates", result.Fail, "row 2 has the ID of row 1", "`cluster: user`"), 0.5)
	expect(t, c.alone(t, "id=user", "cluster=user"), "duplicates", result.Pass)
	for name, values := range c {
		c[name] = slices.Concat(values, values[:250])
	}
	expectValue(t, expect(t, c.alone(t), "duplicates", result.Fail, "row 1001 repeats row 1"), 0.2)
}

func TestAUserInBothArmsIsNamedAndCountedOnce(t *testing.T) {
	c := confounded()
	for i := range 1000 { // 100 treated users have 8 rows each, and 100 controls have 2.
		c["a"][i] = num.Indicator(i%10 < 8)
		c["user"] = append(c["user"], float64(i/10*2)+1-c["a"][i])
	}
	keys := []string{"design=experiment", "allocation=0.5", "covariates=[]"}
	expect(t, c.alone(t, keys...), "sample_ratio", result.Fail, "`cluster`")
	c["a"][1] = 0
	r := c.alone(t, append(keys, "cluster=user")...)
	expectValue(t, expect(t, r, "sample_ratio", result.Pass), 1)
	expectValue(t, expect(t, r, "duplicates", result.Warn, "user = 0 (rows 1 and 2)"), 1.0/200)
}

func TestLeakageSeesColumnsThatComputeTheOutcomeTogether(t *testing.T) {
	c := confounded()
	c["after"] = num.Map(1000, func(i int) float64 { return c["vague"][i] + c["y"][i] })
	expect(t, c.alone(t, "covariates=[x, vague, after]"), "leakage", result.Warn, "after", "vague", "together compute")
	for i := range 1000 {
		c["x"][i], c["z"][i] = math.Exp(c["x"][i]/2), math.Exp(c["z"][i]/2)
		c["y"][i] = c["x"][i] / c["z"][i]
	}
	expect(t, c.alone(t), "leakage", result.Warn, "together compute")
}

func TestLeakageSeesADateThatIsNoCovariate(t *testing.T) {
	c := confounded()
	c["day"] = num.Map(1000, func(i int) float64 { return float64(i%20) + 20*c["a"][i] })
	expect(t, c.alone(t), "leakage", result.Warn, "day = 20", "did design")
	c["score"], c["day"] = c["day"], c["x"]
	expect(t, c.alone(t), "leakage", result.Pass)
	expect(t, c.alone(t, "covariates=[x, score]"), "leakage", result.Warn, "regression discontinuity")
}

func TestAnUnluckyShuffleIsLookedAtAgain(t *testing.T) {
	r := confounded().study(t, "sensitivity=false", "thresholds={placebo: {warn: 1, fail: 0}}")
	if len(r.Placebos) != 10 {
		t.Errorf("there are %d shuffles, want the first and 9 more", len(r.Placebos))
	}
}

func TestDroppingManyOutcomesDoesNotPass(t *testing.T) {
	c := confounded()
	for i := range 600 {
		c["y"][i] = math.NaN()
	}
	expectValue(t, expect(t, c.alone(t, "missing=drop"), "attrition", result.Fail, "coalesce(y, 0)"), 0.6)
}

func TestOnlyChecksWithNoBearingAreMarkedInapplicable(t *testing.T) {
	r := confounded().alone(t)
	for name, want := range map[string]bool{"pretrend": true, "graph": true, "placebo": false} {
		if got := expect(t, r, name, result.Skipped).Inapplicable; got != want {
			t.Errorf("%s is inapplicable: %v", name, got)
		}
	}
}

func TestAStatedLimitKeepsHeavyLossFromFailing(t *testing.T) {
	c := confounded()
	for i := range 600 {
		c["y"][i] = math.NaN()
	}
	expect(t, c.alone(t, "missing=drop", "thresholds={attrition: {fail: 0.3}}"), "attrition", result.Warn, "600 rows")
}

func TestAllThatIsReportedFollowsAWidenedInterval(t *testing.T) {
	c := confounded()
	for i, dose := range c["before"] {
		c["y"][i] += dose - 3*c["a"][i] // The true slope is 1.
	}
	c["x"][5] = 9999
	r := c.alone(t, "treatment=before", "by=[coin]", "outcome={name: y, scale: log}")
	for _, e := range r.Estimates {
		if !(e.CILow < 1 && 1 < e.CIHigh) || e.BandLow != nil && !(*e.BandLow <= e.CILow) {
			t.Errorf("%s has %+v", e.By, e)
		}
		near.Check(t, "the relative effect's upper end", e.Relative.CIHigh, math.Expm1(float64(e.CIHigh)), 1e-9)
	}
	if words := r.Question.Methods; !strings.Contains(words, "without that one row") ||
		strings.Contains(words, "small-sample") {
		t.Error(words)
	}
}

func TestCalibrationLooksAgainAtPropensitiesThatAreOnlyTooSure(t *testing.T) {
	c, random := confounded(), num.Seed(3).Rand()
	for j := range 100 {
		c[fmt.Sprint("x", j)] = num.Map(1000, func(int) float64 { return random.NormFloat64() })
	}
	expect(t, c.alone(t, "covariates=['x*', z]"), "calibration", result.Pass, "Recalibrated")
	expect(t, c.alone(t, "covariates=['x*', z]", "thresholds={calibration: 0.05}"), "calibration", result.Warn)
}
