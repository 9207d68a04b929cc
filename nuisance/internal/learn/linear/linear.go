// Package linear holds the learners with a coefficient for each feature: the
// mean, least squares or logistic regression, and ridge.
package linear

import (
	"context"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/dense"
	"github.com/causal/causal/pipeline/spec"
)

// Mean predicts the weighted mean of the target for every row.
type Mean struct{}

// Predict implements [learn.Learner].
func (Mean) Predict(_ context.Context, d learn.Data, q learn.Query, _ num.Seed) (learn.Output, error) {
	mean, _ := meanOf(d)
	return q.Flat(mean), nil
}

// Bytes implements [learn.Learner].
func (Mean) Bytes(rows, _ int) int64 { return 16 * int64(rows) }

// meanOf returns the mean of the target, exact if it is constant, and the mean weight.
func meanOf(d learn.Data) (mean, weight float64) {
	origin, sum, mass := d.Y[d.Train[0]], 0.0, 0.0
	for _, i := range d.Train {
		w := num.Weight(d.W, i)
		sum += w * (d.Y[i] - origin)
		mass += w
	}
	return origin + sum/mass, mass / float64(len(d.Train))
}

// NewMean returns [Mean], which has no options.
func NewMean(s spec.Learner) (learn.Learner, error) { return Mean{}, learn.Takes(s) }

// New returns least squares, or logistic regression for a binary target.
func New(s spec.Learner) (learn.Learner, error) { return regression{}, learn.Takes(s) }

// NewRidge returns the learner that minimises the mean deviance plus the penalty times the sum of the squared
// coefficients of the standardised features. Without a penalty it takes the one of greatest marginal likelihood.
func NewRidge(s spec.Learner) (learn.Learner, error) {
	return regression{ridge: true, penalty: s.Penalty}, learn.Takes(s, "penalty")
}

type regression struct {
	ridge   bool
	penalty float64
}

// Bytes allows for a block of features, a few Gram matrices and the predictions.
func (regression) Bytes(rows, cols int) int64 {
	width := int64(2*cols + dense.MaxLevels)
	return 16*int64(rows) + 8*width*(blockRows+6*width)
}

// solve takes d's solution from the fit of all folds together, if that has it, and otherwise fits d alone.
func (r regression) solve(ctx context.Context, d learn.Data) (*model, solution, error) {
	if m, s, err := r.share(ctx, d); err != nil || s.beta != nil {
		return m, s, err
	}
	m, err := newModel(d, r.ridge)
	if err != nil {
		return nil, solution{}, err
	}
	m.measure()
	f, err := r.fit(ctx, m, d.Train)
	if err != nil {
		return nil, solution{}, err
	}
	return m, f.solution, nil
}

func (r regression) Predict(ctx context.Context, d learn.Data, q learn.Query, seed num.Seed) (learn.Output, error) {
	constant := !slices.ContainsFunc(d.Train, func(i int32) bool { return d.Y[i] != d.Y[d.Train[0]] })
	if constant || len(d.X) == 0 {
		return Mean{}.Predict(ctx, d, q, seed)
	}
	m, f, err := r.solve(ctx, d)
	if err != nil {
		return learn.Output{}, err
	}
	out := learn.Output{Notes: append(m.encoder.Notes, f.notes(m.encoder.Source)...)}
	if q.Keep {
		out.Scorer = m.scorer(f.beta)
	}
	for _, at := range q.At {
		values, err := m.combine(ctx, f.beta, q.Rows, at)
		if err != nil {
			return learn.Output{}, err
		}
		if d.Binary {
			for j, score := range values {
				values[j] = num.Clamp(num.Sigmoid(score), leastChance, 1-leastChance)
			}
		}
		out.Values = append(out.Values, values)
	}
	return out, nil
}
