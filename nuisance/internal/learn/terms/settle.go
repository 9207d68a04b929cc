package terms

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/vec"
)

// An expansion is the quadratic model of the deviance in a model's coefficients.
type expansion struct {
	deviance float64
	gradient []float64 // minus half the deviance's
	hessian  []float64 // half the deviance's, of which the lower triangle is filled
}

// settle moves the coefficients of m, which are near those of least deviance on the rows, to those by Newton's method.
// It holds none of the rows, and fences the sample to their range.
func (s *Sample) settle(ctx context.Context, rows []int32, m Model) error {
	const mostPasses, ridge = 12, 0.5
	const slight = 0.02 // a gain, as a share of the rows' curvature, below which one step lands close enough
	n := len(m.Terms)
	low, high := make([]float32, s.Encoder.Width()), make([]float32, s.Encoder.Width())
	defer s.fenceAt(low, high)
	var step []float64
	best := math.Inf(1)
	for range mostPasses {
		e, err := s.expand(ctx, rows, m, low, high)
		if err != nil {
			return err
		}
		if step != nil && !(e.deviance <= best) {
			floats.Scale(0.5, step)
			floats.Sub(m.Beta, step)
			continue
		}
		curvature := e.hessian[0]
		for j := range n {
			e.hessian[j*n+j] += ridge + Precision/100*e.hessian[j*n+j]
		}
		best, step = e.deviance, num.NewSolver(e.hessian, n).Solve(e.gradient)
		floats.Add(m.Beta, step)
		if s.Link == Identity || num.Dot(step, e.gradient) < slight*curvature {
			return nil
		}
	}
	floats.Sub(m.Beta, step) // It was never seen to help.
	return nil
}

// expand takes one pass over the rows. It widens low and high to hold their features.
func (s *Sample) expand(ctx context.Context, rows []int32, m Model, low, high []float32) (expansion, error) {
	n := len(m.Terms)
	e := expansion{gradient: make([]float64, n), hessian: make([]float64, n*n)}
	cells, total, root := make([]float32, (n+4)*blockRows), make([]float32, blockRows), make([]float32, blockRows)
	for part := range slices.Chunk(rows, blockRows) {
		if err := ctx.Err(); err != nil {
			return e, err
		}
		x := s.encode(nil, part, nil)
		widen(low, high, x)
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
		e.add(t)
	}
	return e, nil
}

// add counts the products of a block's weighted terms, with each other and with the residual that follows them.
func (e expansion) add(t vec.Matrix) {
	n := len(e.gradient)
	for i := 0; i <= n; i += 4 {
		four := t.Part(i, 0, 4, t.Cols)
		for j := 0; j < min(i+4, n); j += 2 {
			for k, product := range vec.Dots(four, t.Part(j, 0, 2, t.Cols)) {
				switch row, column := i+k/2, j+k%2; {
				case row < n && column <= row:
					e.hessian[row*n+column] += float64(product)
				case row == n && column < n:
					e.gradient[column] += float64(product)
				}
			}
		}
	}
}
