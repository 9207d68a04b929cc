package train

import (
	"context"

	"github.com/causal/causal/internal/decide/learn/agent"
)

// actorCritic takes turns to value a policy and to improve it. A turn gains nothing by moving an action's
// probability beyond a ratio to the last turn's (Schulman et al., 2017). It starts at the logging policy.
func actorCritic(ctx context.Context, j *Job) Learned {
	const turns, clip = 16, 1.6
	b, actor := j.baseline(ctx), j.newScorer(1, j.Seed.For("actor"))
	actor.rate /= 2
	c := j.warmCritic(ctx, j.Seed.For("actor's critic"))
	pull := make([]float32, j.Actions.Count())
	for turn := 0; turn < turns && ctx.Err() == nil; turn++ {
		old, progress := j.tilted(actor), float64(turn)/turns
		c.backup = func(_ *Data, state int32, q []float32) float32 { return agent.Dot(q, old.Row(int(state))) }
		c.learn(ctx, j.Data, j.Rows, j.steps(200), progress, progress+1.0/turns)
		for range j.steps(100) {
			rows := some(j.Rows, batchRows, actor.random)
			c.forward(c.Average, j.X, rows)
			actor.descend(j.X, rows, progress/2, func(k int, i int32, out, policy []float32) {
				j.tilt(policy, out, j.Shares.Row(int(i)))
				before, q := old.Row(int(i)), c.row(k)
				value, total := agent.Dot(before, q), float32(0)
				for a, p := range policy {
					pull[a] = p * (q[a] - value) / b.gap
					if pull[a] > 0 && p > clip*before[a] || pull[a] < 0 && clip*p < before[a] {
						pull[a] = 0
					}
					total += pull[a]
				}
				for a, p := range policy {
					policy[a] = p*total - pull[a]
				}
			})
		}
	}
	l := likeliest(actor)
	l.Diverged = j.diverged(c)
	return l
}
