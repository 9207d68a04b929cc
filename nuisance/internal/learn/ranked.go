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
