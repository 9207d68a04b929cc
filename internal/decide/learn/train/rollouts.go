package train

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/learn/agent"
)

// rollouts is Q-learning on short rollouts of a learned model from the log's states (Janner et al., 2019).
// The model's reward is lowered where its members disagree (Yu et al., 2020).
func rollouts(ctx context.Context, j *Job) Learned { return j.greedyRule(j.modelCritic(ctx)) }

// modelCritic returns the best values in the model.
func (j *Job) modelCritic(ctx context.Context) *critic {
	return j.imagined.get(func() *critic {
		const rounds, length = 24, 6
		// The first step of a rollout mostly tries something else, and the later ones mostly follow the policy.
		const firstExploring, laterExploring = 0.8, 0.25
		m, seed := j.model(ctx), j.Seed.For("rollouts")
		c := j.warmCritic(ctx, seed)
		c.chance /= 4 // Every round brings new rows.
		n, steps := j.steps(600), j.steps(400)
		reached := j.Take(some(j.Rows, n, c.random))
		for round := 0; round < rounds && ctx.Err() == nil; round++ {
			values, share := c.freeze(c.W), float32(firstExploring)
			// Half of the rollouts go on from the last round's, and so drift to where the policy spends its time.
			starts := agent.Join(reached, j.Take(some(j.Rows, n, c.random)))
			d := m.imagine(starts, length, func(s agent.States) []float32 {
				places := j.explore(j.favourites(values.Predict(s.X), s), s, share, c.random)
				share = laterExploring
				return places
			}, seed.At(round))
			reached = d.Take(some(num.Every(d.Len())[2*n*length:][:n+n/8], n, c.random))
			rows, y := num.Every(len(d.Taken)), c.returns(d, values.Predict(d.X))
			for step := range steps {
				progress := float64(round*steps+step) / float64(rounds*steps)
				c.descend(d.X, some(rows, batchRows, c.random), progress, func(_ int, i int32, q, blame []float32) {
					agent.Spread(blame, d.Taken[i], agent.At(q, d.Taken[i])-y[i])
				})
			}
		}
		return c
	})
}

// favourites returns the best action in each state, given their values.
func (d *Data) favourites(q vec.Matrix, s agent.States) []float32 {
	return num.Map(s.Len(), func(i int) float32 { return float32(d.Best(q.Row(i), s.Shares.Row(i))) })
}

// returns gives each imagined step its rewards for as long as the rollout follows the greedy policy, and the
// value q from there on (Watkins, 1989). The level moves to their mean, and they are returned without it.
func (c *critic) returns(d *Data, q vec.Matrix) []float32 {
	y, best, total := slices.Clone(d.Reward), d.favourites(q, d.States), 0.0
	for i, next := range slices.Backward(d.Next) {
		switch {
		case next == decide.Ended:
		case int(next) < len(y) && d.Taken[next] == best[next]:
			y[i] += d.Discount * y[next]
		default:
			y[i] += d.Discount * (c.level + agent.At(q.Row(int(next)), best[next]))
		}
		total += float64(y[i] - c.level - agent.At(q.Row(i), d.Taken[i]))
	}
	c.level += float32(total / float64(len(y)))
	for i := range y {
		y[i] -= c.level
	}
	return y
}

// explore replaces a share of the places by any action that the log took often enough in that state.
func (d *Data) explore(places []float32, s agent.States, share float32, r *rand.Rand) []float32 {
	var allowed []int
	for i := range places {
		if r.Float32() < share {
			allowed = d.allowed(allowed[:0], s.Shares.Row(i))
			places[i] = float32(allowed[r.IntN(len(allowed))])
		}
	}
	return places
}

// allowed appends the actions that the log took often enough.
func (d *Data) allowed(actions []int, shares []float32) []int {
	floor := d.Floor(shares)
	for a, share := range shares {
		if !(share < floor) {
			actions = append(actions, a)
		}
	}
	return actions
}
