package infer

import (
	"math"
	"testing"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
	"github.com/causal/causal/internal/dev/slow"
)

// crossing integrates the density of a Brownian motion that is absorbed at b(t) above and, if both, at -b(t) below.
// It returns the chance of absorption by each of the times. Between steps it takes the boundary as straight,
// which a Brownian bridge from x to y crosses with chance exp(-2(b₀-x)(b₁-y)/dt).
func crossing(b func(t float64) float64, both bool, times ...float64) (chances []float64) {
	const cells, growth, start = 200, 1.06, 1e-3
	grid := func(t float64) (points []float64, width float64) {
		high := min(b(t), 7*math.Sqrt(t))
		low := map[bool]float64{true: -high, false: -7 * math.Sqrt(t)}[both]
		width = (high - low) / cells
		return num.Map(cells, func(k int) float64 { return low + (float64(k)+0.5)*width }), width
	}
	normal := func(x, variance float64) float64 { return math.Exp(-x*x/2/variance) / math.Sqrt(2*math.Pi*variance) }
	t := start
	from, width := grid(t)
	mass := num.Map(cells, func(k int) float64 { return normal(from[k], t) * width })
	for _, end := range times {
		for t < end {
			next := t * growth
			if next*1.02 > end {
				next = end
			}
			to, width := grid(next)
			b0, b1, dt := b(t), b(next), next-t
			mass = num.Map(cells, func(j int) (sum float64) {
				for k, x := range from {
					if y := to[j]; (y-x)*(y-x) < 50*dt {
						stays := -math.Expm1(-2 * (b0 - x) * (b1 - y) / dt)
						if both {
							stays *= -math.Expm1(-2 * (b0 + x) * (b1 + y) / dt)
						}
						sum += mass[k] * normal(y-x, dt) * stays * width
					}
				}
				return sum
			})
			t, from = next, to
		}
		chances = append(chances, 1-num.Sum(mass))
	}
	return chances
}

func boundary(alpha float64) func(float64) float64 {
	return func(t float64) float64 { return Look{t}.Critical(alpha) * math.Sqrt(t) }
}

func TestTheIntegrationMatchesKnownBoundaries(t *testing.T) {
	flat := crossing(func(float64) float64 { return 1.959964 }, false, 1)[0]
	line := crossing(func(t float64) float64 { return 1.5 + t }, false, 30)[0]
	if !near.Equal(flat, 0.05, 2e-4) || !near.Equal(line, math.Exp(-3), 2e-4) {
		t.Errorf("crossed with chances %v and %v, want 0.05 by reflection and exp(-2·1.5·1)", flat, line)
	}
}

func TestTheBoundaryIsCrossedNoMoreThanItsLevelAllows(t *testing.T) {
	slow.Test(t)
	for _, alpha := range []float64{0.1, 0.05, 0.005} {
		both, upper := crossing(boundary(alpha), true, 1, 1e4), crossing(boundary(alpha), false, 1, 1e4)
		t.Logf("alpha %v: %.5f by the planned size and %.5f in all; %.5f above", alpha, both[0], both[1], upper[1])
		// After 10,000 times the planned size, the mixture has under a hundredth of alpha left to spend.
		if !near.AtMost(both[1], 0.99*alpha) || !near.AtMost(upper[1], 0.99*alpha/2) {
			t.Errorf("alpha %v is overspent", alpha)
		}
		if !near.AtLeast(both[0], 0.69*alpha) || !near.AtLeast(both[1], 0.9*alpha) {
			t.Errorf("too little of alpha %v is spent, or too late", alpha)
		}
	}
}

func TestAtThePlannedSizeAnIntervalIsAtMostAQuarterWider(t *testing.T) {
	for level, z := range map[float64]float64{0.9: 1.644854, 0.95: 1.959964, 0.99: 2.575829} {
		if ratio := (Look{1}).Critical(1-level) / z; !near.AtMost(ratio, 1.25) || !near.AtLeast(ratio, 1.1) {
			t.Errorf("at %v it is %v times as wide", level, ratio)
		}
	}
}

func TestMoreRowsNeverWidenTheIntervalAndItShrinksToNothing(t *testing.T) {
	last := math.Inf(1)
	for share := 1e-6; share < 1e6; share *= 1.1 {
		reach := Look{share}.Critical(0.05) / math.Sqrt(share)
		if !near.AtMost(reach, 1.001*last) {
			t.Errorf("at %v of the plan it reaches %v, after %v", share, reach, last)
		}
		last = reach
	}
	if !near.AtMost(last, 0.01) {
		t.Errorf("it still reaches %v", last)
	}
}

func TestASequentialPValueIsTheLevelAtWhichTheIntervalReachesZero(t *testing.T) {
	for _, look := range []Look{{0}, {0.1}, {0.7}, {1}, {1.5}, {20}} {
		if got := look.PValue(num.PValue(look.Critical(0.01), 0)); !near.Equal(got, 0.01, 1e-6) {
			t.Errorf("at %v, p = %v, want 0.01", look, got)
		}
	}
}

func TestSkewnessLengthensTheLongSideExceptAtThePlannedSize(t *testing.T) {
	r := Reading{Effect: Around(0, 1, 0, 0.95), Level: 0.95, Skewness: 0.2}
	// Halfway, z = 2.376·√2 = 3.360, and the Cornish-Fisher term is 0.2·(2z² + 1)/6 = 0.786.
	half, whole := Look{0.5}.Read(r, 0.05).Effect, Look{1}.Read(r, 0.05).Effect
	if !near.Equal(half.Low, -3.36, 0.002) || !near.Equal(half.High, 4.146, 0.002) ||
		!near.Equal(whole.High, 2.376, 0.002) {
		t.Errorf("halfway it is %v, and at the end %v", half, whole)
	}
}

func TestAVeryEarlyLookStillHasAnInterval(t *testing.T) {
	look := Look{1e-7}
	got := look.Read(Reading{Effect: Around(3, 4, 0, 0.95), Level: 0.95}, 0.05).Effect
	if reach := 2 * look.Critical(0.05); !near.Equal(got.High-3, reach, 1e-4*reach) || got.High-3 != 3-got.Low {
		t.Errorf("the interval is %v to %v, want 3 ± %v", got.Low, got.High, reach)
	}
}
