package terms

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
)

// An expansion is the quadratic model of some rows' deviance in a model's coefficients.
type expansion struct {
	deviance float64
	// tiles holds the products of the weighted terms, with each other and with the residual that follows them.
	// They are in the order of [tiles], with the eight entries of [vec.Dots] for each.
	tiles     []float64
	low, high []float32 // the range of each feature
}

// tiles calls visit for each four rows by two columns that cover the lower triangle of n terms, and the residual's row.
func tiles(n int, visit func(tile, row, column int)) (count int) {
	for i := 0; i <= n; i += 4 {
		for j := 0; j < min(i+4, n); j += 2 {
			visit(count, i, j)
			count++
		}
	}
	return count
}

func (s *Sample) newExpansion(m Model) expansion {
	count, width := tiles(len(m.Terms), func(int, int, int) {}), s.Encoder.Width()
	return expansion{tiles: make([]float64, 8*count), low: make([]float32, width), high: make([]float32, width)}
}

// merge adds the expansion of other rows about the same model.
func (e *expansion) merge(other expansion) {
	e.deviance += other.deviance
	floats.Add(e.tiles, other.tiles)
	for f := range e.low {
		e.low[f], e.high[f] = min(e.low[f], other.low[f]), max(e.high[f], other.high[f])
	}
}

// derivatives returns minus half the gradient of the deviance in n terms, and the lower triangle of half its Hessian.
func (e *expansion) derivatives(n int) (gradient, hessian []float64) {
	gradient, hessian = make([]float64, n), make([]float64, n*n)
	tiles(n, func(tile, i, j int) {
		for k, product := range e.tiles[8*tile:][:8] {
			switch row, column := i+k/2, j+k%2; {
			case row < n && column <= row:
				hessian[row*n+column] = product
			case row == n && column < n:
				gradient[column] = product
			}
		}
	})
	return gradient, hessian
}

// settle moves the coefficients of m, which are near those of least deviance on the rows, to those by Newton's method.
// It starts from the rows' expansion about m, holds none of them, and fences the sample to their range.
func (s *Sample) settle(ctx context.Context, rows []int32, m Model, e expansion) (err error) {
	const mostPasses, ridge = 12, 0.5
	// One step lands close enough if its gain is this share of the rows' curvature.
	// Its error grows with the deviance's third derivative, which vanishes at even odds.
	slight := 0.02
	if s.Link == Logit {
		slight /= max(0.3, math.Abs(1-2*s.mean))
	}
	defer s.fenceAt(e.low, e.high)
	n, best := len(m.Terms), math.Inf(1)
	var step []float64
	for pass := range mostPasses {
		if pass > 0 {
			if e, err = s.expand(ctx, rows, m); err != nil {
				return err
			}
		}
		if pass > 0 && !(e.deviance <= best) {
			floats.Scale(0.5, step)
			floats.Sub(m.Beta, step)
			continue
		}
		gradient, hessian := e.derivatives(n)
		curvature := hessian[0]
		for j := range n {
			hessian[j*n+j] += ridge + Precision/100*hessian[j*n+j]
		}
		best, step = e.deviance, num.NewSolver(hessian, n).Solve(gradient)
		floats.Add(m.Beta, step)
		if s.Link == Identity || num.Dot(step, gradient) < slight*curvature {
			return nil
		}
	}
	floats.Sub(m.Beta, step) // It was never seen to help.
	return nil
}

// expand takes one pass over the rows.
func (s *Sample) expand(ctx context.Context, rows []int32, m Model) (expansion, error) {
	n, e := len(m.Terms), s.newExpansion(m)
	cells, total, root := make([]float32, (n+4)*blockRows), make([]float32, blockRows), make([]float32, blockRows)
	for part := range slices.Chunk(rows, blockRows) {
		if err := ctx.Err(); err != nil {
			return e, err
		}
		x := s.encode(nil, part, nil)
		widen(e.low, e.high, x)
		t := vec.View(cells, n+4, x.Cols) // the terms, the residual, and rows that pad a call of Dots
		b, score := block{rows: part, root: root[:x.Cols], response: t.Row(n)}, total[:x.Cols]
		clear(score)
		for k := range m.Terms {
			m.Terms[k].fill(t.Row(k), ones, x)
			vec.Blend(score, t.Row(k), 1, float32(m.Beta[k]))
		}
		for j := range part {
			e.deviance += s.centre(b, j, float64(score[j]))
			b.response[j] -= b.root[j] * score[j]
		}
		clear(b.root[len(part):])
		clear(b.response[len(part):])
		for k := range n {
			vec.Times(t.Row(k), t.Row(k), b.root)
		}
		tiles(n, func(tile, i, j int) {
			sums := (*[8]float64)(e.tiles[8*tile:])
			products := vec.Dots(t.Part(i, 0, 4, t.Cols), t.Part(j, 0, 2, t.Cols))
			for k := range sums {
				sums[k] += float64(products[k])
			}
		})
	}
	return e, nil
}
