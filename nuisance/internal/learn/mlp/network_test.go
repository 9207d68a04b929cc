package mlp

import (
	"math"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
)

func TestBackwardMatchesFiniteDifferences(t *testing.T) {
	const rows, inputs, arms = 5, 4, 2
	r, w, gradient, b := num.Seed(1).Rand(), newWeights(inputs), newWeights(inputs), newBatch(rows, inputs, arms)
	for k := range w.all {
		w.all[k] = float32(0.3 * r.NormFloat64())
	}
	for k := range rows {
		b.load(k, num.Map(arms+inputs-1, func(int) float32 { return float32(r.NormFloat64()) }))
	}
	loss := func() float64 { // whose derivative in row k's score is k-1
		b.forward(w)
		return num.Sum(num.Map(rows, func(k int) float64 { return float64(k-1) * b.score(k) }))
	}
	loss()
	for k := range rows {
		b.blame(k, float32(k-1))
	}
	b.backward(gradient, w)
	for k, at := range w.all {
		const step = 0.01
		w.all[k] = at + step
		above := loss()
		w.all[k] = at - step
		want := (above - loss()) / (2 * step)
		w.all[k] = at
		if !near.Equal(gradient.all[k], want, 0.002+0.002*math.Abs(want)) {
			t.Fatalf("weight %d has the derivative %v, want %v", k, gradient.all[k], want)
		}
	}
}
