package check_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/reports"
)

func TestASlopeThatLeadsOtherEstimatorsHasNoAustenPlot(t *testing.T) {
	expect(t, confounded().study(t, "estimators=[partial, aiptw]"), "sensitivity", result.Skipped, "not a slope")
}

func sensitivityOf(r *result.Result) result.Check {
	return r.Checks[slices.IndexFunc(r.Checks, func(c result.Check) bool { return c.Name == "sensitivity" })]
}

// withEffect gives the outcome another effect than 3.
func withEffect(c columns, effect float64) columns {
	c["y"] = num.Map(len(c["y"]), func(i int) float64 { return c["y"][i] + (effect-3)*c["a"][i] })
	return c
}

func TestAWeakerResultNeverEarnsABetterVerdict(t *testing.T) {
	expect(t, confounded().study(t, "placebo=false"), "sensitivity", result.Pass)
	expect(t, withEffect(confounded(), 0.3).study(t, "placebo=false"), "sensitivity", result.Warn)

	r := withEffect(confounded(), 0).study(t, "placebo=false")
	if c := sensitivityOf(r); c.Status != result.Skipped || c.CountsAs != result.Warn {
		t.Errorf("with no effect the check is %+v", c)
	}
	var summary strings.Builder
	if err := reports.Summary(&summary, r); err != nil || !strings.Contains(summary.String(), "with care") {
		t.Errorf("with no effect the verdict is greener (%v):\n%s", err, &summary)
	}

	r = withEffect(confounded(), 0).study(t, "placebo=false", "covariates=[x, z, coin]", "sensitivity.groups.c=[coin]")
	if c := expect(t, r, "sensitivity", result.Skipped, "holds zero"); c.CountsAs != "" {
		t.Errorf("a group that is noise makes the check count as %s", c.CountsAs)
	}
}

// Poor overlap makes the weights' mean square noisy, so that the formula alone often gives no bias for x.
func TestNoWorstCaseIsMilderThanThePlot(t *testing.T) {
	stoodIn, unbounded := 0, 0
	for seed := range 12 {
		random, c := num.Seed(seed).Rand(), columns{}
		for range 400 {
			x, z := random.NormFloat64(), random.NormFloat64()
			a := math.Floor(random.Float64() + num.Sigmoid(0.8*x+2*z-1))
			c["x"], c["z"], c["a"] = append(c["x"], x), append(c["z"], z), append(c["a"], a)
			c["y"] = append(c["y"], x+z+a/2+random.NormFloat64())
		}
		r := c.study(t, "placebo=false", "estimand=att")
		s := r.Sensitivity[0]
		for j, b := range s.Bounds {
			if s.Austen.Groups[j].ReachesCurve && !(b.Low <= 0 && 0 <= b.High) {
				t.Errorf("seed %d: %s could erase the effect, but is bounded by %+v", seed, b.Group, b)
			}
			if math.IsInf(float64(b.High), 1) != (*b.WeightsGain >= 1) {
				t.Errorf("seed %d: a gain of %v gives the bound %v", seed, *b.WeightsGain, b.High)
			}
			switch {
			case b.FromPlot:
				stoodIn++
				expect(t, r, "sensitivity", sensitivityOf(r).Status, "at least", "not stable")
			case *b.WeightsGain >= 1:
				unbounded++
			}
		}
	}
	if stoodIn == 0 || unbounded == 0 {
		t.Errorf("the plot stood in %d times, and %d groups were unbounded", stoodIn, unbounded)
	}
}
