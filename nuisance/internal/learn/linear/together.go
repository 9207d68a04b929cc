package linear

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/dense"
)

// A pass over a large table waits for memory, so the folds of an unpenalised regression share their passes.
// They also share the features' scales and the start, neither of which moves the solution.

// solved holds each regression's solutions, by the fold held out.
var solved learn.Views[string, *solutions]

type solutions struct {
	sync.Mutex
	byFold []solution
}

// share returns d's part of the fit of all folds together. It has no coefficients if d must be fitted alone.
func (r regression) share(ctx context.Context, d learn.Data) (*model, solution, error) {
	const mostTotals = 1 << 20 // of the folds' Hessians
	poolsLevels := func(c *table.Column) bool { return len(c.Levels()) > dense.MaxLevels }
	if d.Cross.Rows == nil || r.ridge || slices.ContainsFunc(d.X, poolsLevels) {
		return nil, solution{}, nil
	}
	d.Train = d.Cross.Rows
	m, tooWide := newModel(d, false)
	if tooWide != nil || d.Cross.Folds*m.width*m.width > mostTotals {
		return nil, solution{}, nil
	}
	entry := solved.Of(d.X[0], d.Cross.Key, func() *solutions { return new(solutions) })
	entry.Lock()
	defer entry.Unlock()
	if entry.byFold == nil {
		var err error
		if entry.byFold, err = r.fitTogether(ctx, m); err != nil {
			return nil, solution{}, err
		}
	}
	return m, entry.byFold[d.Cross.Held], nil
}

// A foldFit learns from every fold but one.
type foldFit struct {
	*fit
	held int
}

// fitTogether returns a solution for each fold held out. It gives none where the other folds lack
// a level or a column, since a fit alone treats what it has not seen as average, and says so.
func (r regression) fitTogether(ctx context.Context, m *model) ([]solution, error) {
	m.measure()
	start, err := r.start(ctx, m, m.Train)
	if err != nil {
		return nil, err
	}
	folds := m.Cross.ByFold(m.Train)
	blocks := slices.Concat(num.Map(len(folds), func(k int) [][]int32 { return blocksOf(folds[k]) })...)
	// In the table's order, a block finds in the cache what its neighbours have read.
	slices.SortFunc(blocks, func(a, b []int32) int { return cmp.Compare(a[0], b[0]) })

	whole := r.newFit(m, len(m.Train), start)
	own, err := whole.slopeByFold(ctx, blocks)
	if err != nil {
		return nil, err
	}
	whole.factor(sumWithout(own, -1))
	found := make([]solution, len(folds))
	var open []foldFit
	for held := range folds {
		f := r.newFit(m, len(m.Train)-len(folds[held]), start)
		switch ended := f.advance(sumWithout(own, held)); {
		case !slices.Equal(f.dropped, whole.dropped):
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

// foldOf returns the fold of a block whose rows are all in one.
func (m *model) foldOf(b block) int { return int(m.Cross.Fold[b.rows[0]]) }

// slopeByFold returns the part that each fold's rows have in the slope.
func (f *fit) slopeByFold(ctx context.Context, blocks [][]int32) ([][]float64, error) {
	size := f.slopeSize(f.curved)
	totals, err := f.sweep(ctx, blocks, nil, f.Cross.Folds*size, func(b block, totals []float64) {
		f.addSlope(totals[f.foldOf(b)*size:][:size], b)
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
func (m *model) slopes(ctx context.Context, blocks [][]int32, fits []foldFit) ([][]float64, error) {
	size := m.slopeSize(slices.ContainsFunc(fits, func(f foldFit) bool { return f.curved }))
	totals, err := m.sweep(ctx, blocks, nil, len(fits)*size, func(b block, totals []float64) {
		overwritten := false
		for k, f := range fits {
			if f.held == m.foldOf(b) {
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
