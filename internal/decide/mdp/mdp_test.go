package mdp

import (
	"math"
	"strings"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/internal/logtest"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/pipeline/result"
)

func options(method string, discount float64) Options {
	return Options{
		Steps: decide.Steps{
			State: []string{"s"}, NextState: []string{"next"}, Action: "a", Reward: "r", Discount: discount,
		},
		Method: method, Passes: 1, MinTries: 10, Level: 0.95,
	}
}

func run(t *testing.T, log decide.Log, o Options) *Result {
	t.Helper()
	r, err := Run(t.Context(), log, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// In low, wait pays 1 and stays, and work pays 0 and reaches high half the time.
// In high, wait pays 4 and falls a quarter of the time, and work pays 2 and stays.
const byHand = `s,a,r,next
low,wait,1,low low,wait,1,low low,work,0,low low,work,0,high
high,wait,4,high high,wait,4,high high,wait,4,high high,wait,4,low high,work,2,high`

func TestControlMatchesTheHandSolution(t *testing.T) {
	// At 0.8, under work and wait: L = 0.4L + 0.4H and H = 4 + 0.6H + 0.2L, so L = 10 and H = 15.
	// The other actions are worth 1 + 0.8×10 = 9 and 2 + 0.8×15 = 14.
	for _, method := range []string{"value-iteration", "policy-iteration", "linear-program", "q-learning"} {
		r := run(t, logtest.Parse(t, byHand), options(method, 0.8))
		high, low := r.States[0], r.States[1]
		near.Check(t, method+": high", high.Value, 15, 1e-8)
		near.Check(t, method+": low", low.Value, 10, 1e-8)
		near.Check(t, method+": waiting in low", low.Actions[0].Value, 9, 1e-8)
		near.Check(t, method+": working in high", high.Actions[1].Value, 14, 1e-8)
		if high.Action != "wait" || low.Action != "work" {
			t.Errorf("%s takes %s in high and %s in low", method, high.Action, low.Action)
		}
	}
}

func TestEvaluationMatchesTheHandSolution(t *testing.T) {
	// As logged: L = 0.5 + 0.6L + 0.2H and H = 3.6 + 0.64H + 0.16L, so L = 225/28 and H = 95/7.
	for _, method := range []string{"sarsa", "td"} {
		r := run(t, logtest.Parse(t, byHand), options(method, 0.8))
		near.Check(t, method+": high", r.States[0].Value, 95.0/7, 1e-8)
		near.Check(t, method+": low", r.States[1].Value, 225.0/28, 1e-8)
		near.Check(t, "the model's low", r.States[1].LoggingValue, 225.0/28, 1e-12)
	}
}

func TestOnlineUpdatesMatchHandArithmetic(t *testing.T) {
	log := logtest.Parse(t, "e,t,s,a,r,next 1,1,x,go,2,y 1,2,y,bad,-4, 2,1,y,good,8, 3,1,x,go,2,y 3,2,y,bad,-4,")
	// With steps of a half, x has 1 and y has -2 and 4 before the third episode.
	// For TD(1/2): x, y = 1 − 0.5 and −2, then y = 3, then x = 0.5 + 1.5 − 7/8.
	for method, want := range map[string]float64{"q-learning": 1 + (2+2-1)/2.0, "sarsa": 1 + (2-1-1)/2.0, "td": 1.125} {
		o := options(method, 0.5)
		o.Episode, o.Step, o.StepSize = "e", "t", 0.5
		if method == "td" {
			o.Lambda = 0.5
		}
		near.Check(t, method, run(t, log, o).States[0].Value, want, 1e-12)
	}
}

// walk logs the random walk over states 1 to 5 that pays 1 on leaving to the right. Undiscounted, state s is worth s/6.
func walk(t *testing.T, episodes int, seed num.Seed) (decide.Log, Options) {
	b, random := logtest.New("e,t,s,a,r"), seed.Rand()
	for e := range episodes {
		for step, s := 0, 3; 0 < s && s < 6; step++ {
			a := random.IntN(2)
			b.Add(float64(e), float64(step), float64(s), float64(a), num.Indicator(s == 5 && a == 1))
			s += 2*a - 1
		}
	}
	o := options("td", 1)
	o.Episode, o.Step, o.NextState = "e", "t", nil
	return b.Log(t), o
}

func TestReplaysReachTheLoggingPolicysTrueValues(t *testing.T) {
	slow.Test(t)
	log, o := walk(t, 8000, 1)
	for _, c := range []struct {
		method       string
		lambda, step float64
	}{{"sarsa", 0, 0}, {"td", 0, 0}, {"td", 0.6, 0}, {"td", 1, 0}, {"td", 0.6, 0.0005}, {"sarsa", 0, 0.001}} {
		o.Method, o.Lambda, o.StepSize, o.Passes = c.method, c.lambda, c.step, 1
		if c.step > 0 {
			o.Passes = 8
		}
		worst := 0.0
		for s, state := range run(t, log, o).States {
			worst = max(worst, math.Abs(float64(state.Value)-float64(s+1)/6))
		}
		t.Logf("%+v: furthest from the truth by %.4f", c, worst)
		near.Check(t, c.method+"'s largest error", worst, 0, 0.015+10*c.step)
	}
}

// noise logs a process in which no action matters: every reward has mean zero.
func noise(t *testing.T, states, rows int, seed num.Seed) decide.Log {
	b, random := logtest.New("s,a,r,next"), seed.Rand()
	for range rows {
		b.Add(float64(random.IntN(states)), float64(random.IntN(3)), random.NormFloat64(), float64(random.IntN(states)))
	}
	return b.Log(t)
}

func TestMethodsAgreeOnRandomProcesses(t *testing.T) {
	for k, states := range []int{2, 7, 30, 450} { // The last is solved by sweeps, not by elimination.
		log := noise(t, states, 20*states, num.Seed(k))
		want := run(t, log, options("value-iteration", 0.9))
		for _, method := range []string{"policy-iteration", "q-learning"} {
			for s, got := range run(t, log, options(method, 0.9)).States {
				near.Check(t, method, got.Value, float64(want.States[s].Value), 1e-8)
				if got.Action != want.States[s].Action {
					t.Errorf("%s takes %s in %s, and value iteration %s",
						method, got.Action, got.Name, want.States[s].Action)
				}
			}
		}
	}
}

func TestHeldOutValueIsHonestWhenThereIsNothingToLearn(t *testing.T) {
	slow.Test(t)
	var value, gain, logging logtest.Tally
	optimism := 0.0
	for seed := range logtest.Runs(200) {
		r := run(t, noise(t, 6, 900, seed), options("value-iteration", 0.8))
		value.Add(r.HeldOut.Value, 0)
		gain.Add(r.HeldOut.Gain, 0)
		logging.Add(r.Logging, 0)
		optimism += float64(r.Value) / float64(logtest.Runs(200))
	}
	value.Honest(t, "the held-out value")
	gain.Honest(t, "the held-out gain")
	logging.Honest(t, "the logging policy's value")
	t.Logf("in sample the value averages %.3f", optimism)
	if !near.AtLeast(optimism, 0.3) {
		t.Error("the simulation offers no optimism to avoid")
	}
}

func TestAHardlyTriedActionIsFlagged(t *testing.T) {
	log := logtest.Parse(t, "s,a,r,next x,gamble,9, "+strings.Repeat("x,usual,1, y,usual,1, ", 10))
	r := run(t, log, options("value-iteration", 0.9))
	x, y := r.States[0], r.States[1]
	if x.Action != "gamble" || !x.Thin || x.Fallback != "usual" || y.Thin || r.Checks[0].Status != result.Warn {
		t.Errorf("states = %+v, checks = %+v", r.States, r.Checks)
	}
}

func TestAnUntriedActionNeverWinsByDefault(t *testing.T) {
	for _, method := range Methods()[:3] {
		log := logtest.Parse(t, "s,a,r,next x,a,-5, y,b,1,")
		if x := run(t, log, options(method, 0.9)).States[0]; x.Action != "a" || x.Value != -5 {
			t.Errorf("%s: %+v, want the only action tried, at -5", method, x)
		}
	}
}

func TestAnEndlessTotalIsRefused(t *testing.T) {
	for _, method := range Methods()[:3] {
		_, err := Run(t.Context(), logtest.Parse(t, "s,a,r,next x,stay,1,x x,leave,0,"), options(method, 1))
		logtest.Refused(t, err, "--discount")
	}
}
