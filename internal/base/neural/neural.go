// Package neural is a small network with two hidden layers of smooth units, and its training by Adam.
// The caller supplies the loss, by replacing a batch's outputs with the loss's derivatives in them.
package neural

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/causal/causal/internal/base/vec"
)

// A Shape is a network's size. The last input is the constant 1, and so is the last unit of
// each hidden layer: they carry the biases. Units is a multiple of [vec.Lanes].
type Shape struct{ Inputs, Units, Outputs int }

// Size returns the number of weights.
func (s Shape) Size() int { return (s.Inputs + s.Units + vec.Pad(s.Outputs)) * s.Units }

// Weights are a network's three layers, as views of one vector. A row holds what leaves one input or unit.
type Weights struct {
	Shape
	All                  []float32
	First, Second, Third vec.Matrix
}

// Zero returns a network whose weights are all zero.
func (s Shape) Zero() Weights { return s.View(make([]float32, s.Size())) }

// View returns the network whose weights are all.
func (s Shape) View(all []float32) Weights {
	return Weights{
		Shape: s, All: all, First: vec.View(all, s.Inputs, s.Units),
		Second: vec.View(all[s.Inputs*s.Units:], s.Units, s.Units),
		Third:  vec.View(all[(s.Inputs+s.Units)*s.Units:], s.Units, vec.Pad(s.Outputs)),
	}
}

// Clone returns a copy.
func (w Weights) Clone() Weights { return w.View(slices.Clone(w.All)) }

// Biases returns the outputs' constants.
func (w Weights) Biases() []float32 { return w.Third.Row(w.Units - 1)[:w.Outputs] }

// Randomise draws the hidden layers, and the weights of the first few outputs.
// Spread is that of what a unit of the first layer receives from standardised inputs.
func (w Weights) Randomise(r *rand.Rand, spread float64, outputs int) {
	draw := func(values []float32, spread float64) {
		for k := range values {
			values[k] = float32(spread * r.NormFloat64())
		}
	}
	draw(w.First.Data, spread/math.Sqrt(float64(w.Inputs)))
	draw(w.First.Row(w.Inputs-1), 1.25*spread)
	draw(w.Second.Data, 1/math.Sqrt(float64(w.Units)))
	for u := range w.Units - 1 {
		draw(w.Third.Row(u)[:outputs], 0.3/math.Sqrt(float64(w.Units)))
	}
}

// ShrinkInputs is a step of a group lasso on what leaves each input. Its pull eases off for those that have grown.
func (w Weights) ShrinkInputs(strength, easing float64) {
	for input := range w.Inputs - 1 {
		row, square := w.First.Row(input), float32(0)
		for _, v := range row {
			square += float32(v * v)
		}
		norm := math.Sqrt(float64(square))
		pull := strength / (1 + easing*norm)
		vec.Blend(row, row, float32(max(0, 1-pull/norm)), 0)
	}
}

// A Batch is some rows on their way through a network.
type Batch struct {
	X   vec.Matrix // the inputs
	Out vec.Matrix // the outputs, padded with zeros

	hidden, slope  [2]vec.Matrix
	back           [2]vec.Matrix // the loss's derivative in each hidden layer
	secondBackward vec.Matrix
	thirdBackward  vec.Matrix
}

// Batch returns room for that many rows.
func (s Shape) Batch(rows int) *Batch {
	pair := func() [2]vec.Matrix { return [2]vec.Matrix{vec.New(rows, s.Units), vec.New(rows, s.Units)} }
	return &Batch{
		X: vec.New(rows, s.Inputs), Out: vec.New(rows, vec.Pad(s.Outputs)),
		hidden: pair(), slope: pair(), back: pair(),
		secondBackward: vec.New(s.Units, s.Units), thirdBackward: vec.New(s.Outputs, s.Units),
	}
}

// Load sets the inputs of row k to the parts in turn, and the constant.
func (b *Batch) Load(k int, parts ...[]float32) {
	row := b.X.Row(k)
	for _, part := range parts {
		row = row[copy(row, part):]
	}
	row[0] = 1
}

// Forward computes the outputs of every row.
func (b *Batch) Forward(w Weights) {
	input := b.X
	for layer, matrix := range []vec.Matrix{w.First, w.Second} {
		hidden, slope := b.hidden[layer], b.slope[layer]
		vec.Mul(hidden, input, matrix)
		vec.Squareplus(hidden.Data, slope.Data)
		for k := w.Units - 1; k < len(hidden.Data); k += w.Units {
			hidden.Data[k], slope.Data[k] = 1, 0
		}
		input = hidden
	}
	vec.Mul(b.Out, input, w.Third)
}

// Hidden returns the last hidden layer of row k, in which the outputs are linear.
func (b *Batch) Hidden(k int) []float32 { return b.hidden[1].Row(k) }

// Backward sets gradient, once Out holds the loss's derivatives.
func (b *Batch) Backward(gradient, w Weights) {
	b.Propagate(w)
	vec.Mul(gradient.Third, b.hidden[1].T(), b.Out)
	vec.Mul(gradient.Second, b.hidden[0].T(), b.back[1])
	vec.Mul(gradient.First, b.X.T(), b.back[0])
}

// Propagate carries the derivatives in Out back through the hidden layers.
func (b *Batch) Propagate(w Weights) {
	transpose(b.thirdBackward, w.Third)
	vec.Mul(b.back[1], b.Out.Part(0, 0, b.Out.Rows, w.Outputs), b.thirdBackward)
	vec.Times(b.back[1].Data, b.back[1].Data, b.slope[1].Data)

	transpose(b.secondBackward, w.Second)
	vec.Mul(b.back[0], b.back[1], b.secondBackward)
	vec.Times(b.back[0].Data, b.back[0].Data, b.slope[0].Data)
}

// Derivative returns the loss's derivative in one input of row k, after Propagate.
func (b *Batch) Derivative(w Weights, k, input int) (total float32) {
	back := b.back[0].Row(k)
	for u, weight := range w.First.Row(input) {
		total += float32(weight * back[u])
	}
	return total
}

func transpose(dst, src vec.Matrix) {
	for i := range dst.Rows {
		row := dst.Row(i)
		for j := range row {
			row[j] = src.Data[j*src.Down+i]
		}
	}
}

// A Trainer moves a network's weights by Adam, and keeps a running average of them.
type Trainer struct {
	W, Average Weights
	Steps      int

	gradient      Weights
	first, second []float32 // Adam's moments
}

// NewTrainer starts from w, which it goes on to change.
func NewTrainer(w Weights) *Trainer {
	return &Trainer{
		W: w, Average: w.Zero(), gradient: w.Zero(),
		first: make([]float32, len(w.All)), second: make([]float32, len(w.All)),
	}
}

// Step moves the weights against the derivatives that b.Out holds, after b.Forward(t.W).
func (t *Trainer) Step(b *Batch, rate float64) {
	b.Backward(t.gradient, t.W)
	t.Steps++
	// The rate warms up, in place of Adam's correction of its young moments.
	vec.Adam(t.W.All, t.gradient.All, t.first, t.second, float32(rate*min(1, 0.3+float64(t.Steps)/100)))
}

// Blend moves the average that share of the way to the weights.
func (t *Trainer) Blend(fresh float32) { vec.Blend(t.Average.All, t.W.All, 1-fresh, fresh) }
