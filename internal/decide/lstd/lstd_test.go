package lstd

import (
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/internal/logtest"
	"github.com/causal/causal/internal/dev/near"
)

func run(t *testing.T, log decide.Log, o Options) *Result {
	t.Helper()
	o.Level = 0.95
	r, err := Run(t.Context(), log, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestIndicatorsGiveTheExactValues(t *testing.T) {
	// L = 0.5 + 0.6L + 0.2H and H = 3.6 + 0.64H + 0.16L, so L = 225/28 and H = 95/7.
	log := logtest.Parse(t, `s,same,r,next,same2 low,3,1,low,3 low,3,1,low,3 low,3,0,low,3 low,3,0,high,3
		high,3,4,high,3 high,3,4,high,3 high,3,4,high,3 high,3,4,low,3 high,3,2,high,3`)
	steps := decide.Steps{
		State: []string{"s", "same"}, NextState: []string{"next", "same2"}, Reward: "r", Discount: 0.8,
	}
	r := run(t, log, Options{Steps: steps})
	near.Check(t, "high", r.Coefficients[0].Estimate, 95.0/7, 1e-10)
	near.Check(t, "low less high", r.Coefficients[1].Estimate, 225.0/28-95.0/7, 1e-10)
	near.Check(t, "the mean", r.Value.Estimate, (4*225.0/28+5*95.0/7)/9, 1e-10)
	if len(r.Coefficients) != 2 {
		t.Errorf("coefficients = %+v, want none for the constant column", r.Coefficients)
	}
}

func TestIntervalsCoverALinearProcess(t *testing.T) {
	// x' = x/2 + a + noise and r = x − a. If a is 1 with probability p, then at a
	// discount of 0.8, V(x) = 5x/3 + 5p/3. Episodes start around x = 3, and the log stops after 8 steps.
	for _, lambda := range []float64{0, 0.5} {
		var logging, target, gain, slope logtest.Tally
		for seed := range logtest.Runs(100) {
			b, random := logtest.New("e,t,x,a,r,next,p,q"), seed.Rand()
			for e := range 150 {
				x := 3 + random.NormFloat64()
				for step := range 8 {
					a := num.Indicator(random.Float64() < 0.3)
					next := x/2 + a + random.NormFloat64()
					b.Add(float64(e), float64(step), x, a, x-a, next, 0.7-0.4*a, 0.4+0.2*a)
					x = next
				}
			}
			r := run(t, b.Log(t), Options{
				Steps: decide.Steps{
					State: []string{"x"}, NextState: []string{"next"},
					Action: "a", Reward: "r", Episode: "e", Step: "t", Discount: 0.8,
				},
				Policies: decide.Policies{LoggedProb: "p", TargetProb: "q"}, Lambda: lambda,
			})
			logging.Add(r.Logging, 5.5)
			target.Add(r.Value, 6)
			gain.Add(*r.Gain, 0.5)
			slope.Add(r.Coefficients[1].Interval, 5.0/3)
		}
		logging.Honest(t, "the logging policy's value")
		target.Honest(t, "the target's value")
		gain.Honest(t, "the gain")
		slope.Honest(t, "the slope")
	}
}

func TestAnEndlessTotalIsRefused(t *testing.T) {
	steps := decide.Steps{State: []string{"x"}, NextState: []string{"next"}, Reward: "r", Discount: 1}
	_, err := Run(t.Context(), logtest.Parse(t, "x,r,next 1,1,2 2,1,3 3,1,1"),
		Options{Steps: steps, Level: 0.95})
	logtest.Refused(t, err, "lower --discount")
}
