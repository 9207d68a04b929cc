package lasso

import (
	"context"
	"sync"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/boost"
)

const (
	treeRows = 30_000 // on a large table, the trees are tried on these
	worthAll = 0.002  // the share by which they must cut the loss there, to be grown on all rows
)

// verdicts holds what [isRough] found on scout rows, for the other fits that have the same.
var verdicts learn.Views[string, *verdict]

type verdict struct {
	sync.Mutex
	known, rough bool
}

// isRough reports whether trees are worth growing on what the lasso leaves. They always are, unless the table is large.
func isRough(ctx context.Context, d learn.Data) (_ bool, err error) {
	if d.Scout.Rows == nil || len(d.X) == 0 || !d.Hasty && len(d.Train) <= 2*treeRows {
		return true, nil
	}
	v := verdicts.Of(d.X[0], d.Scout.Key, func() *verdict { return new(verdict) })
	v.Lock()
	defer v.Unlock()
	if !v.known {
		d.Train, d.Scout.Fits = d.Scout.Rows, 0
		v.rough, err = tryTrees(ctx, d, d.Scout.Seed())
		v.known = err == nil
	}
	return v.rough, err
}

// tryTrees boosts on a copy of a few rows, which spares binning the table.
func tryTrees(ctx context.Context, d learn.Data, seed num.Seed) (bool, error) {
	most, worth := max(treeRows, len(d.Train)/8), worthAll
	if d.Hasty {
		d = d.Hurried()
		most, worth = treeRows/3, 2.5*worthAll
	}
	b, err := newBase(ctx, d, seed)
	if err != nil || b.Constant {
		return true, err
	}
	rows := d.Thin(most, seed.For("tree rows")).Train
	offsets, err := b.offsets(ctx, rows)
	if err != nil {
		return false, err
	}
	few := learn.Data{
		X: num.Map(len(d.X), func(c int) *table.Column { return d.X[c].Take(rows) }),
		Y: num.Take(d.Y, rows), W: num.Take(d.W, rows), Cluster: num.Take(d.Cluster, rows),
		Train: num.Every(len(rows)), Binary: d.Binary, Pooled: d.Pooled,
	}
	r, err := trees(len(rows)).Fit(ctx, few, learn.Query{}, boost.Offset{Train: offsets}, seed.For("trees"))
	return !(r.Loss > (1-worth)*r.StartLoss), err
}
