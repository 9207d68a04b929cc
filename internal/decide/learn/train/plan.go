package train

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide/learn/agent"
)

// plan is model predictive control, done ahead of time. From each of many logged states it tries several
// first actions in the model, under the same noise, and follows each for a few steps with the policy of
// [rollouts], whose values stand for the rest. A network then learns by how much each action beat the others.
func plan(ctx context.Context, j *Job) Learned {
	const rounds, tries, depth = 8, 4, 3
	m, c, seed := j.model(ctx), j.modelCritic(ctx), j.Seed.For("plan")
	values, n := c.trained(), j.branch(c, c.reach, seed).net
	n.chance, n.rate = c.chance, n.rate/2
	follow, each := agent.Rule{Networks: []agent.Network{values}}, min(tries, j.Actions.Count())
	for round := 0; round < rounds && ctx.Err() == nil; round++ {
		starts := some(j.Rows, j.steps(1500), n.random)
		walkers := num.Map(each*len(starts), func(k int) int32 { return starts[k/each] })
		first := j.candidates(j.Act(follow, j.Take(starts)), starts, each, n.random)
		totals := m.playOut(j.Take(walkers), depth, func(t int, s agent.States) []float32 {
			if t == 0 {
				return first
			}
			return j.Act(follow, s)
		}, values, c.level, func(walker int) num.Seed { return seed.At(round).At(walker / each) })
		x, rows, steps := agent.Rows(j.X, starts), num.Every(len(starts)), j.steps(300)
		for step := range steps {
			progress := float64(round*steps+step) / float64(rounds*steps)
			n.descend(x, some(rows, batchRows, n.random), progress, func(_ int, i int32, q, blame []float32) {
				places, earned := first[int(i)*each:][:each], totals[int(i)*each:]
				var shared float32 // the error that all the actions have in common, which chooses none of them
				for k, place := range places {
					shared += (agent.At(q, place) - earned[k]) / float32(each)
				}
				for k, place := range places {
					agent.Spread(blame, place, agent.At(q, place)-earned[k]-shared)
				}
			})
		}
	}
	return Learned{Rule: agent.Rule{Networks: []agent.Network{n.trained()}}, Diverged: j.diverged(c)}
}

// candidates returns so many first actions for each start: its favourite, and others that the log took often enough.
func (j *Job) candidates(favourites []float32, starts []int32, each int, r *rand.Rand) (places []float32) {
	var others []int
	for k, i := range starts {
		others = j.allowed(others[:0], j.Shares.Row(int(i)))
		if len(others) > 1 {
			others = slices.DeleteFunc(others, func(a int) bool { return a == agent.Nearest(favourites[k]) })
		}
		r.Shuffle(len(others), func(a, b int) { others[a], others[b] = others[b], others[a] })
		places = append(places, favourites[k])
		for try := range each - 1 {
			places = append(places, float32(others[try%len(others)]))
		}
	}
	return places
}
