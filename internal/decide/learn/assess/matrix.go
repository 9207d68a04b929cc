package assess

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
)

// cross returns aᵀb, by rows. It sums in single precision only within blocks.
func cross(a, b vec.Matrix) []float64 {
	const block = 128
	total, part := make([]float64, a.Cols*b.Cols), vec.New(a.Cols, b.Cols)
	for first := 0; first < a.Rows; first += block {
		rows := min(block, a.Rows-first)
		vec.Mul(part, a.Part(first, 0, rows, a.Cols).T(), b.Part(first, 0, rows, b.Cols))
		for k, v := range part.Data {
			total[k] += float64(v)
		}
	}
	return total
}

// product returns a·b, a block of rows at a time so that they stay in the cache.
func product(a, b vec.Matrix) vec.Matrix {
	const block = 64
	c := vec.New(a.Rows, b.Cols)
	for first := 0; first < a.Rows; first += block {
		rows := min(block, a.Rows-first)
		vec.Mul(c.Part(first, 0, rows, c.Cols), a.Part(first, 0, rows, a.Cols), b)
	}
	return c
}

// narrow returns a matrix with so many rows in single precision.
func narrow(values []float64, rows int) vec.Matrix {
	return vec.View(num.Map(len(values), func(k int) float32 { return float32(values[k]) }), rows, len(values)/rows)
}

// times returns the square matrix m times x.
func times(m, x []float64) []float64 {
	return num.Map(len(x), func(j int) float64 { return num.Dot(x, m[j*len(x):]) })
}

func transposed(m []float64, n int) []float64 {
	return num.Map(len(m), func(k int) float64 { return m[k%n*n+k/n] })
}

// orthonormal runs Gram and Schmidt's method on features whose inner products are gram, taking next the one with
// the most left of it, until that is below least. It returns each new feature's weights, and the length it had.
func orthonormal(gram []float64, n, most int, least float64) (weights [][]float64, lengths []float64) {
	left := num.Map(n, func(j int) float64 { return gram[j*n+j] })
	loadings := make([][]float64, n) // of each old feature on the new ones
	for len(weights) < min(n, most) {
		pivot := slices.Index(left, slices.Max(left))
		if pivot < 0 || !(left[pivot] > least) {
			break
		}
		length, own, w := math.Sqrt(left[pivot]), slices.Clone(loadings[pivot]), make([]float64, n)
		w[pivot] = 1 / length
		for k, loading := range own {
			for j, v := range weights[k] {
				w[j] -= loading / length * v
			}
		}
		for j := range n {
			if left[j] > 0 {
				loading := (gram[pivot*n+j] - num.Dot(own, loadings[j])) / length
				loadings[j], left[j] = append(loadings[j], loading), left[j]-loading*loading
			}
		}
		left[pivot] = 0
		weights, lengths = append(weights, w), append(lengths, length)
	}
	return weights, lengths
}
