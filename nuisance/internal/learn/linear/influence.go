package linear

import (
	"context"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn"
)

// An Influence says how each training row moves an estimate through the
// coefficients of an unpenalised fit: the term that a sandwich variance adds.
// It is safe for concurrent use.
type Influence struct {
	model  *model
	fitted []float64
	solver *num.Solver
}

// NewInfluence prepares the influence of the fit to d, whose predictions by table row are fitted.
// With no columns it is that of [Mean].
func NewInfluence(ctx context.Context, d learn.Data, fitted []float64) (*Influence, error) {
	m, err := newModel(d, false)
	if err != nil {
		return nil, err
	}
	in := &Influence{model: m, fitted: fitted}
	hessian, err := m.sweep(ctx, blocksOf(d.Train), nil, m.width*m.width, func(b block, totals []float64) {
		for j, i := range b.rows {
			b.v[j] = m.weight(i) * in.slope(i)
		}
		b.gram(totals, b.v)
	})
	if err != nil {
		return nil, err
	}
	in.solver = num.NewSolver(hessian, m.width)
	return in, nil
}

// slope returns the derivative of row i's prediction with respect to its score.
func (in *Influence) slope(i int32) float64 {
	if in.model.Binary {
		return in.fitted[i] * (1 - in.fitted[i])
	}
	return 1
}

// Of takes the derivative of an estimate with respect to each row's prediction,
// zero where unused. It returns, for each training row j and zero elsewhere,
//
//	w_j (y_j - fitted_j) x_j' H⁻¹ Σ_i gradient_i v_i x_i
//
// where v is fitted(1-fitted) for a binary target and otherwise 1, and H is Σ w v x x' over the training rows.
func (in *Influence) Of(gradient []float64) []float64 {
	// A pool of its own keeps the sweeps on the caller's thread, and with no deadline they cannot fail.
	ctx, m := num.WithThreads(context.Background(), 1), in.model
	used := make([]int32, 0, len(gradient))
	for i, g := range gradient {
		if g != 0 {
			used = append(used, int32(i))
		}
	}
	pull, _ := m.sweep(ctx, blocksOf(used), nil, m.width, func(b block, totals []float64) {
		for j, i := range b.rows {
			b.u[j] = gradient[i] * in.slope(i)
		}
		b.project(totals, b.u)
	})
	direction := in.solver.Solve(pull)
	out := make([]float64, len(gradient))
	_, _ = m.sweep(ctx, blocksOf(m.Train), nil, 0, func(b block, _ []float64) {
		b.combine(b.u, direction)
		for j, i := range b.rows {
			out[i] = m.weight(i) * (m.Y[i] - in.fitted[i]) * b.u[j]
		}
	})
	return out
}
