package linear

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn"
)

const (
	manyRows = 1 << 15 // from here a fit saves passes over the rows
	maxSteps = 100
)

// A fit finds a model's coefficients by Newton's method, which for least squares takes one step.
type fit struct {
	*model
	regression
	solution
	size   int     // of the rows that it learns from
	lambda float64 // the penalty on the summed deviance
	solver *num.Solver

	steps         int
	step          []float64
	reached, gain float64 // the objective before the last step, and the fall that the step promised
	curved        bool    // the next slope needs its Hessian
}

// A solution is what is kept of a fit.
type solution struct {
	beta      []float64
	dropped   []int
	separated bool
}

// newFit returns a fit to so many rows, which has yet to step from start.
func (r regression) newFit(m *model, size int, start []float64) *fit {
	return &fit{
		model: m, regression: r, solution: solution{beta: slices.Clone(start)}, size: size,
		lambda: r.penalty * float64(size), reached: math.Inf(1), gain: math.Inf(1), curved: true,
	}
}

// fit returns the finished fit to rows.
func (r regression) fit(ctx context.Context, m *model, rows []int32) (*fit, error) {
	start, err := r.start(ctx, m, rows)
	if err != nil {
		return nil, err
	}
	f, blocks := r.newFit(m, len(rows), start), blocksOf(rows)
	for {
		s, err := m.sweep(ctx, blocks, nil, m.slopeSize(f.curved), func(b block, s []float64) { f.addSlope(s, b) })
		if err != nil || f.advance(s) {
			return f, err
		}
	}
}

// start returns the coefficients of the mean or, for a large logistic regression, of the fit to a sample of its rows.
func (r regression) start(ctx context.Context, m *model, rows []int32) ([]float64, error) {
	beta := make([]float64, m.width)
	if beta[0] = m.mean; !m.Binary {
		return beta, nil
	}
	beta[0] = num.Logit(num.Clamp(m.mean, 1e-12, 1-1e-12))
	if len(rows) < max(manyRows, 400*m.width) {
		return beta, nil
	}
	sample, err := r.fit(ctx, m, thin(rows, 13))
	if err != nil || sample.separated {
		return beta, err
	}
	return sample.beta, nil
}

// advance takes a step, given the slope at the coefficients. It reports whether that was the last.
func (f *fit) advance(s slope) bool {
	f.steps++
	if !f.Binary {
		return f.leastSquares(s)
	}
	if f.logistic(s) {
		return true
	}
	f.separated = f.steps == maxSteps
	return f.separated
}

// leastSquares gives few rows a second step, which wins back the digits that forming X'X loses.
func (f *fit) leastSquares(s slope) bool {
	if f.curved {
		f.tune(s)
		f.factor(s)
	}
	f.step, _ = f.direction(s)
	floats.Add(f.beta, f.step)
	f.curved = false
	return f.steps == 2 || f.size >= manyRows
}

// logistic steps until the deviance would move by less than 1e-10 of itself, and takes that step too.
// With many rows it keeps a Hessian for as long as each step gains far less than the one before.
func (f *fit) logistic(s slope) bool {
	const tuningSteps = 4
	if f.objective(s) > f.reached*(1+1e-12) {
		floats.Scale(0.5, f.step)
		floats.Sub(f.beta, f.step)
		f.curved = true
		return false
	}
	retuned := f.curved && f.steps <= tuningSteps && f.tune(s)
	if f.curved {
		f.factor(s)
	}
	before := f.gain
	f.step, f.gain = f.direction(s)
	f.reached = f.objective(s)
	floats.Add(f.beta, f.step)
	tolerance, stride := 1e-10*(f.reached+0.1), floats.Norm(f.step, math.Inf(1))
	if !f.curved {
		tolerance /= 100
	}
	if f.gain < tolerance {
		// The deviance is flat along a direction in which coefficients still grow.
		f.separated = f.lambda == 0 && stride > 1e-3
		return true
	}
	// Steps under one Hessian shrink at a steady rate, so the next one's gain is known without a pass.
	if !f.curved && f.gain*f.gain/before < tolerance/10 && stride < 1e-3 {
		return true
	}
	f.curved = f.size < manyRows || f.gain > 1e-2*f.reached || f.gain > before/30 || retuned && f.gain > 1e-3*f.reached
	return false
}

// free returns the number of leading coefficients that are not penalised.
func (f *fit) free() int { return 1 + f.encoder.Arm }

func (f *fit) objective(s slope) float64 {
	shrunk := f.beta[f.free():]
	return s[0] + f.lambda*num.Dot(shrunk, shrunk)
}

func (f *fit) factor(s slope) {
	for k := f.free(); k < f.width; k++ {
		f.hessian(s)[k*f.width+k] += f.lambda
	}
	first := f.solver == nil
	f.solver = num.NewSolver(f.hessian(s), f.width)
	if first {
		f.dropped = f.solver.Dropped
	}
}

// direction returns the Newton step, and the fall in the objective that it promises.
func (f *fit) direction(s slope) (step []float64, gain float64) {
	score := f.score(s)
	for k := f.free(); k < f.width; k++ {
		score[k] -= f.lambda * f.beta[k]
	}
	step = f.solver.Solve(score)
	return step, num.Dot(step, score)
}

// notes is given the column behind each feature.
func (f solution) notes(source []int) []learn.Note {
	var notes []learn.Note
	for _, k := range f.dropped {
		if k == 0 {
			continue
		}
		note := learn.Note{Column: source[k-1], Text: "is collinear with other columns and was left out"}
		if k > 1 && source[k-2] == note.Column || k < len(source) && source[k] == note.Column {
			note.Text = "has levels or gaps that are collinear with other columns, and those were left out"
		}
		notes = append(notes, note)
	}
	if f.separated {
		const text = "the covariates predict some rows perfectly, so their fitted probabilities are 0 or 1"
		notes = append(notes, learn.Note{Column: -1, Text: text})
	}
	return slices.Compact(notes)
}
