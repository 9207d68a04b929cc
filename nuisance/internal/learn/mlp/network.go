package mlp

import (
	"github.com/causal/causal/internal/base/neural"
	"github.com/causal/causal/internal/base/vec"
)

const (
	firstSpread = 0.4       // of what a unit of the first layer receives at the start
	units       = 32        // in each hidden layer
	heads       = vec.Lanes // the most outputs: the level, then an effect for each feature of the arm
)

// A batch is some rows on their way through a network, each with what multiplies each head.
type batch struct {
	*neural.Batch
	arm vec.Matrix
}

func newBatch(rows int, shape neural.Shape) *batch {
	return &batch{Batch: shape.Batch(rows), arm: vec.New(rows, shape.Outputs)}
}

// load copies some rows of a matrix of features into the first places.
func (b *batch) load(x vec.Matrix, rows []int32) {
	// A short loop of its own lets the processor fetch many scattered rows at once.
	arms := b.arm.Cols - 1
	for k, i := range rows {
		heads, features := b.arm.Row(k), x.Row(int(i))
		heads[0] = 1
		for arm, v := range features[:arms] {
			heads[1+arm] = v
		}
	}
	for k, i := range rows {
		b.Load(k, x.Row(int(i))[arms:])
	}
}

// score returns the score of row k, after Forward.
func (b *batch) score(k int) float64 {
	total, out := 0.0, b.Out.Row(k)
	for head, factor := range b.arm.Row(k) {
		total += float64(factor) * float64(out[head])
	}
	return total
}

// blame replaces the heads of row k by the loss's derivatives in them, given that in its score.
func (b *batch) blame(k int, derivative float32) {
	out := b.Out.Row(k)
	clear(out)
	for head, factor := range b.arm.Row(k) {
		out[head] = derivative * factor
	}
}
