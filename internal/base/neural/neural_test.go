package neural

import (
	"math"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
)

func TestDerivativesMatchFiniteDifferences(t *testing.T) {
	const rows = 5
	shape := Shape{Inputs: 4, Units: 32, Outputs: 3}
	r, w, gradient, b := num.Seed(1).Rand(), shape.Zero(), shape.Zero(), shape.Batch(rows)
	for k := range w.All {
		w.All[k] = float32(0.3 * r.NormFloat64())
	}
	normal := func(int) float32 { return float32(r.NormFloat64()) }
	factors := num.Map(rows, func(k int) []float32 {
		b.Load(k, num.Map(shape.Inputs-1, normal))
		return num.Map(shape.Outputs, normal)
	})
	loss := func() (total float64) { // whose derivatives in the outputs are the factors
		b.Forward(w)
		for k, row := range factors {
			for j, factor := range row {
				total += float64(factor) * float64(b.Out.Row(k)[j])
			}
		}
		return total
	}
	check := func(what string, got float32, value *float32) {
		const step = 0.01
		at := *value
		*value = at + step
		above := loss()
		*value = at - step
		want := (above - loss()) / (2 * step)
		*value = at
		if !near.Equal(float64(got), want, 0.002+0.002*math.Abs(want)) {
			t.Fatalf("%s has the derivative %v, want %v", what, got, want)
		}
	}
	loss()
	clear(b.Out.Data)
	for k, row := range factors {
		copy(b.Out.Row(k), row)
	}
	b.Backward(gradient, w)
	check("an input", b.Derivative(w, 2, 1), &b.X.Row(2)[1])
	for k := range w.All {
		check("a weight", gradient.All[k], &w.All[k])
	}
}
