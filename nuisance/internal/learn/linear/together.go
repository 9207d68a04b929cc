package linear

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/dense"
)

// SharesPasses reports whether the folds of a regression on x may be fitted together.
// They may not if their Hessians would be large, or if each must choose for itself which levels to pool.
func SharesPasses(x []*table.Column, folds int) bool {
	const mostTotals = 1 << 20
	width := 1
	for _, c := range x {
		if len(c.Levels()) > dense.MaxLevels {
			return false
		}
		width += max(1, len(c.Levels())) + min(1, c.Missing())
	}
	return len(x) > 0 && folds*width*width <= mostTotals
}

// predictFolds answers for every fold. A pass over a large table waits for memory, so the folds share their passes.
// They also share the features' scales and the start, neither of which moves an unpenalised solution.
func (r regression) predictFolds(ctx context.Context, d learn.Data, q learn.Query) (out learn.Output, err error) {
	m, err := newModel(d, false)
	if err != nil {
		return out, err
	}
	shared, err := r.fitTogether(ctx, m)
	if err != nil {
		return out, err
	}
	asked := d.Cross.ByFold(q.Rows)
	if out.ByFold, err = m.answer(ctx, q, asked, shared); err != nil {
		return out, err
	}
	err = num.For(ctx, len(shared), func(ctx context.Context, fold int) (err error) {
		if shared[fold].beta == nil {
			alone, own := d, q
			alone.Train, alone.Cross, own.Rows = d.Cross.Without(d.Train, fold), learn.Cross{}, asked[fold]
			out.ByFold[fold], err = r.Predict(ctx, alone, own, 0)
		}
		return err
	})
	return out, err
}

// A foldFit learns from every fold but one.
type foldFit struct {
	*fit
	held int
}

// fitTogether returns a solution for each fold held out. It gives none where the other folds
// lack a level, or any variation in a column or the target, since a fit alone has its own answer to those.
func (r regression) fitTogether(ctx context.Context, m *model) ([]solution, error) {
	start, err := r.start(ctx, m, m.Train)
	if err != nil {
		return nil, err
	}
	folds := m.Cross.ByFold(m.Train)
	whole, blocks := r.newFit(m, len(m.Train), start), blocksOf(folds...)
	own, err := whole.slopeByFold(ctx, blocks)
	if err != nil {
		return nil, err
	}
	whole.factor(sumWithout(own, -1))
	found := make([]solution, len(folds))
	var open []foldFit
	for held := range folds {
		f := r.newFit(m, len(m.Train)-len(folds[held]), start)
		others := slices.Delete(slices.Clone(folds), held, held+1)
		switch ended := f.advance(sumWithout(own, held)); {
		case !slices.Equal(f.dropped, whole.dropped) || isConstant(m.Y, others...):
		case ended:
			found[held] = f.solution
		default:
			open = append(open, foldFit{f, held})
		}
	}
	for len(open) > 0 {
		slopes, err := m.slopes(ctx, blocks, open)
		if err != nil {
			return nil, err
		}
		for k, f := range slices.Backward(open) {
			if f.advance(slopes[k]) {
				found[f.held], open = f.solution, slices.Delete(open, k, k+1)
			}
		}
	}
	return found, nil
}

// slopeByFold returns the part that each fold's rows have in the slope.
func (f *fit) slopeByFold(ctx context.Context, blocks []span) ([][]float64, error) {
	size := f.slopeSize(f.curved)
	totals, err := f.sweep(ctx, blocks, nil, f.Cross.Folds*size, func(b block, totals []float64) {
		f.addSlope(totals[b.list*size:][:size], b)
	})
	return slices.Collect(slices.Chunk(totals, size)), err
}

func sumWithout(parts [][]float64, held int) slope {
	sum := make(slope, len(parts[0]))
	for fold, part := range parts {
		if fold != held {
			floats.Add(sum, part)
		}
	}
	return sum
}

// slopes returns each fit's slope, from one pass.
func (m *model) slopes(ctx context.Context, blocks []span, fits []foldFit) ([][]float64, error) {
	size := m.slopeSize(slices.ContainsFunc(fits, func(f foldFit) bool { return f.curved }))
	totals, err := m.sweep(ctx, blocks, nil, len(fits)*size, func(b block, totals []float64) {
		overwritten := false
		for k, f := range fits {
			if f.held == b.list {
				continue
			}
			if overwritten {
				m.fill(b, nil)
			}
			f.addSlope(totals[k*size:][:size], b)
			overwritten = f.curved
		}
	})
	return slices.Collect(slices.Chunk(totals, size)), err
}
