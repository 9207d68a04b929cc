package mlp

import (
	"math"
	"math/rand/v2"

	"github.com/causal/causal/nuisance/internal/learn/vec"
)

const (
	firstSpread = 0.4       // of what a unit of the first layer receives at the start
	units       = 32        // in each hidden layer; the last is the constant 1, which carries the next layer's biases
	heads       = vec.Lanes // the level, then an effect for each feature of the arm
)

// Weights are a network's three layers, as views of one vector. A row holds what leaves one input or unit.
type weights struct {
	all                  []float32
	first, second, third vec.Matrix
}

func newWeights(inputs int) weights {
	all := make([]float32, inputs*units+units*units+units*heads)
	return weights{
		all: all, first: vec.View(all, inputs, units),
		second: vec.View(all[inputs*units:], units, units), third: vec.View(all[(inputs+units)*units:], units, heads),
	}
}

// randomise starts every effect at zero, and the level near start.
func (w weights) randomise(r *rand.Rand, start float64) {
	draw := func(values []float32, spread float64) {
		for k := range values {
			values[k] = float32(spread * r.NormFloat64())
		}
	}
	draw(w.first.Data, firstSpread/math.Sqrt(float64(w.first.Rows)))
	draw(w.first.Row(w.first.Rows-1), 0.5)
	draw(w.second.Data, 1/math.Sqrt(units))
	for u := range units - 1 {
		draw(w.third.Row(u)[:1], 0.3/math.Sqrt(units))
	}
	w.third.Row(units - 1)[0] = float32(start)
}

// A batch is some rows on their way through a network.
type batch struct {
	x              vec.Matrix // the inputs, of which the last is the constant 1
	arm            vec.Matrix // what multiplies each head
	hidden, slope  [2]vec.Matrix
	out            vec.Matrix
	back           [2]vec.Matrix // the loss's derivative in each hidden layer
	secondBackward vec.Matrix
	thirdBackward  vec.Matrix
}

func newBatch(rows, inputs, arms int) *batch {
	pair := func() [2]vec.Matrix { return [2]vec.Matrix{vec.New(rows, units), vec.New(rows, units)} }
	return &batch{
		x: vec.New(rows, inputs), arm: vec.New(rows, 1+arms), out: vec.New(rows, heads),
		hidden: pair(), slope: pair(), back: pair(),
		secondBackward: vec.New(units, units), thirdBackward: vec.New(1+arms, units),
	}
}

// load copies one row of a matrix of features into place k.
func (b *batch) load(k int, features []float32) {
	arms := b.arm.Cols - 1
	b.arm.Row(k)[0] = 1
	copy(b.arm.Row(k)[1:], features)
	b.x.Row(k)[copy(b.x.Row(k), features[arms:])] = 1
}

// forward computes the heads of every row.
func (b *batch) forward(w weights) {
	input := b.x
	for layer, matrix := range []vec.Matrix{w.first, w.second} {
		hidden, slope := b.hidden[layer], b.slope[layer]
		vec.Mul(hidden, input, matrix)
		vec.Squareplus(hidden.Data, slope.Data)
		for k := units - 1; k < len(hidden.Data); k += units {
			hidden.Data[k], slope.Data[k] = 1, 0
		}
		input = hidden
	}
	vec.Mul(b.out, input, w.third)
}

// score returns the score of row k, after forward.
func (b *batch) score(k int) float64 {
	total, out := 0.0, b.out.Row(k)
	for head, factor := range b.arm.Row(k) {
		total += float64(factor) * float64(out[head])
	}
	return total
}

// blame replaces the heads of row k by the loss's derivatives in them, given that in its score.
func (b *batch) blame(k int, derivative float32) {
	out := b.out.Row(k)
	clear(out)
	for head, factor := range b.arm.Row(k) {
		out[head] = derivative * factor
	}
}

// backward sets gradient, once every row has been blamed.
func (b *batch) backward(gradient, w weights) {
	vec.Mul(gradient.third, b.hidden[1].T(), b.out)
	transpose(b.thirdBackward, w.third)
	vec.Mul(b.back[1], b.out.Part(0, 0, b.out.Rows, b.arm.Cols), b.thirdBackward)
	vec.Times(b.back[1].Data, b.back[1].Data, b.slope[1].Data)

	vec.Mul(gradient.second, b.hidden[0].T(), b.back[1])
	transpose(b.secondBackward, w.second)
	vec.Mul(b.back[0], b.back[1], b.secondBackward)
	vec.Times(b.back[0].Data, b.back[0].Data, b.slope[0].Data)

	vec.Mul(gradient.first, b.x.T(), b.back[0])
}

func transpose(dst, src vec.Matrix) {
	for i := range dst.Rows {
		row := dst.Row(i)
		for j := range row {
			row[j] = src.Data[j*src.Down+i]
		}
	}
}
