package train

import (
	"context"
	"math"

	"github.com/causal/causal/internal/decide/learn/agent"
)

// softQ is maximum-entropy Q-learning (Haarnoja et al., 2017) with the logging policy b as the prior:
// a state is worth τ·log Σ b·exp(Q/τ). It recommends the likeliest action of the policy b·exp(Q/τ).
func softQ(ctx context.Context, j *Job) Learned {
	b := j.baseline(ctx)
	temperature := 0.05 * b.gap
	c := j.warmCritic(ctx, j.Seed.For("soft-q"))
	c.backup = func(d *Data, state int32, q []float32) float32 { return d.soft(state, q, temperature) }
	c.learn(ctx, j.Data, j.Rows, j.steps(criticSteps), 0, 1)
	l := j.greedyRule(c)
	l.Nearness = temperature
	return l
}

// soft returns the soft maximum of q under the log's shares in a state, over the actions that it took often enough.
func (d *Data) soft(state int32, q []float32, temperature float32) float32 {
	shares := d.Shares.Row(int(state))
	best, floor, total := q[d.Best(q, shares)], d.Floor(shares), float32(1e-30)
	for a, share := range shares {
		if share >= floor {
			total += share * agent.Exp((q[a]-best)/temperature)
		}
	}
	return best + temperature*float32(math.Log(float64(total)))
}
