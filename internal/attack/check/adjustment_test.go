package check_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
)

const givenPropensity = "learners={outcome: mean, treatment: {columns: [g]}}"

// strata has 400 rows with x = 0, a quarter of them treated, and 400 with x = 1, three quarters treated.
func strata(g0, g1 float64) columns {
	c := columns{"x": num.Map(800, func(i int) float64 { return float64(i / 400) })}
	c["a"] = num.Map(800, func(i int) float64 { return float64((min(i%4, 1) + i/400 + 1) % 2) })
	c["g"] = num.Map(800, func(i int) float64 { return []float64{g0, g1}[i/400] })
	c["y"] = num.Map(800, func(i int) float64 { return math.Sin(float64(i)) })
	return c
}

func TestTruePropensitiesBalanceAndCalibrateExactly(t *testing.T) {
	r := strata(0.25, 0.75).study(t, givenPropensity, "covariates=[x]")
	// The arms' means of x are 3/4 and 1/4, each with variance 3/16.
	expectValue(t, expect(t, r, "balance", result.Pass, "(1.15 before)"), 0)
	expectValue(t, expect(t, r, "calibration", result.Pass), 0)
	// Each arm has 100 weights of 4 and 300 of 4/3, so 800²/(1600 + 1600/3) effective rows.
	expectValue(t, expect(t, r, "overlap", result.Pass, "a = 1 400 300 0.5%"), 0)
}

func TestFlatPropensitiesLeaveTheGapAndMiss(t *testing.T) {
	flat := strata(0.5, 0.5).study(t, givenPropensity, "covariates=[x]")
	expectValue(t, expect(t, flat, "balance", result.Fail), 0.5/math.Sqrt(3.0/16))
	shrunk := strata(0.4, 0.6).study(t, givenPropensity, "covariates=[x]")
	expectValue(t, expect(t, shrunk, "calibration", result.Warn), 0.15)
}

func TestOverlapCountsOnlyTheRowsThatTheEstimandNeeds(t *testing.T) {
	c := strata(0.005, 0.75)
	r := c.study(t, givenPropensity, "covariates=[x]")
	expectValue(t, expect(t, r, "overlap", result.Fail, "400 rows (50%)"), 0.5)
	expectValue(t, expect(t, c.study(t, givenPropensity, "covariates=[x]", "estimand=att"), "overlap", result.Pass), 0)
}

func TestAFewRowsWithNoChanceNeverPassOverlap(t *testing.T) {
	c := strata(0.25, 0.75)
	c["g"][1], c["g"][2] = 0, 0
	expect(t, c.study(t, givenPropensity, "covariates=[x]"), "overlap", result.Warn,
		"2 had no chance at all", "moved the propensity of 2 rows")
}

func TestAStatedThresholdIsObeyedExactly(t *testing.T) {
	for _, c := range []struct {
		g0, g1    float64
		limits    string
		status    result.Status
		threshold result.Number
	}{
		{0.26, 0.74, "0.01", result.Warn, 0.01}, // a gap that chance could leave
		{0.26, 0.74, "{fail: 0.02}", result.Fail, 0.02},
		{0.5, 0.5, "2", result.Pass, 2}, // looser than the default for failing
		{0.5, 0.5, "{warn: 1, fail: 3}", result.Warn, 1},
	} {
		r := strata(c.g0, c.g1).study(t, givenPropensity, "covariates=[x]", "thresholds={balance: "+c.limits+"}")
		if got := expect(t, r, "balance", c.status); got.Threshold != c.threshold {
			t.Errorf("%s gives the threshold %v", c.limits, got.Threshold)
		}
	}
}

func TestAttritionIsTheGapBetweenTheArmsLosses(t *testing.T) {
	c := strata(0.25, 0.75)
	left := []int{20, 60}
	for i, a := range c["a"] {
		left[int(a)]--
		if left[int(a)] >= 0 {
			c["y"][i] = math.NaN()
		}
	}
	r := c.study(t, "covariates=[x]", "missing=drop")
	expectValue(t, expect(t, r, "attrition", result.Warn, "15% of the rows with a = 1, and 5% of"), 0.1)
	filtered := confounded().study(t, "derive={big: y > -2}", "where=big")
	expect(t, filtered, "attrition", result.Warn, "reads the outcome y")
}

func TestLeakageNamesTheCovariateAndOnlyWarns(t *testing.T) {
	c := confounded()
	c["copy"] = num.Map(1000, func(i int) float64 { return math.Exp(c["y"][i]) }) // which a line would miss
	expect(t, c.study(t, "covariates=[x, copy]"), "leakage", result.Warn, "copy alone explains", "the outcome y")
}

func TestClustersAreCountedInTheSmallerArm(t *testing.T) {
	c := confounded()
	for treated, status := range map[int]result.Status{1: result.Fail, 6: result.Warn, 15: result.Pass} {
		c["site"] = num.Map(1000, func(i int) float64 {
			return []float64{float64(100 + i%30), float64(i % treated)}[int(c["a"][i])]
		})
		expectValue(t, expect(t, c.study(t, "cluster=site", "crossfit.folds=1"), "clusters", status), float64(treated))
	}
}

func TestAgreementNoticesAWrongModelAndIgnoresTheDifference(t *testing.T) {
	c := confounded()
	expect(t, c.study(t), "agreement", result.Pass)
	expect(t, c.study(t, "learners={outcome: linear, treatment: mean}"), "agreement", result.Warn, "hajek")
	expect(t, c.study(t, "estimators=[aiptw, iptw, difference]"), "agreement", result.Skipped)
}

func TestSensitivityNamesWhatAHiddenConfounderMustResemble(t *testing.T) {
	c := confounded()
	expect(t, c.study(t, "sensitivity={bias: 0.2}"), "sensitivity", result.Warn, "as strong as x could shift")
	expect(t, c.study(t, "sensitivity={bias: 1.5}"), "sensitivity", result.Pass, "of which x comes closest")
	expect(t, c.study(t, "estimand=ato"), "sensitivity", result.Skipped, "not the ato")
}

func TestWideDataGetsAFewGroupsAndTheConfounderAmongThem(t *testing.T) {
	c := confounded()
	for j := range 20 {
		c[fmt.Sprint("noise", j)] = slices.Concat(c["vague"][j+1:], c["vague"][:j+1])
	}
	r := c.study(t, "covariates=['noise*', x]", "placebo=false")
	if groups := r.Sensitivity[0].Austen.Groups; len(groups) != 6 || groups[0].Name != "x" {
		t.Errorf("the groups are %+v", groups)
	}
}

func TestTheBootstrapPutsABandAroundTheCurve(t *testing.T) {
	r := confounded().study(t, "bootstrap=30", "estimand=att", "sensitivity={bias: 0.5}")
	curve := r.Sensitivity[0].Austen.Curve
	if p := curve[len(curve)/2]; p.R2Low == nil || !(*p.R2Low < p.R2 && p.R2 < *p.R2High) {
		t.Errorf("the curve's middle is %+v", p)
	}
}
