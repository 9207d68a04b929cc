package train

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
	"github.com/causal/causal/internal/decide"
	"github.com/causal/causal/internal/decide/learn/agent"
)

// An outcome is what the model says of one step from each of some states.
type outcome struct {
	next   agent.States // if the episode goes on
	reward []float32    // less a penalty where the members disagree (Yu et al., 2020)
	ending []float32    // the probability that it does not go on
}

// uniform returns a number from 0 to 1 that a seed fixes.
func uniform(seed num.Seed) float32 { return float32(seed>>40) / (1 << 24) }

// draw returns the place at which the running sum of the probabilities passes u.
func draw(probabilities []float32, u float32) (last int) {
	for k, p := range probabilities {
		if p > 0 {
			last = k
		}
		if u -= p; u < 0 {
			break
		}
	}
	return last
}

// step simulates an action in each state. Walkers with the same luck meet the same noise.
func (m *model) step(s agent.States, places []float32, luck func(walker int) num.Seed) outcome {
	x := m.inputs(s.X, places)
	outs := num.Map(members, func(k int) vec.Matrix { return m.networks[k].Predict(x) })
	o := outcome{reward: make([]float32, s.Len()), ending: make([]float32, s.Len())}
	raw, scratch := vec.New(s.Len(), len(m.heads)), make([]float32, outs[0].Cols)
	for i := range s.Len() {
		// agreed returns the members' mean of some prediction, and their variance.
		agreed := func(predict func(out []float32) float32) (mean, variance float32) {
			var all [members]float32
			for k, out := range outs {
				all[k] = predict(out.Row(i))
				mean += all[k] / members
			}
			for _, v := range all {
				variance += (v - mean) * (v - mean) / (members - 1)
			}
			return mean, variance
		}
		reward, doubt := agreed(func(out []float32) float32 { return m.rewardScale * out[rewardHead] })
		o.ending[i], _ = agreed(func(out []float32) float32 { return sigmoid(out[endHead]) })
		seed := luck(i)
		member := outs[seed%members].Row(i)
		for c, h := range m.heads {
			raw.Row(i)[c] = h.next(s.Raw.Row(i)[c], member, scratch, seed.At(c))
			if h.continuous { // The states' values spread by about 1, so a standard score is roughly a unit of value.
				_, variance := agreed(h.meanChange)
				doubt += min(variance, mostDoubt) / float32(len(m.heads))
			}
		}
		o.reward[i] = m.rewardCentre + reward - caution*float32(math.Sqrt(float64(doubt)))
	}
	o.next = m.See(raw)
	return o
}

// caution is the penalty for each unit of the members' standard deviation.
const caution = 0.5

// mostDoubt bounds the members' variance in a column, which is large wherever it may or may not jump.
const mostDoubt = 0.01

func sigmoid(x float32) float32 { return 1 / (1 + agent.Exp(min(40, -x))) }

// meanChange returns the expected change in a continuous column.
func (h *head) meanChange(out []float32) (change float32) {
	shares := [components]float32(out[h.first:])
	agent.Softmax(shares[:])
	for k, share := range shares {
		change += share * h.scale * (h.changes[k] + out[h.first+h.classes+2*k])
	}
	return change
}

// next draws a column's next raw value.
func (h *head) next(raw float32, out, scratch []float32, seed num.Seed) float32 {
	if h.still {
		return raw
	}
	classes := scratch[:copy(scratch[:h.classes], out[h.first:])]
	agent.Softmax(classes)
	switch class := draw(classes, uniform(seed)); {
	case h.Gaps && class == h.classes-1:
		return float32(math.NaN())
	case h.continuous:
		mean, spread := h.component(out, class)
		normal := math.Sqrt2 * math.Erfinv(1.9998*float64(uniform(seed.At(0)))-0.9999)
		return h.Clamp(orZero(raw) + h.scale*(mean+spread*float32(normal)))
	case h.IsNumber():
		return h.Knots[class]
	default:
		return float32(class)
	}
}

// A chooser returns the place of an action for each state.
type chooser func(s agent.States) []float32

// imagine returns the transitions of short rollouts from some states, a step of all of them at a time.
// A rollout goes on beyond an end, since its state is still one that the policy could have reached.
func (m *model) imagine(s agent.States, length int, choose chooser, seed num.Seed) *Data {
	n := s.Len()
	d := &Data{Frame: m.Frame, Discount: m.Discount, Basis: m.Basis, Ending: m.Ending}
	visited := []agent.States{s}
	for t := range length {
		places := choose(s)
		o := m.step(s, places, seed.At(t).At)
		d.Taken, d.Reward = append(d.Taken, places...), append(d.Reward, o.reward...)
		for i, ending := range o.ending {
			d.Next = append(d.Next, int32((t+1)*n+i))
			if uniform(seed.At(-1-t).At(i)) < ending {
				d.Next[t*n+i] = decide.Ended
			}
		}
		s, visited = o.next, append(visited, o.next)
	}
	d.States = agent.Join(visited...)
	return d
}

// playOut returns what each walker earns in so many steps, with the value of where it then stands.
func (m *model) playOut(
	s agent.States, length int, choose func(t int, s agent.States) []float32,
	final agent.Network, level float32, luck func(walker int) num.Seed,
) []float32 {
	totals, weights := make([]float32, s.Len()), slices.Repeat([]float32{1}, s.Len())
	for t := range length {
		o := m.step(s, choose(t, s), func(walker int) num.Seed { return luck(walker).At(t) })
		for i := range totals {
			totals[i] += weights[i] * o.reward[i]
			weights[i] *= m.Discount * (1 - o.ending[i])
		}
		s = o.next
	}
	q := final.Predict(s.X)
	for i := range totals {
		totals[i] += weights[i] * (level + q.Row(i)[m.Best(q.Row(i), s.Shares.Row(i))])
	}
	return totals
}
