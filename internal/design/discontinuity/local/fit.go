package local

import (
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

// A fit is one side's weighted least squares on the powers of x/h, ready for any target.
type fit struct {
	Side    // its window
	h       float64
	terms   int
	weights []float64
	solver  *num.Solver
}

func (s Sample) fit(side Side, degree int, h float64) (fit, error) {
	f := fit{Side: s.Kernel.Window(side, h), h: h, terms: degree + 1}
	f.weights = make([]float64, f.Len())
	moments := make([]float64, 2*degree+1)
	for k, x := range f.X {
		f.weights[k] = s.Kernel.weight(math.Abs(x)/h) * num.Weight(s.W, f.Rows[k])
		addPowers(moments, f.weights[k], x/h)
	}
	gram := num.Map(f.terms*f.terms, func(k int) float64 { return moments[k/f.terms+k%f.terms] })
	f.solver = num.NewSolver(gram, f.terms)
	if len(f.solver.Dropped) > 0 || f.Len() <= f.terms {
		return f, ErrTooFew
	}
	return f, nil
}

// addPowers adds c·uʲ to each sums[j].
func addPowers(sums []float64, c, u float64) {
	for j := range sums {
		sums[j] += c
		c *= u
	}
}

func polynomial(coefficients []float64, u float64) (value float64) {
	for _, c := range slices.Backward(coefficients) {
		value = value*u + c
	}
	return value
}

// multipliers returns the ℓ for which Σℓ·y is the coefficient of that power of x.
func (f fit) multipliers(power int) []float64 {
	unit := make([]float64, f.terms)
	unit[power] = math.Pow(f.h, -float64(power))
	row := f.solver.Solve(unit)
	return num.Map(f.Len(), func(k int) float64 { return f.weights[k] * polynomial(row, f.X[k]/f.h) })
}

// curve returns the polynomial in x that is fitted to y, which starts with the window's rows.
func (f fit) curve(y []float64) func(x float64) float64 {
	moments := make([]float64, f.terms)
	for k, x := range f.X {
		addPowers(moments, f.weights[k]*y[k], x/f.h)
	}
	coefficients := f.solver.Solve(moments)
	return func(x float64) float64 { return polynomial(coefficients, x/f.h) }
}

// residuals returns y less its fit, in a window that holds the fit's own.
func (f fit) residuals(window Side, y []float64) []float64 {
	fitted := f.curve(y)
	return num.Map(window.Len(), func(k int) float64 { return y[k] - fitted(window.X[k]) })
}

// moment returns Σℓ·x^power.
func (f fit) moment(multipliers []float64, power int) (sum float64) {
	for k, term := range multipliers {
		for range power {
			term *= f.X[k]
		}
		sum += term
	}
	return sum
}

// adjusted returns the outcome and the treatment, less what the covariates explain of them
// beside each fit's own polynomial. The covariates are measured from their means, so levels keep their meaning.
func (s Sample) adjusted(fits ...fit) (y, a variable) {
	y, a = variable{y: 1}, variable{a: 1}
	n := len(s.Covariates)
	if n == 0 {
		return y, a
	}
	var weights []float64
	var rows []int32
	for _, f := range fits {
		weights, rows = append(weights, f.weights...), append(rows, f.Rows...)
	}
	means := num.Map(n, func(j int) float64 { return num.Mean(num.Take(s.Covariates[j], rows), weights) })
	left := num.Map(n, func(j int) []float64 { return unexplained(s.Covariates[j], fits) })
	gram := make([]float64, n*n)
	for j := range n {
		for k := range j + 1 {
			gram[j*n+k] = num.Dot(left[j], left[k])
		}
	}
	solver := num.NewSolver(gram, n)
	adjust := func(v *variable, target []float64) {
		rest := unexplained(target, fits)
		v.covariates = solver.Solve(num.Map(n, func(j int) float64 { return -num.Dot(left[j], rest) }))
		v.constant = -num.Dot(v.covariates, means)
	}
	adjust(&y, s.Y)
	if s.A != nil {
		adjust(&a, s.A)
	}
	return y, a
}

// unexplained returns a column's residuals from the fits, times the roots of their weights.
// Where the polynomials explain it but for rounding, they are zero.
func unexplained(column []float64, fits []fit) (rest []float64) {
	const rounding = 1e-20
	whole := 0.0
	for _, f := range fits {
		values := num.Take(column, f.Rows)
		for k, e := range f.residuals(f.Side, values) {
			rest = append(rest, e*math.Sqrt(f.weights[k]))
			whole += f.weights[k] * values[k] * values[k]
		}
	}
	if num.Dot(rest, rest) <= rounding*whole {
		clear(rest)
	}
	return rest
}
