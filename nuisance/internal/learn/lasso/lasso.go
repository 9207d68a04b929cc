// Package lasso holds the learners built on an absolute penalty (Tibshirani, 1996).
package lasso

import (
	"context"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/dense"
	"github.com/causal/causal/nuisance/internal/learn/terms"
	"github.com/causal/causal/pipeline/spec"
)

// New returns the learner of kind lasso. It minimises half the mean deviance
// plus the penalty times the sum of the absolute coefficients of the standardised
// features. Without a penalty it takes the best of five-fold cross-validation.
func New(s spec.Learner) (learn.Learner, error) {
	return plain{penalty: s.Penalty}, learn.Takes(s, "penalty")
}

type plain struct{ penalty float64 }

func (plain) Bytes(rows, cols int) int64 { return terms.Bytes(rows, cols) }

func (l plain) Predict(ctx context.Context, d learn.Data, q learn.Query, seed num.Seed) (learn.Output, error) {
	s := terms.NewSample(d, terms.NewTarget(d), dense.New(d), innerFolds, seed)
	if s.Constant {
		return s.Flat(q), nil
	}
	f := fit{sample: s, terms: slices.Concat(s.Free(), s.Linear()), penalty: l.penalty * float64(s.Rows) / s.Unit}
	m, err := f.run(ctx, s.Null())
	if err != nil {
		return learn.Output{}, err
	}
	return s.Answer(ctx, m, q, s.Value())
}
