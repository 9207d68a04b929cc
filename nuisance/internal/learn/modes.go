package learn

import (
	"cmp"
	"context"
	"math"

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

// hastyRows is that number, roughly.
const hastyRows = 160_000

type hasty struct{ Learner }

func (l hasty) Predict(ctx context.Context, d Data, q Query, seed num.Seed) (Output, error) {
	d.Hasty = true
	return l.Learner.Predict(ctx, d.Hurried(), q, seed)
}

// Hurried returns d with the training rows of a hasty fit.
// The fits that share a scout keep the same rows of a fold, and so can share their sums.
func (d Data) Hurried() Data {
	rows := cmp.Or(2*len(d.Scout.Rows), len(d.Train))
	if rows <= hastyRows {
		return d
	}
	kept, draws := make([]int32, 0, 3*hastyRows/2), num.Seed(0).For("haste")
	for _, i := range d.Train {
		if uint64(draws.At(int(i))) < math.MaxUint64/uint64(rows)*hastyRows {
			kept = append(kept, i)
		}
	}
	d.Train = kept
	return d
}
