package learn

import (
	"context"

	"github.com/causal/causal/internal/base/num"
)

// Ranked returns l, which then reads each long-tailed number by its rank.
func Ranked(l Learner) Learner { return ranked{l} }

type ranked struct{ Learner }

func (l ranked) Predict(ctx context.Context, d Data, q Query, seed num.Seed) (Output, error) {
	d.Ranked = true
	return l.Learner.Predict(ctx, d, q, seed)
}

// Hasty returns l for one of many refits to a large table. It then learns from a bounded number of rows.
func Hasty(l Learner) Learner { return hasty{l} }

// HastyRows is that number.
const HastyRows = 200_000

type hasty struct{ Learner }

func (l hasty) Predict(ctx context.Context, d Data, q Query, seed num.Seed) (Output, error) {
	d.Hasty = true
	return l.Learner.Predict(ctx, d.Thin(HastyRows, seed.For("haste")), q, seed)
}
