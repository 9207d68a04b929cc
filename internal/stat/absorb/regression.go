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

// Within returns what the levels leave of each column, which is all zeros if that is only rounding.
func (a *Absorber) Within(ctx context.Context, columns ...[]float64) ([][]float64, error) {
	const explained = 1e-14 // the share of a column's spread that is mere rounding
	left := make([][]float64, len(columns))
	return left, num.For(ctx, len(columns), func(ctx context.Context, j int) error {
		mean, spread := a.moments(columns[j])
		within, err := a.fitted(ctx, columns[j], mean, spread)
		for i, fitted := range within {
			within[i] = columns[j][i] - fitted
		}
		if a.Inner(within, within) <= explained*spread {
			clear(within)
		}
		left[j] = within
		return err
	})
}

// Regression prepares the regression of any target on the columns, which have no gaps.
func (a *Absorber) Regression(ctx context.Context, columns ...[]float64) (*Regression, error) {
	within, err := a.Within(ctx, columns...)
	if err != nil {
		return nil, err
	}
	return a.On(ctx, within)
}

// On is [Absorber.Regression] for columns that come from [Absorber.Within].
func (a *Absorber) On(ctx context.Context, within [][]float64) (*Regression, error) {
	n := len(within)
	gram := make([]float64, n*n)
	err := num.For(ctx, n, func(ctx context.Context, j int) error {
		for k := range j + 1 {
			gram[j*n+k] = a.Inner(within[j], within[k])
		}
		return ctx.Err()
	})
	return &Regression{Within: within, Solver: num.NewSolver(gram, n), absorber: a}, err
}

// Fit returns the columns' coefficients, which are 0 for those dropped, and each row's prediction of y.
func (r *Regression) Fit(ctx context.Context, y []float64) (coefficients, fitted []float64, err error) {
	if fitted, err = r.absorber.Fitted(ctx, y); err != nil {
		return nil, nil, err
	}
	coefficients = r.coefficients(num.Map(len(y), func(i int) float64 { return y[i] - fitted[i] }))
	r.add(fitted, 1, coefficients)
	return coefficients, fitted, nil
}

// Remove turns what the levels leave of a target into its residuals, and returns the columns' coefficients.
func (r *Regression) Remove(within []float64) []float64 {
	coefficients := r.coefficients(within)
	r.add(within, -1, coefficients)
	return coefficients
}

// Lever returns each row's entry j of (X′WX)⁻¹x. The j-th coefficient is its weighted sum with the target.
func (r *Regression) Lever(j int) []float64 {
	pick, n := make([]float64, len(r.Within)), len(r.Within[j])
	pick[j] = 1
	lever := num.Large(n)[:n]
	r.add(lever, 1, r.Solver.Solve(pick))
	return lever
}

func (r *Regression) coefficients(within []float64) []float64 {
	return r.Solver.Solve(num.Map(len(r.Within), func(j int) float64 { return r.absorber.Inner(r.Within[j], within) }))
}

func (r *Regression) add(sum []float64, sign float64, coefficients []float64) {
	for j, column := range r.Within {
		c := sign * coefficients[j]
		for i, x := range column {
			sum[i] += c * x
		}
	}
}

// Inner returns the weighted sum of x·y.
func (a *Absorber) Inner(x, y []float64) (total float64) {
	if a.w == nil {
		return num.Dot(x, y)
	}
	for i, v := range x {
		if w := a.w[i]; w > 0 {
			total += w * v * y[i]
		}
	}
	return total
}
