// Package forest is a random forest (Breiman, 2001): the mean of deep trees,
// each grown on a sample of the clusters with a few features drawn for each split.
package forest

import (
	"cmp"
	"context"
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/bin"
	"github.com/causal/causal/nuisance/internal/learn/tree"
	"github.com/causal/causal/pipeline/spec"
)

// Forest is the learner of kind forest.
type Forest struct{ trees, leaves, minLeaf, bins int }

// New returns a forest, by default of 200 trees whose leaves grow slowly with the number of rows.
func New(s spec.Learner) (learn.Learner, error) {
	if err := learn.Takes(s, "rounds", "leaves", "bins", "min_leaf"); err != nil {
		return nil, err
	}
	return Forest{cmp.Or(s.Rounds, 200), s.Leaves, s.MinLeaf, cmp.Or(s.Bins, bin.Max)}, nil
}

// maxGrowers bounds the trees that one fit grows at once, and so its memory.
const maxGrowers = 4

// Bytes implements [learn.Learner].
func (Forest) Bytes(rows, cols int) int64 { return maxGrowers * tree.Single{}.Bytes(rows, cols) }

// Predict implements [learn.Learner].
func (f Forest) Predict(ctx context.Context, d learn.Data, q learn.Query, seed num.Seed) (learn.Output, error) {
	p, err := tree.NewProblem(ctx, d, q, f.bins, seed)
	if err != nil {
		return learn.Output{}, err
	}
	shape := f.shape(d, p.Features())
	threads, share := min(num.Threads(ctx), maxGrowers), 1/float64(f.trees)
	growers := num.Map(threads, func(int) *tree.Grower { return p.NewGrower(shape, share) })
	mean, grown := make([]float64, p.Size()), make([][]float64, len(growers))
	for first := 0; first < f.trees; first += len(growers) {
		batch := min(len(growers), f.trees-first)
		err := num.For(ctx, batch, func(ctx context.Context, t int) (err error) {
			seed := seed.At(first + t)
			grown[t], err = growers[t].Grow(ctx, sample(d, seed.For("rows")), seed)
			return err
		})
		if err != nil {
			return learn.Output{}, err
		}
		for t, values := range grown[:batch] { // in the trees' order, whatever the batch
			p.Keep(growers[t], share)
			for i, v := range values {
				mean[i] += v / float64(f.trees)
			}
		}
	}
	return p.Output(mean), nil
}

func (f Forest) shape(d learn.Data, features int) tree.Shape {
	minLeaf := max(5, int(math.Cbrt(float64(len(d.Train)))/3))
	if d.Binary {
		minLeaf *= 2 // A 0 or a 1 says less, and a propensity's noise is costly.
	}
	return tree.Shape{Leaves: f.leaves, MinLeaf: cmp.Or(f.minLeaf, minLeaf), Tries: features/3 + 2}
}

// sample keeps each cluster with the chance that a bootstrap would draw it.
func sample(d learn.Data, seed num.Seed) func(row int32) bool {
	const perMille = 632
	return func(row int32) bool { return seed.At(bin.Unit(d, row))%1000 < perMille }
}
