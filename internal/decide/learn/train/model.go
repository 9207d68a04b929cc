package train

import (
	"context"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/learn/agent"
)

const (
	members      = 3
	rewardWeight = 3 // of the reward's error, against each column's
)

// The first outputs of a member of the model. Those of the state's columns follow.
const (
	rewardHead = iota
	endHead
	firstColumnHead
)

// A model is an ensemble of networks.
// Each predicts a step's reward, whether it ends the episode, and the next state.
type model struct {
	*Data
	heads                     []*head
	networks                  []agent.Network
	rewardCentre, rewardScale float32
}

// components is the number of normal distributions in the mixture for a continuous column's change.
// More than one lets it jump, as at a failure, or where an angle comes full circle.
const components = 3

// A head predicts one column. A column of few values has a class for each, a continuous one for each component,
// and one with gaps a last class for those. The components' means and the logs of their spreads follow the logits.
type head struct {
	*agent.Column
	first, classes int
	continuous     bool
	still          bool                // the column never changes within an episode
	scale          float32             // of a continuous column's change
	changes        [components]float32 // a low, a middling and a high one, over scale
}

// class returns the class of a gap, or of a value of a column that is not continuous.
func (h *head) class(raw float32) int {
	switch {
	case agent.IsGap(raw):
		return h.classes - 1
	case h.IsNumber():
		k, _ := slices.BinarySearch(h.Knots, raw)
		return k
	}
	return int(raw)
}

// component returns the mean and the spread of a continuous column's change, over its scale.
func (h *head) component(out []float32, k int) (mean, spread float32) {
	out = out[h.first+h.classes+2*k:]
	return h.changes[k] + out[0], agent.Exp(min(max(out[1]-0.5, -5), 3))
}

func orZero(raw float32) float32 {
	if agent.IsGap(raw) {
		return 0
	}
	return raw
}

func (j *Job) newHeads(moves []int32) (heads []*head, outputs int) {
	outputs = firstColumnHead
	for c := range j.State {
		h := &head{Column: &j.State[c], first: outputs, classes: len(j.State[c].Levels), still: true}
		changes := num.Map(len(moves), func(k int) float64 {
			from, to := j.Raw.Row(int(moves[k]))[c], j.Raw.Row(int(j.Next[moves[k]]))[c]
			h.still = h.still && (from == to || agent.IsGap(from) && agent.IsGap(to))
			return float64(orZero(to) - orZero(from))
		})
		heads = append(heads, h)
		if h.still {
			continue
		}
		h.continuous = h.IsNumber() && !h.Listed
		if h.continuous {
			slices.Sort(changes)
			h.scale = 1e-9 + float32(math.Sqrt(num.Dot(changes, changes)/float64(len(changes))))
			for k, p := range [components]float64{0.01, 0.5, 0.99} {
				h.changes[k] = float32(num.Quantile(changes, p)) / h.scale
			}
			h.classes, outputs = components, outputs+2*components
		} else if h.IsNumber() {
			h.classes = len(h.Knots)
		}
		if h.Gaps {
			h.classes++
		}
		outputs += h.classes
	}
	return heads, outputs
}

// inputs returns each state's inputs beside its action's.
func (m *model) inputs(x vec.Matrix, places []float32) vec.Matrix {
	both := vec.New(len(places), x.Cols+m.Basis.Rows-1)
	for i, place := range places {
		action := both.Row(i)[copy(both.Row(i), x.Row(i)):]
		for k := range action {
			action[k] = 2 * agent.At(m.Basis.Row(k+1), place)
		}
	}
	return both
}

func (j *Job) model(ctx context.Context) *model {
	return j.world.get(func() *model {
		moves := slices.DeleteFunc(slices.Clone(j.Rows), func(i int32) bool { return j.Next[i] == decide.Ended })
		heads, outputs := j.newHeads(moves)
		m := &model{Data: j.Data, heads: heads, rewardScale: 1}
		if j.Reward != nil {
			rewards := num.Map(len(j.Rows), func(k int) float64 { return float64(j.Reward[j.Rows[k]]) })
			m.rewardCentre = float32(num.Mean(rewards, nil))
			m.rewardScale = 1e-9 + float32(math.Sqrt(num.Variance(rewards, nil)))
		}
		x := m.inputs(j.X, j.Taken)
		for k := range members {
			n := newNet(x.Cols, outputs, len(j.Rows), j.Seed.For("model").At(k))
			n.W.Biases()[endHead] = float32(num.Logit(num.Clamp(float64(j.Ending), 1e-9, 1-1e-9)))
			n.fit(ctx, x, j.Rows, j.steps(usualSteps), m.loss)
			m.networks = append(m.networks, n.trained())
		}
		return m
	})
}

func (m *model) loss(_ int, i int32, out, blame []float32) {
	if m.Reward != nil {
		blame[rewardHead] = rewardWeight * (out[rewardHead] - (m.Reward[i]-m.rewardCentre)/m.rewardScale)
	}
	blame[endHead] = sigmoid(out[endHead])
	if m.Next[i] == decide.Ended {
		blame[endHead]--
		return
	}
	for c, h := range m.heads {
		if h.still {
			continue
		}
		to, classes := m.Raw.Row(int(m.Next[i]))[c], blame[h.first:][:h.classes]
		copy(classes, out[h.first:])
		agent.Softmax(classes)
		if h.continuous && !agent.IsGap(to) {
			h.blameMixture((to-orZero(m.Raw.Row(int(i))[c]))/h.scale, out, blame)
		} else {
			classes[h.class(to)]--
		}
	}
}

// blameMixture adds the derivatives of a change's log likelihood. Those of a component are multiplied
// by its spread, so that the rows that are easy to predict do not take over (Seitzer et al., 2022).
func (h *head) blameMixture(change float32, out, blame []float32) {
	var shares, surprises, spreads [components]float32
	for k := range components {
		mean, spread := h.component(out, k)
		surprises[k], spreads[k] = (change-mean)/spread, spread
		shares[k] = out[h.first+k] - min(max(out[h.first+h.classes+2*k+1]-0.5, -5), 3) - surprises[k]*surprises[k]/2
	}
	agent.Softmax(shares[:])
	for k, share := range shares {
		blame[h.first+k] -= share
		blame[h.first+h.classes+2*k] = -share * min(max(surprises[k], -5), 5)
		blame[h.first+h.classes+2*k+1] = share * min(spreads[k], 1) * max(1-surprises[k]*surprises[k], -20) / 2
	}
}
