// Package tree grows one regression tree by least squares (Breiman, Friedman,
// Olshen and Stone, 1984), which for a binary target is the Gini criterion.
//
// Its trees may be deep and are few, so it partitions lists of rows and sums in
// float64. Boosting's many small trees are quicker another way.
package tree

import (
	"cmp"
	"context"
	"math"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/bin"
	"github.com/causal/causal/pipeline/spec"
)

// A Shape limits a tree.
type Shape struct {
	Leaves    int     // the most leaves; 0 is no limit
	MinLeaf   int     // the fewest rows in a leaf; positive
	Tries     int     // the features drawn for each split, besides the arm; 0 is all
	MinSignal float64 // the least gain of a split, in units of its node's variance
}

// Single is the learner of kind tree.
type Single struct{ leaves, minLeaf, bins int }

// New returns one tree. Without a number of leaves, it keeps the splits that chance would rarely give.
func New(s spec.Learner) (learn.Learner, error) {
	if err := learn.Takes(s, "leaves", "bins", "min_leaf"); err != nil {
		return nil, err
	}
	return Single{s.Leaves, cmp.Or(s.MinLeaf, 20), cmp.Or(s.Bins, bin.Max)}, nil
}

// Bytes implements [learn.Learner].
func (Single) Bytes(rows, cols int) int64 { return int64(rows) * int64(80+cols) }

// Predict implements [learn.Learner].
func (s Single) Predict(ctx context.Context, d learn.Data, q learn.Query, seed num.Seed) (learn.Output, error) {
	p, err := NewProblem(ctx, d, q, s.bins, seed)
	if err != nil {
		return learn.Output{}, err
	}
	shape := Shape{Leaves: s.leaves, MinLeaf: s.minLeaf}
	if s.leaves == 0 {
		// The best of many chi-squared gains grows as twice the logarithm of their number.
		shape.MinSignal = 8 + 2*math.Log(float64(max(1, len(p.features))))
	}
	g := p.NewGrower(shape, 1)
	values, err := g.Grow(ctx, func(int32) bool { return true }, seed)
	p.Keep(g, 1)
	return p.Output(values), err
}

// A Problem is a regression and a query, ready for any number of trees.
type Problem struct {
	data     learn.Data
	query    learn.Query
	features []bin.Feature
	notes    []learn.Note
	arm      int // the feature that is the arm of a pooled fit, or -1

	mean, meanWeight float64

	writer *bin.Trees
	kept   []scorer.Tree
}

// NewProblem bins the columns of d.
func NewProblem(ctx context.Context, d learn.Data, q learn.Query, bins int, seed num.Seed) (*Problem, error) {
	features, notes, err := bin.Features(ctx, d, bins, seed.For("levels"))
	p := &Problem{data: d, query: q, features: features, notes: notes, arm: bin.Arm(d, features)}
	p.writer = bin.NewTrees(features)
	p.mean, p.meanWeight = bin.Center(d, d.Train)
	return p, err
}

// Features returns the number of features that a split can choose from.
func (p *Problem) Features() int { return len(p.features) }

// Size returns the number of predictions that the query asks for.
func (p *Problem) Size() int { return len(p.query.At) * len(p.query.Rows) }

// Output turns what [Grower.Grow] returns, or a mean of such, into an answer.
func (p *Problem) Output(values []float64) learn.Output {
	for i := range values {
		values[i] += p.mean
	}
	return learn.Output{Values: p.query.Cut(values), Notes: p.notes, Scorer: p.scorer()}
}
