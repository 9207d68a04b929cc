package train

import (
	"context"
	"slices"

	"github.com/causal/causal/internal/decide/learn/agent"
)

// A Method is one way to learn a policy.
type Method struct {
	Name  string
	About string // in words, for a sentence
	// Imitates says that it needs no reward, and ContinuousOnly that it needs a continuous action.
	Imitates, ContinuousOnly bool

	learn func(ctx context.Context, j *Job) Learned
}

// Learned is what a method returns.
type Learned struct {
	agent.Rule
	Diverged bool
	// Reward, if one was inferred, has a weight for each input and then one for each action.
	Reward []float32
	Err    error
}

// Methods returns the table of methods.
func Methods() []Method {
	return []Method{
		{Name: "blend", About: "the mean of the values of rollouts and plan", learn: blend},
		{Name: "dqn", About: "conservative double deep Q-learning", learn: dqn},
		{Name: "fitted-q", About: "fitted Q iteration", learn: fittedQ},
		{Name: "soft-q", About: "soft Q-learning near the logged policy", learn: softQ},
		{Name: "rollouts", About: "Q-learning on penalised rollouts of a learned model", learn: rollouts},
		{Name: "plan", About: "planning a few steps ahead in a learned model", learn: plan},
		{Name: "reinforce", About: "importance-weighted REINFORCE with a baseline", learn: reinforce},
		{Name: "actor-critic", About: "actor-critic with a clipped step", learn: actorCritic},
		{Name: "dpg", About: "a deterministic policy gradient held near the log", ContinuousOnly: true, learn: dpg},
		{Name: "cross-entropy", About: "the cross-entropy method over a linear rule", learn: crossEntropy},
		{Name: "clone", About: "behaviour cloning", Imitates: true, learn: clone},
		{Name: "adversarial", About: "adversarial imitation in a learned model", Imitates: true, learn: adversarial},
	}
}

// Learn returns the policy of the named method, which it trains once.
func (j *Job) Learn(ctx context.Context, name string) Learned {
	k := slices.IndexFunc(Methods(), func(m Method) bool { return m.Name == name })
	return j.learned[k].get(func() Learned {
		l := Methods()[k].learn(ctx, j)
		l.Diverged = l.Diverged || slices.ContainsFunc(l.Networks, func(n agent.Network) bool { return !n.Finite() })
		return l
	})
}

// blend averages the values of the two methods that did best in simulations, whose errors partly cancel.
func blend(ctx context.Context, j *Job) Learned {
	a, b := j.Learn(ctx, "rollouts"), j.Learn(ctx, "plan")
	rule := agent.Rule{Networks: slices.Concat(a.Networks, b.Networks)}
	return Learned{Rule: rule, Diverged: a.Diverged || b.Diverged}
}
