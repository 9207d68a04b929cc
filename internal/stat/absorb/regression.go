package absorb

import (
	"context"

	"github.com/causal/causal/internal/base/num"
)

// A Regression is weighted least squares on some columns beside the levels (Frisch, Waugh and Lovell).
type Regression struct {
	// Within holds what the levels leave of each column.
	Within [][]float64
	// Solver factors the weighted cross-products of Within. It drops the
	// columns that the levels and the earlier columns explain.
	Solver *num.Solver

	absorber *Absorber
}

// Regression prepares the regression of any target on the columns, which have no gaps.
func (a *Absorber) Regression(ctx context.Context, columns ...[]float64) (*Regression, error) {
	const explained = 1e-14 // the share of a column's spread that is mere rounding
	n := len(columns)
	r, gram := &Regression{Within: make([][]float64, n), absorber: a}, make([]float64, n*n)
	err := num.For(ctx, n, func(ctx context.Context, j int) error {
		within, err := a.Fitted(ctx, columns[j])
		for i, fitted := range within {
			within[i] = columns[j][i] - fitted
		}
		_, whole := a.moments(columns[j])
		if _, left := a.moments(within); left <= explained*whole {
			clear(within)
		}
		r.Within[j] = within
		return err
	})
	if err != nil {
		return nil, err
	}
	err = num.For(ctx, n, func(ctx context.Context, j int) error {
		weighted := a.weighted(r.Within[j])
		for k := range j + 1 {
			gram[j*n+k] = num.Dot(weighted, r.Within[k])
		}
		return ctx.Err()
	})
	r.Solver = num.NewSolver(gram, n)
	return r, err
}

// Fit returns the columns' coefficients, which are 0 for those dropped, and each row's prediction of y.
func (r *Regression) Fit(ctx context.Context, y []float64) (coefficients, fitted []float64, err error) {
	if fitted, err = r.absorber.Fitted(ctx, y); err != nil {
		return nil, nil, err
	}
	left := r.absorber.weighted(num.Map(len(y), func(i int) float64 { return y[i] - fitted[i] }))
	coefficients = r.Solver.Solve(num.Map(len(r.Within), func(j int) float64 { return num.Dot(r.Within[j], left) }))
	for j, column := range r.Within {
		for i, x := range column {
			fitted[i] += coefficients[j] * x
		}
	}
	return coefficients, fitted, nil
}

func (a *Absorber) weighted(x []float64) []float64 {
	return num.Map(len(x), func(i int) float64 {
		if w := num.Weight(a.w, i); w > 0 {
			return w * x[i]
		}
		return 0
	})
}
