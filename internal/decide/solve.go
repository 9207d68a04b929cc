package decide

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// Solve returns x with a·x = b, for a square a stored by rows, or false if a
// is singular. Unlike [num.Solver], it does not need a to be symmetric.
//
// It judges a by its pivots. An estimate of the condition number would take
// gonum's sums, which vary with a slice's alignment.
func Solve(a, b []float64) ([]float64, bool) {
	n := len(b)
	lu, pivots := blas64.General{Rows: n, Cols: n, Stride: n, Data: slices.Clone(a)}, make([]int, n)
	lapack64.Getrf(lu, pivots)
	negligible := 1e-12 * max(slices.Max(a), -slices.Min(a))
	for k := range n {
		if !(math.Abs(lu.Data[k*n+k]) > negligible) {
			return nil, false
		}
	}
	x := blas64.General{Rows: n, Cols: 1, Stride: 1, Data: slices.Clone(b)}
	lapack64.Getrs(blas.NoTrans, lu, x, pivots)
	return x.Data, true
}
