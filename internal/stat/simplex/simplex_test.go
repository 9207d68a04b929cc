package simplex

import (
	"math"
	"slices"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
)

func TestTiesGoToTheMostEvenWeights(t *testing.T) {
	// On a line, w = a + b·x with Σw = 1 and Σwx = 0 is (4, 2, 1)/7.
	found, err := Nearest([][]float64{{-1}, {1}, {2}}, 1e-12, Solution{})
	if err != nil {
		t.Fatal(err)
	}
	near.CheckAll(t, "the weights", found.Weights, []float64{4.0 / 7, 2.0 / 7, 1.0 / 7}, 1e-8)
}

// The loss is convex, so weights are best if and only if no point's slope is below their mean slope.
func TestNoPointCouldLowerTheLoss(t *testing.T) {
	for seed := range 600 {
		random := num.Seed(seed).Rand()
		n, m, shift := 1+random.IntN(60), 1+random.IntN(25), float64(random.IntN(3))
		ridge := []float64{1e-12, 1e-3, 10}[seed%3]
		points := num.Map(n, func(int) []float64 {
			size := math.Exp(random.NormFloat64())
			return num.Map(m, func(int) float64 { return size*random.NormFloat64() + shift })
		})
		points[0] = points[random.IntN(n)]
		var start Solution
		if seed%2 == 0 {
			start.Weights = num.Map(n, func(int) float64 { return float64(random.IntN(2)) })
		}
		found, err := Nearest(points, ridge, start)
		if err != nil {
			t.Fatal(seed, err)
		}
		w := found.Weights
		x := problem{points: points}.mix(w)
		slopes := num.Map(n, func(j int) float64 { return num.Dot(points[j], x) + ridge*w[j] })
		excess := num.Dot(w, slopes) - slices.Min(slopes)
		if !(excess < 1e-5 && slices.Min(w) >= 0 && near.Equal(num.Sum(w), 1, 1e-12)) {
			t.Errorf("seed %d: the loss could fall by %g", seed, excess)
		}
	}
}
