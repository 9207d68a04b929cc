package offpolicy

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/internal/logtest"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/internal/study"
	"github.com/causal/causal/nuisance"
	"github.com/causal/causal/pipeline/result"
	"github.com/causal/causal/pipeline/spec"
)

func options(p decide.Policies) Options {
	p.LoggedProb = "p"
	return Options{
		Policies: p, Action: "a", Reward: "r", Discount: 1, Level: 0.95,
		Folds: 5, Learner: spec.Learner{Kind: "linear"},
	}
}

func run(t *testing.T, f study.Fitter, log decide.Log, o Options) (*Result, map[string]result.Interval) {
	t.Helper()
	r, err := Run(t.Context(), f, log, o)
	if err != nil {
		t.Fatal(err)
	}
	byName := map[string]result.Interval{}
	for _, e := range r.Estimates {
		byName[e.Estimator] = e.Interval
	}
	return r, byName
}

// knownX predicts the first covariate, whatever the action.
type knownX struct{}

func (knownX) Fit(_ context.Context, _ nuisance.Folds, models ...nuisance.Model) ([]nuisance.Prediction, error) {
	return num.Map(len(models), func(k int) nuisance.Prediction {
		echo := func(int) []float64 { return models[k].X[0].Values() }
		return nuisance.Prediction{Values: num.Map(max(1, models[k].Arms), echo)}
	}), nil
}

func TestSingleStepsMatchHandArithmetic(t *testing.T) {
	// The ratios are 2, 0, 4 and 0; the weighted rewards 6, 0, 4 and 0; dr's scores 1 + 4, 2, 3 − 8 and 4.
	o := options(decide.Policies{TargetAction: "q"})
	o.Covariates, o.Folds = []string{"x"}, 4
	r, got := run(t, knownX{}, logtest.Parse(t, "a,r,p,q,x l,3,0.5,l,1 r,5,0.5,l,2 r,1,0.25,r,3 l,7,0.75,r,4"), o)
	for name, want := range map[string]float64{"is": 2.5, "snis": 10.0 / 6, "direct": 2.5, "dr": 1.5} {
		near.Check(t, name, got[name].Estimate, want, 1e-12)
	}
	near.Check(t, "is's standard error", got["is"].StdError, math.Sqrt(27)/4, 1e-12)
	// Paired with the rewards, dr's scores are 2, −3, −6 and −3.
	near.Check(t, "the gain", r.Gains[0].Estimate, -2.5, 1e-12)
	near.Check(t, "its standard error", r.Gains[0].StdError, math.Sqrt(33)/4, 1e-12)
	near.Check(t, "the effective sample", r.EffectiveSampleSize, 36.0/20, 1e-12)
}

func TestEpisodesMatchHandArithmetic(t *testing.T) {
	// At a discount of a half, with ratios 2, 3 and 0.5, 1: pdis has 2 + 12 and 1 + 1.5, and is has 6×3 and 0.5×5.
	// From the back, dr has 1 + 3×3 = 10, then 2 + 2×(1 + 5 − 2) = 10; and 6, then 1 + 0.5×(2 + 3 − 1) = 3.
	o := options(decide.Policies{TargetProbs: []string{"l=ql", "r=qr"}})
	o.Covariates, o.Folds, o.Episode, o.Step, o.Discount = []string{"x"}, 2, "e", "t", 0.5
	_, got := run(t, knownX{}, logtest.Parse(t, `e,t,a,r,p,ql,qr,x
		1,2,r,4,0.25,0.25,0.75,1 2,1,r,2,0.5,0.75,0.25,1 1,1,l,1,0.5,1,0,2 2,2,l,6,0.5,0.5,0.5,3`), o)
	wanted := map[string]float64{"pdis": 8.25, "is": 10.25, "snis": 20.5 / 6.5, "direct": 1.5, "dr": 6.5}
	for name, want := range wanted {
		near.Check(t, name, got[name].Estimate, want, 1e-12)
	}
}

func TestDRCoversSingleSteps(t *testing.T) {
	// The reward is curved, so the linear model is wrong. The target takes 1 where x > 0: E x² + E max(x, 0).
	truth := 1 + 1/math.Sqrt(2*math.Pi)
	var dr, gain logtest.Tally
	for seed := range logtest.Runs(200) {
		b, random := logtest.New("x,a,r,p,q"), seed.Rand()
		for range 600 {
			x := random.NormFloat64()
			p := 0.3 + 0.4*num.Indicator(math.Abs(x) > 1) // Symmetric, so the logging policy earns E x² = 1.
			a := num.Indicator(random.Float64() < p)
			b.Add(x, a, x*x+a*x+random.NormFloat64(), a*p+(1-a)*(1-p), num.Indicator(x > 0))
		}
		o := options(decide.Policies{TargetAction: "q"})
		o.Covariates, o.Seed = []string{"x"}, seed
		r, got := run(t, nuisance.NewEngine(nuisance.Options{}), b.Log(t), o)
		dr.Add(got["dr"], truth)
		gain.Add(r.Gains[0].Interval, truth-1)
	}
	dr.Honest(t, "dr")
	gain.Honest(t, "dr's gain")
}

func TestDRCoversEpisodes(t *testing.T) {
	slow.Test(t)
	// x' = x/2 + a + noise and r = x + a/2. Under the target E a = 0.8, so E x is 0, 0.8, 1.2 and 1.4.
	// An episode ends after any step with probability 0.2, and the discount is 0.9.
	const k = 0.8 * 0.9
	truth := 0.4 + k*1.2 + k*k*1.6 + k*k*k*1.8
	var dr, pdis logtest.Tally
	var narrowing float64
	for seed := range logtest.Runs(200) {
		b, random := logtest.New("e,t,x,a,r,p,q0,q1"), seed.Rand()
		for e := range 400 {
			x := random.NormFloat64()
			for step := 0; step < 4 && (step == 0 || random.Float64() > 0.2); step++ {
				p := 0.4 + 0.2*num.Indicator(x > 0)
				a := num.Indicator(random.Float64() < p)
				b.Add(float64(e), float64(step), x, a, x+a/2+random.NormFloat64(), a*p+(1-a)*(1-p), 0.2, 0.8)
				x = x/2 + a + random.NormFloat64()
			}
		}
		o := options(decide.Policies{TargetProbs: []string{"0=q0", "1=q1"}})
		o.Covariates, o.Episode, o.Step, o.Discount, o.Seed = []string{"x"}, "e", "t", 0.9, seed
		_, got := run(t, nuisance.NewEngine(nuisance.Options{}), b.Log(t), o)
		dr.Add(got["dr"], truth)
		pdis.Add(got["pdis"], truth)
		narrowing += float64(got["dr"].StdError/got["pdis"].StdError) / float64(logtest.Runs(200))
	}
	dr.Honest(t, "dr")
	pdis.Honest(t, "pdis")
	t.Logf("dr's standard error is %.2f of pdis's", narrowing)
	if !near.AtMost(narrowing, 0.9) {
		t.Error("the model of the reward bought nothing")
	}
}

func TestCopiesOfAClusterAddNoPrecision(t *testing.T) {
	o := options(decide.Policies{TargetProb: "q"})
	o.Cluster = "c"
	const rows = " 1,l,3,0.5,0.2 2,r,5,0.5,0.9 3,r,1,0.25,0.5"
	_, once := run(t, nil, logtest.Parse(t, "c,a,r,p,q"+rows), o)
	_, twice := run(t, nil, logtest.Parse(t, "c,a,r,p,q"+rows+rows), o)
	near.Check(t, "the standard error", twice["snis"].StdError, float64(once["snis"].StdError), 1e-12)
}

func TestALogThatNeverFollowsTheTargetGivesNoVerdict(t *testing.T) {
	o := options(decide.Policies{TargetAction: "q"})
	o.Episode, o.Step = "e", "t"
	r, got := run(t, nil, logtest.Parse(t,
		"e,t,a,r,p,q 1,0,l,3,0.5,l 1,1,r,1,0.5,l 2,0,l,4,0.5,l 2,1,r,0,0.5,l 3,0,l,5,0.5,l 3,1,r,1,0.5,l"), o)
	last := r.Checks[len(r.Checks)-1]
	if last.Status != result.Fail || strings.Contains(strings.Join(r.Answer, " "), "earns more") ||
		!math.IsNaN(float64(got["is"].CIHigh)) {
		t.Errorf("got %+v, %q and %+v", last, r.Answer, got)
	}
}

func TestNoRewardsSeenIsNotCertainty(t *testing.T) {
	log := "a,r,p,q" + strings.Repeat(" l,0,0.1,l", 10) + strings.Repeat(" r,0,0.9,l", 85) +
		strings.Repeat(" r,1,0.9,l", 5)
	r, got := run(t, nil, logtest.Parse(t, log), options(decide.Policies{TargetAction: "q"}))
	near.Check(t, "the exact limit for 0 of 10", got["snis"].CIHigh, 1-math.Pow(0.025, 0.1), 1e-6)
	if !(r.Gains[0].CIHigh > 0.2) {
		t.Errorf("the gain is %+v", r.Gains[0])
	}
}
