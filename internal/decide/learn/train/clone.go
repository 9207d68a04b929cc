package train

import (
	"context"
	"math"

	"github.com/causal/causal/internal/decide/learn/agent"
)

// ModelLog fits the model of the logging policy by maximum likelihood, and gives every state its shares.
func (j *Job) ModelLog(ctx context.Context) {
	count, outputs := j.Actions.Count(), j.Actions.LoggedOutputs()
	n := newNet(j.X.Cols, outputs, len(j.Rows), j.Seed.For("logged"))
	n.fit(ctx, j.X, j.Rows, j.steps(usualSteps), func(_ int, i int32, out, blame []float32) {
		j.Actions.Shares(blame[:count], out)
		agent.Spread(blame, j.Taken[i], -1)
		if j.Actions.Ordered() {
			j.blameBell(out, blame)
		}
	})
	j.Logged = n.trained()
	j.States = j.See(j.Raw)
}

// blameBell carries the derivatives in the logits on to the bell's middle and sharpness.
func (j *Job) blameBell(out, blame []float32) {
	const ownDecay = 0.002 // leaves to the bell what it can explain
	count := j.Actions.Count()
	middle, sharpness := j.Actions.Bell(out)
	for k := range count {
		away := j.Actions.Signed(float32(k)) - middle
		blame[count] += blame[k] * sharpness * away
		blame[count+1] -= blame[k] * sharpness * away * away / 2
		blame[k] += ownDecay * out[k] / float32(count)
	}
	// A sharp bell would otherwise drown the other outputs, and one odd action throw it.
	blame[count] = min(max(blame[count]/(1+float32(math.Sqrt(float64(sharpness)))/4), -8), 8)
	blame[count+1] = min(blame[count+1], 8)
}

// clone is behaviour cloning (Pomerleau, 1989): the log's likeliest action or, if it is continuous, its median.
func clone(ctx context.Context, j *Job) Learned {
	if !j.Actions.Continuous() {
		return Learned{Rule: agent.Rule{Nearness: 1}}
	}
	return Learned{Rule: agent.Rule{Networks: []agent.Network{j.median(ctx).trained()}, Direct: true}}
}

// median returns a network that has learned the median of the logged action, as a direct rule's score.
func (j *Job) median(ctx context.Context) *net {
	const corner = 0.02 // within which the absolute error is rounded
	n := newNet(j.X.Cols, 1, len(j.Rows), j.Seed.For("median"))
	n.fit(ctx, j.X, j.Rows, j.steps(3000), func(_ int, i int32, out, blame []float32) {
		blame[0] = min(max((out[0]-j.Score(j.Taken[i]))/corner, -1), 1)
	})
	return n
}
