package lasso

import (
	"context"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/terms"
	"github.com/causal/causal/pipeline/spec"
)

// NewLogged returns a lasso for a skewed target, such as spending or a count,
// on which the features act by multiplying. It minimises the Poisson deviance,
// which estimates the mean whatever the target's distribution, zeros included.
func NewLogged(s spec.Learner) (learn.Learner, error) { return Screened(logged{}), learn.Takes(s) }

type logged struct{}

func (logged) Bytes(rows, cols int) int64 { return terms.SearchBytes(rows, cols) }

func (logged) Predict(ctx context.Context, d learn.Data, q learn.Query, seed num.Seed) (learn.Output, error) {
	d.Ranked = true
	s, m, err := terms.Search{Folds: 4, Logged: true, Choose: multiplied}.Fit(ctx, d, seed)
	if err != nil {
		return learn.Output{}, err
	}
	if s.Constant {
		return s.Flat(q), nil
	}
	return s.Answer(ctx, m, q, s.Tame())
}

func multiplied(ctx context.Context, s *terms.Sample, _ learn.Data, _ num.Seed) (terms.Model, error) {
	var arms []terms.Term // in and out of each arm, so that a feature may act in one alone
	for f := range int32(s.Encoder.Arm) {
		arms = append(arms, terms.Term{{Shape: terms.Above, Feature: f}}, terms.Term{{Shape: terms.Below, Feature: f}})
	}
	linear := s.Linear()
	hinges := s.Hinges(linear, 0.3, 0.7)
	f := fit{sample: s, terms: slices.Concat(s.Free(), linear, hinges, terms.Products(arms, linear))}
	return f.run(ctx, s.Null())
}
