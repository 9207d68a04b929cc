package pipeline_test

import (
	"math"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/pipeline/result"
)

func TestIntervalsCoverWithinMonteCarloError(t *testing.T) {
	slow.Test(t)
	const runs = 300
	tolerance := 3 * math.Sqrt(0.95*0.05/runs)
	for name, c := range map[string]struct {
		world world
		keys  []string
		truth result.Number
	}{
		// The predicted effects hardly vary here, so their spread would give `outcome`
		// an interval that almost never covers.
		"noisy constant effect": {
			world{rows: 400, noise: 4},
			[]string{"estimators=[aiptw, outcome, iptw, hajek, tmle]"},
			2,
		},
		"att with weights": {
			world{rows: 600},
			[]string{"estimators=[aiptw, outcome]", "estimand=att", "weights=w"},
			2,
		},
		"ato": {world{rows: 400}, []string{"estimators=[aiptw, hajek]", "estimand=ato"}, 2},
		"clusters with weights": {
			world{rows: 600, clusterSize: 5},
			[]string{"estimators=[aiptw]", "cluster=cluster", "weights=w"},
			2,
		},
		"a third arm": {
			world{rows: 600},
			[]string{"estimators=[aiptw, hajek]", "treatment=arm3", "outcome=y3", "control=0", "treated=2"},
			4,
		},
		"repeats": {world{rows: 200}, []string{"estimators=[aiptw, partial]", "crossfit.repeats=3"}, 2},
		// The arms' means are 7/3 and 5/2.
		"a ratio": {
			world{rows: 400},
			[]string{"estimators=[aiptw]", "outcome={name: r, numerator: y, denominator: visits}"},
			7.0/3 - 2.5,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			covered := map[string]float64{}
			for run := range runs {
				for _, e := range estimatesOn(t, c.world.draw(num.Seed(1).For(name).At(run)), c.keys...) {
					covered[e.Estimator] += one(e.CILow <= c.truth && c.truth <= e.CIHigh) / runs
				}
			}
			for estimator, share := range covered {
				if !near.Equal(share, 0.95, tolerance) {
					t.Errorf("%s covers %.3f of the time, want 0.95 ± %.3f", estimator, share, tolerance)
				}
			}
		})
	}
}

func TestAIPTWIsConsistentWhenEitherModelIsWrong(t *testing.T) {
	// A model that is only a mean misses the confounder.
	for name, c := range map[string]struct {
		keys   []string
		biased string // the estimator that leans on the wrong model alone
	}{
		"wrong outcome model":    {[]string{"learners.outcome=mean"}, "outcome"},
		"wrong propensity model": {[]string{"learners.treatment=mean"}, "hajek"},
	} {
		keys := append([]string{"estimators=[aiptw, " + c.biased + "]"}, c.keys...)
		for _, e := range estimatesOn(t, world{rows: 40_000}.draw(2), keys...) {
			if e.Primary && !near.Equal(e.Estimate, 2, 0.05) || !e.Primary && !near.Apart(e.Estimate, 2, 0.4) {
				t.Errorf("%s: %s = %v, where the truth is 2", name, e.Estimator, e.Estimate)
			}
		}
	}
	// With both wrong it is biased, so the cases above are not passed by accident.
	e := estimatesOn(t, world{rows: 40_000, bentOutcome: true, bentTreatment: true}.draw(3))[0]
	if !near.AtLeast(e.CILow, 2.3) {
		t.Errorf("with both models wrong, aiptw = %v", e.Estimate)
	}
}

func TestBootstrapAgreesWithTheSandwich(t *testing.T) {
	for _, keys := range [][]string{{"estimand=att"}, {"cluster=cluster"}} {
		data, keys := world{rows: 1500, clusterSize: 3}.draw(4), append(keys, "estimators=[outcome, hajek]")
		sandwich := estimatesOn(t, data, keys...)
		for k, e := range estimatesOn(t, data, append(keys, "bootstrap=150")...) {
			ratio := float64(e.StdError / sandwich[k].StdError) // Its Monte Carlo error is 0.06.
			if e.VarianceMethod != "bootstrap" || e.Estimate != sandwich[k].Estimate || !near.Equal(ratio, 1, 0.2) {
				t.Errorf("%v: %s has %s error %v, beside the sandwich's %v",
					keys, e.Estimator, e.VarianceMethod, e.StdError, sandwich[k].StdError)
			}
		}
	}
}
