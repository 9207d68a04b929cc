package train

import (
	"context"

	"github.com/causal/causal/internal/decide/learn/agent"
)

// dqn is deep Q-learning with a target network (Mnih et al., 2015) and double Q (van Hasselt, Guez and Silver, 2016).
// Its conservative penalty (Kumar et al., 2020) lowers the values of the actions that it prefers, and raises the log's.
func dqn(ctx context.Context, j *Job) Learned {
	b := j.baseline(ctx)
	strength, temperature := 0.02*b.gap, 0.3*b.gap
	c, preferred := j.warmCritic(ctx, j.Seed.For("dqn")), make([]float32, j.Actions.Count())
	c.double = true
	c.penalty = func(d *Data, i int32, q, blame []float32) {
		for a, value := range q {
			preferred[a] = value / temperature
		}
		agent.Softmax(preferred)
		for a, share := range d.Shares.Row(int(i)) {
			blame[a] += strength * (preferred[a] - share)
		}
	}
	c.learn(ctx, j.Data, j.Rows, j.steps(criticSteps), 0, 1)
	return j.greedyRule(c)
}
