package decide

import (
	"math"
	"slices"
)

// Solve returns x with a·x = b, for a square a stored by rows, or false if a
// is singular. Unlike [num.Solver], it does not need a to be symmetric.
func Solve(a, b []float64) ([]float64, bool) {
	n, x := len(b), slices.Clone(b)
	rows := slices.Collect(slices.Chunk(slices.Clone(a), n))
	size := max(slices.Max(a), -slices.Min(a))
	for k := range n {
		pivot := k
		for i := k + 1; i < n; i++ {
			if math.Abs(rows[i][k]) > math.Abs(rows[pivot][k]) {
				pivot = i
			}
		}
		rows[k], rows[pivot], x[k], x[pivot] = rows[pivot], rows[k], x[pivot], x[k]
		if !(math.Abs(rows[k][k]) > 1e-12*size) {
			return nil, false
		}
		for i := k + 1; i < n; i++ {
			if factor := rows[i][k] / rows[k][k]; factor != 0 {
				for j := k; j < n; j++ {
					rows[i][j] -= factor * rows[k][j]
				}
				x[i] -= factor * x[k]
			}
		}
	}
	for k := n - 1; k >= 0; k-- {
		for j := k + 1; j < n; j++ {
			x[k] -= rows[k][j] * x[j]
		}
		x[k] /= rows[k][k]
	}
	return x, true
}
