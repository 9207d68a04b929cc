package train

import (
	"context"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide/learn/agent"
)

// dpg moves a deterministic policy up the slope of its critic (Silver et al., 2014), and
// holds it near the logged actions by their squared distance (Fujimoto and Gu, 2021).
func dpg(ctx context.Context, j *Job) Learned {
	const turns = 16
	b, actor := j.baseline(ctx), j.median(ctx)
	actor.rate /= 3
	c := j.warmCritic(ctx, j.Seed.For("dpg"))
	start := actor.trained().Predict(j.X)
	spread := 1e-4 + float32(num.MeanOf(len(j.Rows), nil, func(k int) float64 {
		away := float64(start.Data[j.Rows[k]] - j.Score(j.Taken[j.Rows[k]]))
		return away * away
	}))
	hold := 0.05 / spread
	for turn := 0; turn < turns && ctx.Err() == nil; turn++ {
		places := j.Act(agent.Rule{Networks: []agent.Network{actor.freeze(actor.W)}, Direct: true}, j.States)
		progress := float64(turn) / turns
		c.backup = func(_ *Data, state int32, q []float32) float32 { return agent.At(q, places[state]) }
		c.learn(ctx, j.Data, j.Rows, j.steps(250), progress, progress+1.0/turns)
		for range j.steps(150) {
			rows := some(j.Rows, batchRows, actor.random)
			c.forward(c.Average, j.X, rows)
			actor.descend(j.X, rows, progress, func(k int, i int32, out, blame []float32) {
				place, q := j.Direct(out[0]), c.row(k)
				blame[0] = hold * (out[0] - j.Score(j.Taken[i]))
				if allowed := j.Allowed(place, j.Shares.Row(int(i))); allowed != place || out[0] < -1 || out[0] > 1 {
					blame[0] += 20 * hold * (out[0] - j.Score(allowed))
					return // The critic knows nothing there.
				}
				a := min(int(place), len(q)-2)
				blame[0] -= (q[a+1] - q[a]) / (j.Score(float32(a+1)) - j.Score(float32(a))) / b.gap
			})
		}
	}
	rule := agent.Rule{Networks: []agent.Network{actor.trained()}, Direct: true}
	return Learned{Rule: rule, Diverged: j.diverged(c)}
}
