package train

import (
	"context"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/learn/agent"
)

// adversarial is imitation as a game inside the learned model (Ho and Ermon, 2016). The adversary is a reward,
// which rises on what the log does more often than the imitator. The imitator answers with the soft-optimal
// policy for that reward (Ziebart et al., 2008).
func adversarial(ctx context.Context, j *Job) Learned {
	const rounds, length = 40, 4
	m, seed := j.model(ctx), j.Seed.For("adversarial")
	c := j.newCritic(0.2, seed)
	c.chance /= 4
	policy := make([]float32, j.Actions.Count())
	c.backup = func(d *Data, state int32, q []float32) float32 {
		return d.softOptimal(policy, q, d.Shares.Row(int(state)))
	}
	adversary := j.newAdversary()
	for round := 0; round < rounds && ctx.Err() == nil; round++ {
		values, progress := c.freeze(c.W), float64(round)/rounds
		starts := some(j.Rows, j.steps(600), c.random)
		d := m.imagine(j.Take(starts), length, func(s agent.States) []float32 {
			q := values.Predict(s.X)
			return num.Map(s.Len(), func(i int) float32 {
				j.softOptimal(policy, q.Row(i), s.Shares.Row(i))
				return float32(draw(policy, c.random.Float32()))
			})
		}, seed.At(round))
		adversary.update(j.Data, d, starts, float32(0.08*(1-0.9*progress)))
		// The imitator also learns from steps that it would not take, or it could not tell that they are worse.
		tried := m.imagine(j.Take(starts), 1, func(s agent.States) []float32 {
			return j.explore(make([]float32, s.Len()), s, 1, c.random)
		}, seed.At(-1-round))
		adversary.pay(d)
		adversary.pay(tried)
		for range max(6, j.steps(8)) { // An imitator that lags behind the adversary goes round in circles.
			c.learn(ctx, d, num.Every(len(d.Taken)), refreshEvery, progress, progress)
			c.learn(ctx, tried, num.Every(len(tried.Taken)), refreshEvery, progress, progress)
		}
	}
	return Learned{Rule: agent.Rule{Networks: []agent.Network{c.trained()}}, Reward: adversary.reward()}
}

// imitatorTemperature fixes the unit of the inferred reward.
const imitatorTemperature = 0.1

// softOptimal writes the policy exp(q/τ) over the actions that the log took often enough, and returns its soft value.
func (d *Data) softOptimal(policy, q, shares []float32) float32 {
	floor := d.Floor(shares)
	for a, share := range shares {
		policy[a] = q[a] / imitatorTemperature
		if share < floor {
			policy[a] = -1e9
		}
	}
	agent.Softmax(policy)
	best := d.Best(q, shares)
	return q[best] - imitatorTemperature*float32(math.Log(float64(policy[best])))
}

// An adversary has a weight for each input, then for each function of the action, and then for their products.
type adversary struct {
	*Data
	weights []float32
	square  float32 // the gradient's recent squared length
}

func (j *Job) newAdversary() *adversary {
	return &adversary{Data: j.Data, weights: make([]float32, (j.X.Cols+1)*j.Basis.Rows)}
}

func (a *adversary) features(x []float32, d *Data, i int) []float32 {
	const interplay = 0.5 // leaves to the state alone what it can explain
	state := d.X.Row(i)
	action := x[copy(x, state):][:a.Basis.Rows]
	a.Describe(action, d.Taken[i])
	products := x[len(state)+len(action):]
	for k, factor := range action[1:] {
		for f, v := range state {
			products[k*len(state)+f] = interplay * factor * v
		}
	}
	return x
}

// update compares the imitator's rollouts with what the log did from the same states, for as long as the log goes on.
func (a *adversary) update(log, imagined *Data, starts []int32, rate float32) {
	gradient, x := make([]float32, len(a.weights)), make([]float32, len(a.weights))
	for k, start := range starts {
		i := int(start)
		for at := k; at < len(imagined.Taken); at, i = at+len(starts), i+1 {
			for f, v := range a.features(x, log, i) {
				gradient[f] += v
			}
			for f, v := range a.features(x, imagined, at) {
				gradient[f] -= v
			}
			if !log.Linked[i] { // Where they led still tells the two apart.
				for f := 0; f < log.X.Cols && log.Next[i] != decide.Ended; f++ {
					gradient[f] += log.X.Row(int(log.Next[i]))[f] - imagined.X.Row(at + len(starts))[f]
				}
				break
			}
		}
	}
	a.square = 0.8*a.square + 0.2*agent.Dot(gradient, gradient)
	for f, g := range gradient {
		a.weights[f] += rate * g / (1e-6 + float32(math.Sqrt(float64(max(a.square, agent.Dot(gradient, gradient))))))
	}
}

func (a *adversary) pay(d *Data) {
	x := make([]float32, len(a.weights))
	for i := range d.Reward {
		d.Reward[i] = agent.Dot(a.weights, a.features(x, d, i))
	}
}

// reward returns the weight of each input, and then the reward of each action, without the products.
func (a *adversary) reward() []float32 {
	x := make([]float32, a.Basis.Rows)
	return slices.Concat(a.weights[:a.X.Cols], num.Map(a.Actions.Count(), func(k int) float32 {
		a.Describe(x, float32(k))
		return agent.Dot(x, a.weights[a.X.Cols:])
	}))
}
