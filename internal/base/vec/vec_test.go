package vec

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/causal/causal/internal/base/num"
)

func random(r *rand.Rand, n int) []float32 {
	return num.Map(n, func(int) float32 { return float32(r.NormFloat64() * r.ExpFloat64()) })
}

func TestMulMatchesHandArithmetic(t *testing.T) {
	a := View([]float32{1, 2, 3, 4}, 2, 2)
	b, c := New(2, Lanes), New(2, Lanes)
	b.Row(0)[15], b.Row(1)[15] = 10, 1
	Mul(c, a.T(), b)
	if c.Row(0)[15] != 13 || c.Row(1)[15] != 24 {
		t.Errorf("the last column is %v, %v, want 13, 24", c.Row(0)[15], c.Row(1)[15])
	}
}

func TestEveryPathGivesTheSameBits(t *testing.T) {
	r := num.Seed(1).Rand()
	for trial := range 200 {
		rows, inner, cols := 1+r.IntN(13), r.IntN(40), Lanes*(1+r.IntN(5))
		a := View(random(r, rows*inner), rows, inner)
		if trial%2 == 1 {
			a = View(a.Data, inner, rows).T()
		}
		b := View(random(r, inner*cols), inner, cols)
		got, want := View(random(r, rows*cols), rows, cols), New(rows, cols)
		same := func(name string, got, want []float32) {
			if !slices.Equal(got, want) {
				t.Fatalf("trial %d: %s differs from the plain loop", trial, name)
			}
		}
		Mul(got, a, b)
		mulPlain(want, a, b)
		same("Mul", got.Data, want.Data)

		x, y, n := got.Data, want.Data, len(got.Data)
		slopeX, slopeY, g := make([]float32, n), make([]float32, n), random(r, n)
		Squareplus(x, slopeX)
		squareplusPlain(y, slopeY)
		same("Squareplus", slices.Concat(x, slopeX), slices.Concat(y, slopeY))
		Gate(x, x, g, 0.2, -1, 0.3, 0.7)
		gatePlain(y, y, g, 0.2, -1, 0.3, 0.7)
		same("Gate", x, y)
		four, two := View(random(r, 4*cols), 4, cols), View(random(r, 2*cols), 2, cols)
		fastDots, plainDots := Dots(four, two), dotsPlain(four, two)
		same("Dots", fastDots[:], plainDots[:])
		Times(x, x, g)
		timesPlain(y, y, g)
		same("Times", x, y)
		Blend(x, g, 0.3, 0.7)
		blendPlain(y, g, 0.3, 0.7)
		same("Blend", x, y)
		firstX := random(r, n)
		firstY := slices.Clone(firstX)
		Adam(x, g, firstX, slopeX, 0.01)
		adamPlain(y, g, firstY, slopeY, 0.01)
		same("Adam", slices.Concat(x, firstX, slopeX), slices.Concat(y, firstY, slopeY))
	}
}

func BenchmarkMul(b *testing.B) {
	r := num.Seed(1).Rand()
	x, w, z := View(random(r, 64*80), 64, 80), View(random(r, 80*32), 80, 32), New(64, 32)
	for b.Loop() {
		Mul(z, x, w)
	}
	b.ReportMetric(float64(b.N)*64*80*32/float64(b.Elapsed().Nanoseconds()), "products/ns")
}
