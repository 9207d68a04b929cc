package fma

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/dev/near"
)

func TestKernelsMatchTheirFormulas(t *testing.T) {
	defer func(was bool) { fused = was }(fused)
	random := num.Seed(1).Rand()
	draw := func(n int) []float64 { return num.Map(n, func(int) float64 { return random.NormFloat64() }) }
	for _, fused = range []bool{fused, false} {
		for c := range 60 {
			width, n := 1+c/3, []int{21, 32, 96}[c%3]
			x, r, beta := draw(width*n), draw(n), draw(width)
			rows := num.Map(n, func(int) int32 { return random.Int32N(int32(len(x))) })
			check := func(name string, got []float64, want func(i int) float64) {
				if !floats.EqualApprox(got, num.Map(len(got), want), 1e-12) {
					t.Errorf("%s is wrong for %d features of %d rows, fused %t", name, width, n, fused)
				}
			}
			out, projected, gram, scaled := draw(n), num.Filled(width, 1), num.Filled(width*width, 1), slices.Clone(x)
			Standardise(out, x, RowsOf(rows), 2, 3)
			check("Standardise", out, func(j int) float64 { return 3*x[rows[j]] - 6 })
			StandardiseBytes(out, num.Map(len(x), func(i int) uint8 { return uint8(7 * i) }), RowsOf(rows), 2, 3)
			check("StandardiseBytes", out, func(j int) float64 { return float64(3*(7*rows[j]%256) - 6) })
			single := make([]float32, n)
			Narrow(single, r, -1, 0.5)
			if !slices.Equal(single, num.Map(n, func(j int) float32 { return float32(num.Clamp(r[j], -1, 0.5)) })) {
				t.Errorf("Narrow is wrong for %d rows, fused %t", n, fused)
			}
			Narrow(single, r, -9, 9)
			if low, high := Widen(-1.5, 0, single); low != min(-1.5, slices.Min(single)) || high != slices.Max(single) {
				t.Errorf("Widen is wrong for %d rows, fused %t", n, fused)
			}
			Combine(out, x, beta)
			check("Combine", out, func(j int) float64 {
				return num.Dot(beta, num.Map(width, func(f int) float64 { return x[f*n+j] }))
			})
			Project(projected, x, r)
			check("Project", projected, func(f int) float64 { return 1 + num.Dot(r, x[f*n:]) })
			Gram(gram, x, width)
			check("Gram", gram, func(k int) float64 {
				if k%width > k/width {
					return 1
				}
				return 1 + num.Dot(x[k/width*n:][:n], x[k%width*n:])
			})
			Scale(scaled, r)
			check("Scale", scaled, func(k int) float64 { return x[k] * r[k%n] })
		}
	}
}

func TestNEONChangesNoBit(t *testing.T) {
	if amd64 || !fused {
		t.Skip("only arm64 has these kernels")
	}
	defer func() { fused = true }()
	random := num.Seed(1).Rand()
	draw := func(n int) []float64 { return num.Map(n, func(int) float64 { return random.NormFloat64() }) }
	for width := 1; width <= 20; width++ {
		n := 32 * (1 + width%3)
		x, r, beta := draw(width*n), draw(n), draw(width)
		sums := func(assembly bool) []float64 {
			fused = assembly
			combined, projected, gram := num.Filled(n, 1), num.Filled(width, 1), num.Filled(width*width, 1)
			Combine(combined, x, beta)
			Project(projected, x, r)
			Gram(gram, x, width)
			return slices.Concat(combined, projected, gram)
		}
		if !slices.Equal(sums(true), sums(false)) {
			t.Errorf("the two paths differ for %d features of %d rows", width, n)
		}
	}
}

func TestDecayIsExactToRounding(t *testing.T) {
	x := num.Map(32*1000, func(i int) float64 { return math.Pow(float64(i-16_000)/1500, 3) })
	out := make([]float64, len(x))
	Decay(out, x)
	for i, v := range x {
		if want := math.Exp(-math.Abs(v)); !near.Equal(out[i], want, 1e-15*want+1e-300) {
			t.Fatalf("at %v: got %v, want %v", v, out[i], want)
		}
	}
}
