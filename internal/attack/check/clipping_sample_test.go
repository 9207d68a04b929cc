package check

import (
	"testing"

	"github.com/causal/causal/estimators"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
	"github.com/causal/causal/internal/study"
)

func TestTheClipMovesAThinnedSampleAsItDoesTheWhole(t *testing.T) {
	slow.Test(t)
	const n = 250_000
	random := num.Seed(1).Rand()
	x := num.Map(n, func(int) float64 { return 1.5 * random.NormFloat64() })
	g := study.Assignment{Raw: num.Map(n, func(i int) float64 { return num.Sigmoid(x[i]) })}
	g.G = num.Map(n, func(i int) float64 { return num.Clamp(g.Raw[i], 0.02, 0.98) })
	whole := estimators.Sample{
		A: num.Map(n, func(i int) float64 { return num.Indicator(random.Float64() < g.Raw[i]) }),
		Y: x, W: num.Map(n, func(i int) float64 { return float64(1 + i%3) }),
	}
	thinned, stride := aroundClip(g, whole)
	if stride != 2.5 || len(thinned.Units) > n/2 {
		t.Fatalf("a stride of %v left %d units", stride, len(thinned.Units))
	}
	zero := make([]float64, n)
	for _, o := range []estimators.Options{{}, {Estimand: estimators.ATT, Normalize: true}} {
		shift := func(s estimators.Sample) float64 {
			with, _ := estimators.AIPTW(s, estimators.Predictions{Q0: zero, Q1: zero, G: g.G}, o)
			without, _ := estimators.AIPTW(s, estimators.Predictions{Q0: zero, Q1: zero, G: g.Raw}, o)
			return without.Value - with.Value
		}
		if got, want := shift(thinned), shift(whole); !near.Apart(want, 0, 0.005) || !near.Relative(got, want, 0.02) {
			t.Errorf("%+v: the shift is %v, and %v in the whole", o, got, want)
		}
	}
}
