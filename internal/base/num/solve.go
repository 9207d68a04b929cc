package num

import "math"

// A Solver solves systems in a symmetric, positive semi-definite matrix. It
// passes over each column that the columns before it already explain, so a
// collinear column gets a zero coefficient and a name in Dropped, not an error.
type Solver struct {
	Dropped []int // the columns passed over, in order

	n     int
	lower []float64 // the Cholesky factor by rows; a dropped column is zero
}

// NewSolver factors the n by n matrix a, stored by rows. It reads only the lower triangle.
func NewSolver(a []float64, n int) *Solver {
	const unexplained = 1e-10 // the share of a column's square that must be its own
	s := &Solver{n: n, lower: make([]float64, n*n)}
	for i := range n {
		row := s.lower[i*n : i*n+i+1]
		for j := range i {
			if pivot := s.lower[j*n+j]; pivot != 0 {
				row[j] = (a[i*n+j] - Dot(row[:j], s.lower[j*n:])) / pivot
			}
		}
		if rest := a[i*n+i] - Dot(row[:i], row); rest > unexplained*a[i*n+i] && rest > 0 {
			row[i] = math.Sqrt(rest)
		} else {
			s.Dropped = append(s.Dropped, i)
		}
	}
	return s
}

// Rank returns the number of columns kept.
func (s *Solver) Rank() int { return s.n - len(s.Dropped) }

// Solve returns x with a·x = b over the columns kept, and zero in the others.
func (s *Solver) Solve(b []float64) []float64 {
	n := s.n
	x := make([]float64, n)
	for i := range n {
		if pivot := s.lower[i*n+i]; pivot != 0 {
			x[i] = (b[i] - Dot(x[:i], s.lower[i*n:])) / pivot
		}
	}
	for i := n - 1; i >= 0; i-- {
		if pivot := s.lower[i*n+i]; pivot != 0 {
			x[i] /= pivot
			for j, l := range s.lower[i*n : i*n+i] {
				x[j] -= l * x[i]
			}
		}
	}
	return x
}

// Dot sums x[i]·y[i] in index order. y may be longer than x.
func Dot(x, y []float64) float64 {
	y = y[:len(x)]
	total := 0.0
	for i, v := range x {
		total += v * y[i]
	}
	return total
}

// Correlate writes L·z to out, where L·Lᵀ is the factored matrix: independent
// standard normal z gives a draw with that covariance.
func (s *Solver) Correlate(out, z []float64) {
	for i := range s.n {
		out[i] = Dot(s.lower[i*s.n:i*s.n+i+1], z)
	}
}

// LogDet returns the logarithm of the determinant, over the columns kept.
func (s *Solver) LogDet() (sum float64) {
	for i := range s.n {
		if pivot := s.lower[i*s.n+i]; pivot != 0 {
			sum += 2 * math.Log(pivot)
		}
	}
	return sum
}
