package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/causal/causal/internal/base/num"
)

func random(r *rand.Rand, n int) []float32 {
	return num.Map(n, func(int) float32 { return float32(r.NormFloat64() * r.ExpFloat64()) })
}

// identical tells the two zeros apart, and fails on NaN.
func identical(a, b float32) bool { return a == b && math.Float32bits(a) == math.Float32bits(b) }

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
			if !slices.EqualFunc(got, want, identical) {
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
		cut, side := g[r.IntN(n)], float32(1-2*r.IntN(2))
		shape := [][2]float32{{0, 1}, {1, 0}, {0.3, 0.7}}[trial%3] // a hinge, a step, and both
		g[0] = float32(math.NaN())
		Gate(x, x, g, cut, side, shape[0], shape[1])
		gatePlain(y, y, g, cut, side, shape[0], shape[1])
		same("Gate", x, y)
		g[0] = 0
		four, two := View(random(r, 4*cols), 4, cols), View(random(r, 2*cols+6), 2, cols+3).Part(0, 1, 2, cols)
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
		slopeX[0], slopeY[0], firstX[0], firstY[0] = 0, 0, 0, 0 // Only here does the nudge show.
		Adam(x, g, firstX, slopeX, 0.01)
		adamPlain(y, g, firstY, slopeY, 0.01)
		same("Adam", slices.Concat(x, firstX, slopeX), slices.Concat(y, firstY, slopeY))
	}
}

func BenchmarkTerms(b *testing.B) {
	const rows, cols = 64, 496 // too many for a processor to learn the branches
	r := num.Seed(1).Rand()
	x, out := View(random(r, rows*cols), rows, cols), make([]float32, cols)
	for name, run := range map[string]func(i int){
		"Dots":  func(i int) { Dots(x, x.Part(i/2, 0, 2, cols)) },
		"Hinge": func(i int) { Gate(out, x.Row(0), x.Row(i), 0.1, -1, 0, 1) },
		"Step":  func(i int) { Gate(out, x.Row(0), x.Row(i), 0.1, -1, 1, 0) },
		"Times": func(i int) { Times(out, x.Row(0), x.Row(i)) },
		"Blend": func(i int) { Blend(out, x.Row(i), 1, 0.5) },
	} {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				run(i % rows)
			}
		})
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
