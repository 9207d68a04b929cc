// Package vec holds the single-precision arithmetic of the lasso, the rules
// model and the neural network. Each operation is a plain Go loop, with a vector
// twin that does the same operations in the same order and so gives the same
// bits. The conversions to float32 in the loops keep a compiler from fusing a
// product into a sum, which would round once where the twin rounds twice.
package vec

import "math"

// Lanes is the multiple to which a matrix's columns are padded.
const Lanes = 16

// Pad rounds n up to a multiple of [Lanes].
func Pad(n int) int { return (n + Lanes - 1) / Lanes * Lanes }

// A Matrix is a view of Data in which cell (i, j) is Data[i*Down+j*Across].
type Matrix struct {
	Data         []float32
	Rows, Cols   int
	Down, Across int
}

// New returns a zero matrix stored by rows.
func New(rows, cols int) Matrix { return View(make([]float32, rows*cols), rows, cols) }

// View returns the start of data as a matrix stored by rows.
func View(data []float32, rows, cols int) Matrix {
	return Matrix{Data: data[:rows*cols], Rows: rows, Cols: cols, Down: cols, Across: 1}
}

// Row returns row i of a matrix stored by rows.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Down:][:m.Cols] }

// T returns the transpose, which shares m's cells.
func (m Matrix) T() Matrix {
	return Matrix{Data: m.Data, Rows: m.Cols, Cols: m.Rows, Down: m.Across, Across: m.Down}
}

// Part returns the block of that size whose first cell is (i, j). It shares m's cells.
func (m Matrix) Part(i, j, rows, cols int) Matrix {
	m.Data, m.Rows, m.Cols = m.Data[i*m.Down+j*m.Across:], rows, cols
	return m
}

// Mul sets c to a·b. Both c and b are stored by rows, with a multiple of [Lanes] columns.
func Mul(c, a, b Matrix) {
	if c.Rows != a.Rows || a.Cols != b.Rows || b.Cols != c.Cols || c.Cols%Lanes != 0 || c.Across != 1 || b.Across != 1 {
		panic("vec: the shapes of a product do not match")
	}
	mul(c, a, b)
}

func mulPlain(c, a, b Matrix) {
	for i := range c.Rows {
		out := c.Row(i)
		clear(out)
		for k := range a.Cols {
			factor := a.Data[i*a.Down+k*a.Across]
			for j, v := range b.Row(k)[:len(out)] {
				out[j] += float32(factor * v)
			}
		}
	}
}

// Dots returns the inner products of the first four rows of a with the first two
// of b: entry 2i+j is that of rows i and j. Both are stored by rows, with the
// same multiple of [Lanes] columns.
func Dots(a, b Matrix) [8]float32 { return dots(a, b) }

func dotsPlain(a, b Matrix) (out [8]float32) {
	for k := range out {
		var s [8]float32
		y := b.Row(k % 2)
		for i, x := range a.Row(k / 2) {
			s[i%8] += float32(x * y[i])
		}
		out[k] = ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]))
	}
	return out
}

// Gate sets each out to in times base + slope·d where d = side·(x - cut) is positive,
// and to zero elsewhere: a step or a hinge. The length is a multiple of [Lanes].
func Gate(out, in, x []float32, cut, side, base, slope float32) {
	gate(out, in[:len(out)], x[:len(out)], cut, side, base, slope)
}

func gatePlain(out, in, x []float32, cut, side, base, slope float32) {
	for i, v := range x {
		if d := side * (v - cut); d > 0 {
			out[i] = in[i] * (base + float32(slope*d))
		} else {
			out[i] = in[i] * 0
		}
	}
}

// Squareplus replaces each z by (z + √(z²+1))/2, a smooth ramp that needs no
// exponential (Barron, 2021), and puts the ramp's derivative in slope. The
// length is a multiple of [Lanes].
func Squareplus(z, slope []float32) { squareplus(z, slope[:len(z)]) }

func squareplusPlain(z, slope []float32) {
	for i, v := range z {
		root := sqrt(float32(v*v) + 1)
		z[i] = (v + root) * 0.5
		slope[i] = z[i] / root
	}
}

// Times sets out to x times y, cell by cell. The length is a multiple of [Lanes].
func Times(out, x, y []float32) { times(out, x[:len(out)], y[:len(out)]) }

func timesPlain(out, x, y []float32) {
	for i := range out {
		out[i] = x[i] * y[i]
	}
}

// Blend sets x to keep·x + add·y. The length is a multiple of [Lanes].
func Blend(x, y []float32, keep, add float32) { blend(x, y[:len(x)], keep, add) }

func blendPlain(x, y []float32, keep, add float32) {
	for i := range x {
		x[i] = float32(keep*x[i]) + float32(add*y[i])
	}
}

// The constants of [Adam]. The generator of the assembly repeats them.
const (
	// FirstDecay is how much of the mean gradient a step keeps.
	FirstDecay = 0.9
	// SecondDecay is how much of the mean squared gradient a step keeps.
	SecondDecay = 0.99

	// A gradient is taken to be at least this far from zero, so that no moment
	// decays into the subnormal numbers, which are many times slower.
	nudge = 1e-12
	floor = 1e-6 // added to the root of the second moment
)

// Adam takes one step of Kingma and Ba's (2015) method on the weights w, and
// updates the moments of their gradient. The length is a multiple of [Lanes].
func Adam(w, gradient, first, second []float32, rate float32) {
	adam(w, gradient[:len(w)], first[:len(w)], second[:len(w)], rate)
}

func adamPlain(w, gradient, first, second []float32, rate float32) {
	for i, g := range gradient {
		g += nudge
		first[i] = float32(FirstDecay*first[i]) + float32((1-FirstDecay)*g)
		second[i] = float32(SecondDecay*second[i]) + float32((1-SecondDecay)*float32(g*g))
		w[i] -= float32(rate*first[i]) / (sqrt(second[i]) + floor)
	}
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }
