package train

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide/learn/agent"
)

// crossEntropy searches among linear rules by the cross-entropy method (Rubinstein, 1999). Actions that are
// numbers get one formula for the action itself, and others a score each. The search first ranks the rules by
// the values of their choices in logged states, which is cheap, and then by what they earn in the model.
func crossEntropy(ctx context.Context, j *Job) Learned {
	const starts, length = 48, 12
	m, c, seed := j.model(ctx), j.modelCritic(ctx), j.Seed.For("cross-entropy")
	s := search{width: j.State.Plain().Width() + 1, direct: j.Actions.Ordered(), random: seed.Rand()}
	size := s.width
	if !s.direct {
		size *= j.Actions.Count() - 1
	}
	s.mean, s.spread = make([]float64, size), num.Filled(size, 1)
	values := c.trained()
	for generation := 0; generation < 30 && ctx.Err() == nil; generation++ {
		states := j.Take(some(j.Rows, 256, s.random))
		q := values.Predict(states.X)
		s.advance(48, func(rules []agent.Rule) []float64 {
			return num.Map(len(rules), func(k int) (total float64) {
				for i, place := range j.Act(rules[k], states) {
					total += float64(agent.At(q.Row(i), place))
				}
				return total
			})
		})
	}
	for generation := 0; generation < j.steps(8) && ctx.Err() == nil; generation++ {
		from := some(j.Rows, starts, s.random)
		s.advance(24, func(rules []agent.Rule) []float64 {
			totals := m.playOut(j.Take(slices.Repeat(from, len(rules))), length, j.inGroups(rules), values, c.level,
				func(walker int) num.Seed { return seed.At(generation).At(walker % starts) })
			earned := make([]float64, len(rules))
			for walker, total := range totals {
				earned[walker/starts] += float64(total)
			}
			return earned
		})
	}
	return Learned{Rule: s.rule(s.mean), Diverged: j.diverged(c)}
}

// inGroups lets each rule choose for an equal group of the walkers.
func (j *Job) inGroups(rules []agent.Rule) func(int, agent.States) []float32 {
	return func(_ int, s agent.States) (places []float32) {
		for k, group := range slices.Collect(slices.Chunk(num.Every(s.Len()), s.Len()/len(rules))) {
			places = append(places, j.Act(rules[k], s.Take(group))...)
		}
		return places
	}
}

// A search is a normal distribution over the weights of a linear rule.
type search struct {
	mean, spread []float64
	width        int // the weights in one formula
	direct       bool
	random       *rand.Rand
}

// rule returns the rule with those weights. Among scores, the first action's is zero.
func (s *search) rule(weights []float64) agent.Rule {
	all := num.Map(len(weights), func(k int) float32 { return float32(weights[k]) })
	if !s.direct {
		all = append(make([]float32, s.width), all...)
	}
	return agent.Rule{Linear: slices.Collect(slices.Chunk(all, s.width)), Direct: s.direct}
}

// advance draws a generation of rules, and moves the distribution towards the best sixth of them.
func (s *search) advance(size int, earned func(rules []agent.Rule) []float64) {
	const fresh, leastSpread = 0.6, 0.02
	drawn := num.Map(size, func(int) []float64 {
		return num.Map(len(s.mean), func(k int) float64 { return s.mean[k] + s.spread[k]*s.random.NormFloat64() })
	})
	totals, order := earned(num.Map(size, func(k int) agent.Rule { return s.rule(drawn[k]) })), num.Every(size)
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(totals[b], totals[a]) })
	for k, mean := range s.mean {
		// The spread is measured from the old mean, so that it stays wide while the mean is on the move.
		moves := num.Map(size/6, func(e int) float64 { return drawn[order[e]][k] - mean })
		s.mean[k] += fresh * num.Mean(moves, nil)
		s.spread[k] += fresh * (max(leastSpread, math.Sqrt(num.Dot(moves, moves)/float64(len(moves)))) - s.spread[k])
	}
}
