// Package vec holds the single-precision arithmetic of the lasso, the rules
// model and the neural network. Each operation is a plain Go loop, with vector
// twins, in AVX2 and in NEON, that do the same operations in the same order and
// so give the same bits.
package vec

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

// Dots returns the inner products of the first four rows of a with the first two
// of b: entry 2i+j is that of rows i and j. Both are stored by rows, with the
// same multiple of [Lanes] columns.
func Dots(a, b Matrix) [8]float32 { return dots(a, b) }

// Gate sets each out to in times base + slope·d where d = side·(x - cut) is positive,
// and to zero elsewhere: a step or a hinge. No d is infinite, and the length is a multiple of [Lanes].
func Gate(out, in, x []float32, cut, side, base, slope float32) {
	gate(out, in[:len(out)], x[:len(out)], cut, side, base, slope)
}

// Squareplus replaces each z by (z + √(z²+1))/2, a smooth ramp that needs no
// exponential (Barron, 2021), and puts the ramp's derivative in slope. The
// length is a multiple of [Lanes].
func Squareplus(z, slope []float32) { squareplus(z, slope[:len(z)]) }

// Times sets out to x times y, cell by cell. The length is a multiple of [Lanes].
func Times(out, x, y []float32) { times(out, x[:len(out)], y[:len(out)]) }

// Blend sets x to keep·x + add·y. The length is a multiple of [Lanes].
func Blend(x, y []float32, keep, add float32) { blend(x, y[:len(x)], keep, add) }

// The constants of [Adam]. The assembly repeats them.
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
