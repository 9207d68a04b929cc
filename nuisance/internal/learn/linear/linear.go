// Package linear holds the learners with a coefficient for each feature: the
// mean, least squares or logistic regression, and ridge.
package linear

import (
	"context"
	"math"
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

func (r regression) Predict(ctx context.Context, d learn.Data, q learn.Query, seed num.Seed) (learn.Output, error) {
	if d.Cross.Every {
		return r.predictFolds(ctx, d, q)
	}
	if isConstant(d.Y, d.Train) || len(d.X) == 0 {
		return Mean{}.Predict(ctx, d, q, seed)
	}
	m, err := newModel(d, r.ridge)
	if err != nil {
		return learn.Output{}, err
	}
	f, err := r.fit(ctx, m, d.Train)
	if err != nil {
		return learn.Output{}, err
	}
	outs, err := m.answer(ctx, q, [][]int32{q.Rows}, []solution{f.solution})
	return outs[0], err
}

// isConstant reports whether y has one value in all the lists of rows.
func isConstant(y []float64, lists ...[]int32) bool {
	first := math.NaN()
	for _, rows := range lists {
		for _, i := range rows {
			if math.IsNaN(first) {
				first = y[i]
			} else if y[i] != first {
				return false
			}
		}
	}
	return true
}

// answer has each solution answer q for its own list of rows, in one pass for each setting.
// It passes over one that has no coefficients.
func (m *model) answer(
	ctx context.Context, q learn.Query, rows [][]int32, solutions []solution,
) ([]learn.Output, error) {
	outs, rows := make([]learn.Output, len(solutions)), slices.Clone(rows)
	for k, s := range solutions {
		if s.beta == nil {
			rows[k] = nil
			continue
		}
		outs[k].Notes = slices.Concat(m.encoder.Notes, s.notes(m.encoder.Source))
		outs[k].Values = num.Map(len(q.At), func(int) []float64 { return make([]float64, len(rows[k])) })
		if q.Keep {
			outs[k].Scorer = m.scorer(s.beta)
		}
	}
	for setting, at := range q.At {
		if _, err := m.sweep(ctx, blocksOf(rows...), at, 0, func(b block, _ []float64) {
			values := outs[b.list].Values[setting][b.offset:][:len(b.rows)]
			b.combine(values, solutions[b.list].beta)
			if m.Binary {
				for j, score := range values {
					values[j] = num.Clamp(num.Sigmoid(score), leastChance, 1-leastChance)
				}
			}
		}); err != nil {
			return outs, err
		}
	}
	return outs, nil
}
