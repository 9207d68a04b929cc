package train

import (
	"context"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/neural"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/learn/agent"
)

// refreshEvery is the number of steps for which a target network stands still.
const refreshEvery = 10

// criticSteps is the usual length of the training of a critic that also improves its policy.
const criticSteps = 5000

// A critic learns the actions' values by temporal differences, against a target network.
//
// A value is the network's output plus level. The level would take about 1/(1-γ) refreshes of
// the target to settle by itself, and the differences between states far fewer, so it is solved for.
type critic struct {
	*net
	target neural.Weights
	level  float32
	reach  float32 // as for its scorer

	// backup values a next state, from its actions' values under the target network.
	backup func(d *Data, state int32, q []float32) float32
	// double lets the network in training choose the next action, which the target network then values.
	double bool
	// penalty, if it is set, adds to the derivatives of the squared error.
	penalty func(d *Data, i int32, q, blame []float32)
}

// newCritic returns a critic whose values are all zero.
func (j *Job) newCritic(reach float32, seed num.Seed) *critic {
	c := &critic{net: j.newScorer(reach, seed), reach: reach}
	c.rate /= 2
	c.target = c.W.Clone()
	return c
}

// branch returns a critic that starts from another's values.
func (j *Job) branch(from *critic, reach float32, seed num.Seed) *critic {
	c := j.newCritic(reach, seed)
	c.level = from.level
	copy(c.W.All, from.Average.All)
	for u := range c.W.Units {
		for k := 1; k < c.W.Outputs; k++ {
			c.W.Third.Row(u)[k] *= from.reach / reach
		}
	}
	copy(c.target.All, c.W.All)
	return c
}

// warmCritic returns a critic that starts from the logging policy's values.
func (j *Job) warmCritic(ctx context.Context, seed num.Seed) *critic {
	b := j.baseline(ctx)
	return j.branch(b.critic, b.reach(), seed)
}

// greedy values a state by its best action, among those that the log took there often enough.
func greedy(d *Data, state int32, q []float32) float32 { return q[d.Best(q, d.Shares.Row(int(state)))] }

// targets returns, for each of a batch of rows, the reward and the discounted value of what follows, less the level.
func (c *critic) targets(d *Data, rows []int32) (y [batchRows]float32) {
	next := num.Take(d.Next, rows)
	var chosen [batchRows]int
	if c.double {
		c.forward(c.W, d.X, next)
		for k, state := range next {
			chosen[k] = d.Best(c.row(k), d.Shares.Row(int(max(0, state))))
		}
	}
	c.forward(c.target, d.X, next)
	for k, i := range rows {
		y[k] = d.Reward[i] - c.level
		switch {
		case next[k] == decide.Ended:
		case c.double:
			y[k] += d.Discount * (c.level + c.row(k)[chosen[k]])
		default:
			y[k] += d.Discount * (c.level + c.backup(d, next[k], c.row(k)))
		}
	}
	return y
}

// regress takes one step towards the targets.
func (c *critic) regress(d *Data, rows []int32, progress float64) {
	batch := some(rows, batchRows, c.random)
	y := c.targets(d, batch)
	c.descend(d.X, batch, progress, func(k int, i int32, q, blame []float32) {
		agent.Spread(blame, d.Taken[i], agent.At(q, d.Taken[i])-y[k])
		if c.penalty != nil {
			c.penalty(d, i, q, blame)
		}
	})
}

// refresh moves the target network towards the one in training,
// and the level towards that at which the errors average zero.
func (c *critic) refresh(d *Data, rows []int32) {
	const fresh, levelRate = 0.5, 0.1
	vec.Blend(c.target.All, c.W.All, 1-fresh, fresh)
	batch := some(rows, batchRows, c.random)
	y, total, fading := c.targets(d, batch), float32(0), 1-d.Discount
	c.forward(c.target, d.X, batch)
	for k, i := range batch {
		total += y[k] - agent.At(c.row(k), d.Taken[i])
	}
	c.level += levelRate * total / batchRows / (fading + d.Discount*d.Ending)
}

// learn takes so many steps, over which progress runs from one share of the whole training to another.
func (c *critic) learn(ctx context.Context, d *Data, rows []int32, steps int, from, to float64) {
	for step := 0; step < steps && ctx.Err() == nil; step++ {
		if c.Steps%refreshEvery == 0 {
			c.refresh(d, rows)
		}
		c.regress(d, rows, from+(to-from)*float64(step)/float64(steps))
	}
}

// greedyRule returns the rule that takes the action of the highest value, unless the values have run away.
func (j *Job) greedyRule(critics ...*critic) Learned {
	var l Learned
	for _, c := range critics {
		l.Networks = append(l.Networks, c.trained())
		l.Diverged = l.Diverged || j.diverged(c)
	}
	return l
}

// diverged reports whether a critic's values of the logged actions are far beyond what the rewards could add up to.
func (j *Job) diverged(c *critic) bool {
	rows := some(j.Rows, 1024, j.Seed.For("diverged").Rand())
	q := c.trained().Predict(agent.Rows(j.X, rows))
	bound := 1 + 2*max(slices.Max(j.Reward), -slices.Min(j.Reward))/(1-j.Discount)
	for k, i := range rows {
		if value := c.level + agent.At(q.Row(k), j.Taken[i]); !(value <= bound && value >= -bound) {
			return true
		}
	}
	return false
}

// A baseline is what the actions are worth if the logging policy follows them.
type baseline struct {
	*critic
	values []float32 // of each state, with the level
	// gap is the usual distance of a logged action's value from its state's. It is the scale of every penalty.
	gap float32
}

func (b *baseline) reach() float32 { return min(1, b.gap) }

func (j *Job) baseline(ctx context.Context) *baseline {
	return j.logged.get(func() *baseline {
		b := &baseline{critic: j.newCritic(0.2, j.Seed.For("baseline"))}
		b.backup = func(d *Data, state int32, q []float32) float32 { return agent.Dot(q, d.Shares.Row(int(state))) }
		b.learn(ctx, j.Data, j.Rows, j.steps(usualSteps), 0, 1)
		q := b.trained().Predict(j.X)
		b.values = num.Map(j.Len(), func(i int) float32 { return b.level + agent.Dot(q.Row(i), j.Shares.Row(i)) })
		b.gap = 1e-4 + float32(math.Sqrt(num.MeanOf(len(j.Rows), nil, func(k int) float64 {
			i := int(j.Rows[k])
			advantage := float64(b.level + agent.At(q.Row(i), j.Taken[i]) - b.values[i])
			return advantage * advantage
		})))
		return b
	})
}

// Baseline returns a network of the actions' values under the logging policy, up to a constant.
func (j *Job) Baseline(ctx context.Context) agent.Network { return j.baseline(ctx).trained() }

// Critic returns a network of the actions' values, up to a constant, under the even
// mixture of some policies. Each is given by the place of its action in every state.
func (j *Job) Critic(ctx context.Context, policies ...[]float32) agent.Network {
	c := j.warmCritic(ctx, j.Seed.For("critic"))
	c.backup = func(_ *Data, state int32, q []float32) (mean float32) {
		for _, places := range policies {
			mean += agent.At(q, places[state])
		}
		return mean / float32(len(policies))
	}
	c.learn(ctx, j.Data, j.Rows, j.steps(usualSteps), 0, 1)
	return c.trained()
}
