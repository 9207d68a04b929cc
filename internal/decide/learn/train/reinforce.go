package train

import (
	"context"
	"slices"

	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/learn/agent"
)

// tilt writes the policy whose probabilities are the log's times exp(score),
// over the actions that it took often enough.
func (d *Data) tilt(policy, scores, shares []float32) {
	best, floor, total := scores[d.Best(scores, shares)], d.Floor(shares), float32(1e-30)
	for a, share := range shares {
		policy[a] = 0
		if share >= floor {
			policy[a] = share * agent.Exp(scores[a]-best)
		}
		total += policy[a]
	}
	for a := range shares {
		policy[a] /= total
	}
}

// tilted returns the policy of an actor's present weights, in every state.
func (j *Job) tilted(actor *net) vec.Matrix {
	scores := actor.freeze(actor.W).Predict(j.X)
	policy := vec.New(scores.Rows, scores.Cols)
	for i := range policy.Rows {
		j.tilt(policy.Row(i), scores.Row(i), j.Shares.Row(i))
	}
	return policy
}

// likeliest returns the rule that takes the likeliest action of an actor's policy.
func likeliest(actor *net) Learned {
	return Learned{Rule: agent.Rule{Networks: []agent.Network{actor.trained()}, Nearness: 1}}
}

// reinforce follows the policy gradient (Williams, 1992), with the logging policy's value as the baseline. Each
// logged return is weighted by the ratio of the policies' probabilities. The ratios of the later steps are cut
// off at 1, and the baseline stands in for what they leave out, and for what follows an episode that was cut off.
func reinforce(ctx context.Context, j *Job) Learned {
	const rounds, mostRatio = 8, 10
	b, actor := j.baseline(ctx), j.newScorer(1, j.Seed.For("reinforce"))
	actor.rate /= 4
	advantage, steps := make([]float32, len(j.Taken)), j.steps(250)
	for round := 0; round < rounds && ctx.Err() == nil; round++ {
		policy := j.tilted(actor)
		for _, i := range slices.Backward(j.Rows) {
			advantage[i] = j.Reward[i] - b.values[i]
			if j.Next[i] != decide.Ended {
				advantage[i] += j.Discount * b.values[j.Next[i]]
			}
			if j.Linked[i] {
				ratio := agent.At(policy.Row(int(i+1)), j.Taken[i+1]) / j.Share(i+1)
				advantage[i] += j.Discount * min(1, ratio) * advantage[i+1]
			}
		}
		for step := range steps {
			progress := float64(round*steps+step) / float64(rounds*steps)
			rows := some(j.Rows, batchRows, actor.random)
			actor.descend(j.X, rows, progress, func(_ int, i int32, out, blame []float32) {
				j.tilt(blame, out, j.Shares.Row(int(i)))
				weight := min(mostRatio, agent.At(blame, j.Taken[i])/j.Share(i)) * advantage[i] / b.gap
				for a := range blame {
					blame[a] *= weight
				}
				agent.Spread(blame, j.Taken[i], -weight)
			})
		}
	}
	return likeliest(actor)
}
