package linear

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/dense/fma"
)

const (
	manyRows = 1 << 15 // from here a fit saves passes over the rows
	maxSteps = 100
)

// A fit finds a model's coefficients by Newton's method, which for least squares takes one step.
type fit struct {
	*model
	regression
	rows []int32

	beta      []float64
	lambda    float64 // the penalty on the summed deviance
	solver    *num.Solver
	dropped   []int
	separated bool
}

// A slope is the deviance at some coefficients, with minus half its gradient and, if asked for, half its Hessian.
type slope struct {
	deviance       float64
	score, hessian []float64
}

func (f *fit) run(ctx context.Context) error {
	f.beta = make([]float64, f.width)
	f.lambda = f.penalty * float64(len(f.rows))
	if f.Binary {
		f.beta[0] = num.Logit(num.Clamp(f.mean, 1e-12, 1-1e-12))
		if err := f.warm(ctx); err != nil {
			return err
		}
		return f.logistic(ctx)
	}
	f.beta[0] = f.mean
	s, err := f.slope(ctx, true)
	if err != nil {
		return err
	}
	f.tune(s)
	f.factor(s)
	step, _ := f.direction(s)
	floats.Add(f.beta, step)
	if len(f.rows) >= manyRows {
		return nil
	}
	// A second step wins back the digits that forming X'X loses.
	if s, err = f.slope(ctx, false); err != nil {
		return err
	}
	step, _ = f.direction(s)
	floats.Add(f.beta, step)
	return nil
}

// warm starts a large fit from the fit to a sample of its rows.
func (f *fit) warm(ctx context.Context) error {
	if len(f.rows) < max(manyRows, 400*f.width) {
		return nil
	}
	sample := fit{model: f.model, regression: f.regression, rows: thin(f.rows, 13)}
	if err := sample.run(ctx); err != nil {
		return err
	}
	if !sample.separated {
		f.beta = sample.beta
	}
	return nil
}

// logistic steps until the deviance would move by less than 1e-10 of itself, and takes that step too.
// With many rows it keeps a Hessian for as long as each step gains far less than the one before.
func (f *fit) logistic(ctx context.Context) error {
	const tuningSteps = 4
	var step []float64
	objective, gain, fresh := math.Inf(1), math.Inf(1), true
	for k := range maxSteps {
		s, err := f.slope(ctx, fresh)
		if err != nil {
			return err
		}
		if f.objective(s) > objective*(1+1e-12) {
			floats.Scale(0.5, step)
			floats.Sub(f.beta, step)
			fresh = true
			continue
		}
		retuned := fresh && k < tuningSteps && f.tune(s)
		if fresh {
			f.factor(s)
		}
		before := gain
		step, gain = f.direction(s)
		objective = f.objective(s)
		floats.Add(f.beta, step)
		tolerance := 1e-10 * (objective + 0.1)
		if !fresh {
			tolerance /= 100
		}
		if gain < tolerance {
			// The deviance is flat along a direction in which coefficients still grow.
			f.separated = f.lambda == 0 && floats.Norm(step, math.Inf(1)) > 1e-3
			return nil
		}
		// Steps under one Hessian shrink at a steady rate, so the next one's gain is known without a pass.
		if !fresh && gain*gain/before < tolerance/10 && floats.Norm(step, math.Inf(1)) < 1e-3 {
			return nil
		}
		fresh = len(f.rows) < manyRows || gain > 1e-2*objective || gain > before/30 || retuned && gain > 1e-3*objective
	}
	f.separated = true
	return nil
}

func (f *fit) slope(ctx context.Context, curved bool) (slope, error) {
	size := 1 + f.width
	if curved {
		size += f.width * f.width
	}
	totals, err := f.sweep(ctx, f.rows, nil, size, func(b block, totals []float64) {
		b.combine(b.u, f.beta)
		if f.Binary {
			totals[0] += f.logisticResiduals(b)
		} else {
			totals[0] += f.residuals(b)
		}
		b.project(totals[1:1+f.width], b.u)
		if curved {
			b.gram(totals[1+f.width:], b.v)
		}
	})
	if err != nil {
		return slope{}, err
	}
	return slope{totals[0], totals[1 : 1+f.width], totals[1+f.width:]}, nil
}

// residuals turns the scores in b.u into weighted residuals, puts
// each row's curvature in b.v, and returns the block's deviance.
func (f *fit) residuals(b block) float64 {
	deviance := 0.0
	for j, i := range b.rows {
		w, r := f.weight(i), f.Y[i]-b.u[j]
		b.u[j], b.v[j] = w*r, w
		deviance += w * r * r
	}
	return deviance
}

// logisticResiduals is [fit.residuals] for log odds. It stays exact where a probability rounds to 1.
func (f *fit) logisticResiduals(b block) float64 {
	fma.Decay(b.v, b.u)
	// Equal weights let one logarithm serve the block: its factors are at most 2 each.
	loss, product := 0.0, 1.0
	u, v, y, weights := b.u[:len(b.rows)], b.v[:len(b.rows)], f.Y, f.W
	for j, i := range b.rows {
		w, sign, odds := num.Weight(weights, i)*f.unit, 2*y[i]-1, v[j]
		margin, likelier := sign*u[j], 1/(1+odds)
		misses := [2]float64{odds * likelier, likelier} // by the margin's sign, which no branch could predict
		u[j], v[j] = w*sign*misses[math.Float64bits(margin)>>63], w*misses[0]*likelier
		loss += w * (math.Abs(margin) - margin) / 2
		if weights == nil && odds > 1e-3 {
			product *= 1 + odds
		} else {
			loss += w * math.Log1p(odds)
		}
	}
	return 2 * (loss + math.Log(product))
}

// free returns the number of leading coefficients that are not penalised.
func (f *fit) free() int { return 1 + f.encoder.Arm }

func (f *fit) objective(s slope) float64 {
	shrunk := f.beta[f.free():]
	return s.deviance + f.lambda*num.Dot(shrunk, shrunk)
}

func (f *fit) factor(s slope) {
	for k := f.free(); k < f.width; k++ {
		s.hessian[k*f.width+k] += f.lambda
	}
	first := f.solver == nil
	f.solver = num.NewSolver(s.hessian, f.width)
	if first {
		f.dropped = f.solver.Dropped
	}
}

// direction returns the Newton step, and the fall in the objective that it promises.
func (f *fit) direction(s slope) (step []float64, gain float64) {
	for k := f.free(); k < f.width; k++ {
		s.score[k] -= f.lambda * f.beta[k]
	}
	step = f.solver.Solve(s.score)
	return step, num.Dot(step, s.score)
}

func (f *fit) notes() []learn.Note {
	var notes []learn.Note
	source := f.encoder.Source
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
