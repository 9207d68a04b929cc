package check_test

import (
	"reflect"
	"testing"

	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/io/store"
	"github.com/causal/causal/pipeline"
	"github.com/causal/causal/pipeline/result"
)

func TestAWarmCacheLendsAPlaceboNothingOfTheRealTreatment(t *testing.T) {
	c, placebos := confounded(), "placebo={treatments: [coin], permutations: 2}"
	cached := pipeline.Options{Cache: store.NewMemory(1 << 26)}
	c.run(t, cached, "placebo=false")
	warm := c.run(t, cached, placebos)
	// Each placebo fits a propensity and two arms' outcomes, in five folds.
	if warm.FitsRun != 3*15 || warm.FitsCached == 0 {
		t.Errorf("%d fits were run and %d cached, want 45 run", warm.FitsRun, warm.FitsCached)
	}
	cold := c.study(t, placebos)
	if !reflect.DeepEqual(warm.Result.Placebos, cold.Placebos) || len(cold.Placebos) != 3 {
		t.Errorf("warm placebos are %v, and cold ones %v", warm.Result.Placebos, cold.Placebos)
	}
	for _, p := range warm.Result.Placebos {
		if !near.Equal(p.Estimate, 0, 0.6) { // Reused predictions would give most of the real effect of 3.
			t.Errorf("%s finds %v", p.Name, p.Estimate)
		}
	}
	// A placebo treatment is the study that names it as its treatment.
	if direct := c.study(t, "treatment=coin").Estimates[0]; direct.Interval != warm.Result.Placebos[0].Interval {
		t.Errorf("the placebo gives %v, and the study of coin %v", warm.Result.Placebos[0].Interval, direct.Interval)
	}
}

func TestSuppliedPredictionsSkipAFakeTreatmentAndSayWhy(t *testing.T) {
	for _, learners := range []string{
		"{outcome: {columns: [q0, q1]}, treatment: {columns: [g]}}",
		"{outcome: {columns: [q0, q1]}, treatment: linear}",
		"{outcome: linear, treatment: {columns: [g]}}",
	} {
		r := confounded().study(t, "learners="+learners, "placebo={treatments: [coin]}")
		expect(t, r, "placebo", result.Skipped, "made for the real treatment, and cannot be refitted")
		if len(r.Placebos) > 0 {
			t.Errorf("%s gives the placebos %v", learners, r.Placebos)
		}
	}
}

func TestAPassedPlaceboSaysWhatWasTestedAndClaimsNothing(t *testing.T) {
	c := confounded()
	expect(t, c.study(t, "placebo={outcomes: [before], permutations: 0}"), "placebo", result.Pass,
		"the effect on before, which the treatment cannot have changed",
		"neither proves the real effect nor counts against it")
	noise := [2]float64{50, 50} // which cancels within each arm
	for i, a := range c["a"] {
		noise[int(a)] *= -1
		c["vague"][i] = noise[int(a)]
	}
	expect(t, c.study(t, "placebo={outcomes: [vague], permutations: 0}"), "placebo", result.Pass,
		"wider than the real effect, so its pass shows little")
}

func TestAPlaceboFailsOnAMissingConfounderButOnlyWarnsAsACovariate(t *testing.T) {
	c := confounded()
	expect(t, c.study(t, "covariates=[z]", "placebo={outcomes: [before]}"), "placebo", result.Fail, "missing covariate")
	expect(t, c.study(t, "placebo={outcomes: [x]}"), "placebo", result.Warn, "may be the very confounder")
}

func TestPlacebosAreCorrectedForTheirNumber(t *testing.T) {
	r := confounded().study(t, "placebo={permutations: 4}", "thresholds={placebo: {warn: 0, fail: 0}}")
	least := 1.0
	for _, p := range r.Placebos {
		least = min(least, 4*float64(p.PValue))
	}
	expectValue(t, expect(t, r, "placebo", result.Pass, "4 effects"), least)
}

func TestChecksSpeakOfARateInPercentagePoints(t *testing.T) {
	r := confounded().study(t, "derive={high: y > 2, low: before < 0}", "outcome=high",
		"covariates=[z]", "placebo={outcomes: [low]}", "sensitivity={bias: 0.02}")
	expect(t, r, "placebo", result.Fail, " percentage points (")
	expect(t, r, "sensitivity", result.Pass, "by 2 percentage points")
}
