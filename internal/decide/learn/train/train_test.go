package train

import (
	"math"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/decide/learn/agent"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/io/table"
)

// job returns one long episode in a world whose state is a number.
func job(t *testing.T, n int, step func(state float64) (action, reward, next float64)) *Job {
	states, actions := make([]float64, n+1), make([]float64, n)
	d := &Data{Frame: &agent.Frame{}, Discount: 0.8}
	for i := range n {
		var reward float64
		actions[i], reward, states[i+1] = step(states[i])
		d.Reward = append(d.Reward, float32(reward))
		d.Next, d.Linked = append(d.Next, int32(i+1)), append(d.Linked, i+1 < n)
	}
	columns := []*table.Column{table.Numbers("state", states)}
	var err error
	if d.State, err = agent.NewEncoder(columns); err != nil {
		t.Fatal(err)
	}
	d.Actions, d.Taken = agent.NewActions(table.Numbers("action", actions))
	d.Raw, d.Basis, d.MinShare = d.State.Raw(columns), NewBasis(d.Actions), d.Actions.Rare()
	d.X = d.State.Inputs(d.Raw)
	j := NewJob(d, num.Every(n), 0, 1)
	j.effort, j.Iterations = 0.1, 20
	j.ModelLog(t.Context())
	return j
}

func (j *Job) actions(rule agent.Rule, states ...float64) []float32 {
	return j.Act(rule, j.See(j.State.Raw([]*table.Column{table.Numbers("state", states)})))
}

// In states 0, 1 and 2, action 1 costs 0.1 and moves up, and action 0 goes back to 0 and earns 0.1, 0.2 or 2.
// Climbing to 2 and then cashing in is worth (-0.1 - 0.08 + 1.28)/(1 - 0.512) = 2.25, and cashing in at once only 0.5.
func ladder(t *testing.T, climbs func(state float64) float64) *Job {
	r := num.Seed(2).Rand()
	return job(t, 1500, func(state float64) (action, reward, next float64) {
		if r.Float64() < climbs(state) {
			return 1, -0.1 + 0.1*r.NormFloat64(), min(2, state+1)
		}
		return 0, []float64{0.1, 0.2, 2}[int(state)] + 0.1*r.NormFloat64(), 0
	})
}

func TestEachMethodGivesUpARewardNowForAGreaterOneLater(t *testing.T) {
	// The log mostly does the wrong thing in every state.
	j := ladder(t, func(state float64) float64 { return []float64{0.4, 0.4, 0.6}[int(state)] })
	for _, m := range Methods() {
		if m.Imitates || m.ContinuousOnly {
			continue
		}
		l := j.Learn(t.Context(), m.Name)
		if got := j.actions(l.Rule, 0, 1, 2); l.Diverged || got[0] != 1 || got[1] != 1 || got[2] != 0 {
			t.Errorf("%s takes %v (diverged: %v), want 1, 1, 0", m.Name, got, l.Diverged)
		}
	}
}

func TestImitatorsFindWhatTheExpertDoesAndWhy(t *testing.T) {
	j := ladder(t, func(state float64) float64 { return []float64{0.9, 0.9, 0.1}[int(state)] })
	j.Reward = nil
	for _, name := range []string{"clone", "adversarial"} {
		if got := j.actions(j.Learn(t.Context(), name).Rule, 0, 1, 2); got[0] != 1 || got[1] != 1 || got[2] != 0 {
			t.Errorf("%s takes %v, want 1, 1, 0", name, got)
		}
	}
	// This expert climbs and then stays at the top, which must therefore be the state that pays.
	r := num.Seed(3).Rand()
	j = job(t, 1500, func(state float64) (action, reward, next float64) {
		// Either action leads up, depending on the state, so the reward cannot lie in the action.
		action, up := float64(int(state)%2), r.Float64() < 0.8
		if !up {
			return 1 - action, 0, max(0, state-1)
		}
		return action, 0, min(3, state+1)
	})
	weights := j.Learn(t.Context(), "adversarial").Reward
	x := j.State.Inputs(j.State.Raw([]*table.Column{table.Numbers("state", []float64{0, 3})}))
	if bottom, top := agent.Dot(x.Row(0), weights), agent.Dot(x.Row(1), weights); !(top > bottom) {
		t.Errorf("the inferred reward is %v at the bottom and %v at the top", bottom, top)
	}
}

// The action a moves the state to a, and the reward is the state less (a - state/2)². The value's slope in the state
// is 1 + (a - state/2), and the best action has 2(a - state/2) = 0.8 times that slope: a = state/2 + 2/3.
func TestEachMethodFindsTheBestContinuousAction(t *testing.T) {
	slow.Test(t)
	r := num.Seed(4).Rand()
	j := job(t, 3000, func(state float64) (action, reward, next float64) {
		action = 4*r.Float64() - 1.5
		return action, (state - (action-state/2)*(action-state/2)) / 4, action
	})
	j.effort = 0.2
	for _, m := range Methods() {
		if m.Imitates {
			continue
		}
		// REINFORCE answers the logging policy's slope, which is lower, for as long as it has not left that policy.
		tolerance := map[string]float64{"reinforce": 0.6}[m.Name]
		states := []float64{-0.5, 0.5, 1.5}
		for k, place := range j.actions(j.Learn(t.Context(), m.Name).Rule, states...) {
			if got, want := j.Actions.Value(place), states[k]/2+2.0/3; !near.Equal(got, want, max(0.35, tolerance)) {
				t.Errorf("%s takes %.2f in state %v, want %.2f", m.Name, got, states[k], want)
			}
		}
	}
}

func TestCloningFindsAContinuousRule(t *testing.T) {
	r := num.Seed(5).Rand()
	j := job(t, 1500, func(state float64) (action, reward, next float64) {
		return 10 - 3*state + 0.3*r.NormFloat64(), 0, 2 * r.Float64()
	})
	for k, place := range j.actions(j.Learn(t.Context(), "clone").Rule, 0.5, 1.5) {
		if got, want := j.Actions.Value(place), []float64{8.5, 5.5}[k]; !near.Equal(got, want, 0.15) {
			t.Errorf("it takes %v, want %v", got, want)
		}
	}
}

func TestNoMethodTakesAnActionThatTheLogNeverTookThere(t *testing.T) {
	r := num.Seed(6).Rand()
	j := job(t, 1500, func(state float64) (action, reward, next float64) {
		action = state * float64(r.IntN(2)) // Action 1 pays, but was tried only in state 1.
		return action, action, float64(r.IntN(2))
	})
	j.effort = 0.25
	j.ModelLog(t.Context())
	j.effort = 0.05
	for _, name := range []string{"blend", "dqn", "fitted-q", "soft-q", "reinforce", "actor-critic", "cross-entropy"} {
		if got := j.actions(j.Learn(t.Context(), name).Rule, 0, 1); got[0] != 0 || got[1] != 1 {
			t.Errorf("%s takes %v, want 0, 1", name, got)
		}
	}
}

func TestValuesThatRunAwayAreCaught(t *testing.T) {
	j := ladder(t, func(float64) float64 { return 0.5 })
	for _, factor := range []float32{1, 1.5, float32(math.NaN())} { // At 1.5 each backup grows by 1.2.
		c := j.newCritic(1, 1)
		c.backup = func(d *Data, state int32, q []float32) float32 {
			return factor*(greedy(d, state, q)+c.level) - c.level
		}
		c.learn(t.Context(), j.Data, j.Rows, 600, 0, 1)
		if got := j.greedyRule(c).Diverged; got != (factor != 1) {
			t.Errorf("with backups times %v, diverged = %v", factor, got)
		}
	}
}

func TestTheModelLearnsAJump(t *testing.T) {
	r := num.Seed(7).Rand()
	j := job(t, 3000, func(state float64) (action, reward, next float64) {
		if r.Float64() < 0.2 {
			return float64(r.IntN(2)), 0, 0
		}
		return float64(r.IntN(2)), 0, state + 1 + 0.1*r.NormFloat64()
	})
	j.effort = 0.4
	const n = 2000
	from := j.See(j.State.Raw([]*table.Column{table.Numbers("state", num.Filled(n, 4))}))
	next := j.model(t.Context()).step(from, make([]float32, n), num.Seed(1).At).next.Raw
	share := func(m vec.Matrix, at float64) float64 {
		return num.MeanOf(n, nil, func(i int) float64 {
			return num.Indicator(near.Equal(j.State[0].Value(m.Data[i]), at, 0.7))
		})
	}
	if back, on := share(next, 0), share(next, 5); !near.Equal(back, 0.2, 0.07) || !near.Equal(on, 0.8, 0.07) {
		t.Errorf("%v go back to 0 and %v on to 5, want 0.2 and 0.8", back, on)
	}
}
