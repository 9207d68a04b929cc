// Package boost is gradient boosting of histogram trees, grown best leaf first
// (Friedman, 2001; Ke and others, 2017).
//
// No tree is walked, or stored unless asked for. The rows to predict go through each split beside
// the training rows, and every row's score moves by the value of its leaf. Start
// at fit.go for the rounds and grow.go for one tree.
package boost

import (
	"cmp"
	"context"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/bin"
	"github.com/causal/causal/pipeline/spec"
)

// MaxLeaves is the most leaves in a tree: a row's leaf is one byte.
const MaxLeaves = 256

// Options is a boosting learner. Zero is the default of each option.
// Weights count as scaled to a mean of one.
type Options struct {
	Rounds  int     // the most trees; 100
	Leaves  int     // the most leaves in a tree; 31
	Depth   int     // the most splits above a leaf; no limit
	Rate    float64 // 0.1
	Bins    int     // 255
	MinLeaf int     // the fewest rows in a leaf; 20

	RowShare    float64 // of the rows, drawn for each tree; all
	ColumnShare float64 // of the columns, drawn for each tree, and always the arm; all
	L2          float64 // added to the hessian of each leaf
	MinGain     float64 // the least fall in squared error or deviance that a split must bring
	MinSignal   float64 // more of the same, in units of the current residual variance

	Holdout  float64 // the share of the clusters held back to choose the number of trees; none
	Patience int     // the rounds without a better held-back loss that end the fit; 20
	Refit    bool    // fits all rows again with the number of trees chosen

	MaxRules int // how many nodes [Options.Fit] returns as rules
}

// New returns the learner that a study describes. Unless the study sets the
// rounds, they are chosen by stopping early, and all rows are then fitted again.
func New(s spec.Learner) (learn.Learner, error) {
	if err := learn.Takes(s, "rounds", "leaves", "rate", "bins", "min_leaf", "early_stop"); err != nil {
		return nil, err
	}
	if s.Leaves > MaxLeaves {
		return nil, fault.New("the learner %q takes at most %d leaves, not %d", s.Kind, MaxLeaves, s.Leaves).
			Try("use more `rounds` of smaller trees, or `kind: forest`")
	}
	o := Options{Rounds: s.Rounds, Leaves: s.Leaves, Rate: s.Rate, Bins: s.Bins, MinLeaf: s.MinLeaf}
	stops := s.Rounds == 0
	if s.EarlyStop != nil {
		stops = *s.EarlyStop
	}
	if stops {
		o.Rounds, o.Holdout, o.Refit = cmp.Or(s.Rounds, 1000), 0.2, true
	}
	return o, nil
}

func (o Options) filled() Options {
	o.Rounds = cmp.Or(o.Rounds, 100)
	o.Leaves = min(cmp.Or(o.Leaves, 31), MaxLeaves)
	o.Depth = cmp.Or(o.Depth, MaxLeaves)
	o.Rate = cmp.Or(o.Rate, 0.1)
	o.Bins = cmp.Or(o.Bins, bin.Max)
	o.MinLeaf = cmp.Or(o.MinLeaf, 20)
	o.RowShare = cmp.Or(o.RowShare, 1)
	o.ColumnShare = cmp.Or(o.ColumnShare, 1)
	o.Patience = cmp.Or(o.Patience, 20)
	return o
}

// An Offset is where each row's score starts, in log odds for a binary target.
// The zero Offset starts every row at the mean target.
type Offset struct {
	Train  []float64       // by the table's row, read at the training rows
	Query  [][]float64     // laid out as [learn.Output.Values]
	Scorer *scorer.Formula // what gave Query, if the query keeps a scorer
}

// A Result is the predictions of a fit, and what else it found.
type Result struct {
	learn.Output
	Rounds    int     // the number of trees in the predictions
	Loss      float64 // on the held-back rows: mean squared error or log loss
	StartLoss float64 // the same before any tree
	Rules     []Rule  // both sides of each split, in the order grown
}

// Predict implements [learn.Learner].
func (o Options) Predict(ctx context.Context, d learn.Data, q learn.Query, seed num.Seed) (learn.Output, error) {
	r, err := o.Fit(ctx, d, q, Offset{}, seed)
	return r.Output, err
}

// Bytes implements [learn.Learner].
func (o Options) Bytes(rows, cols int) int64 {
	const perRow, perHistogram = 48, 2 * 256 * 8
	return int64(rows)*int64(2*cols+perRow) + int64(o.filled().Leaves+2)*int64(cols)*perHistogram
}

// Fit is Predict from a given start, with more to say.
func (o Options) Fit(ctx context.Context, d learn.Data, q learn.Query, start Offset, seed num.Seed) (Result, error) {
	o = o.filled()
	features, notes, err := bin.Features(ctx, d, o.Bins, seed.For("levels"))
	if err != nil {
		return Result{}, err
	}
	p := problem{Options: o, data: d, query: q, start: start, features: features, seed: seed}
	train, held := holdOut(d, o.Holdout, seed.For("holdout"))
	if o.Holdout > 0 && held == nil {
		p.Rounds = min(o.Rounds, blindRounds)
		text := "too few rows or clusters to stop boosting early, so it ran at most " + num.Count(p.Rounds) + " rounds"
		notes = append(notes, learn.Note{Column: -1, Text: text})
	}
	var r Result
	if o.Refit && held != nil {
		trial := p
		trial.query = learn.Query{}
		if r, err = trial.solve(ctx, train, held); err != nil {
			return Result{}, err
		}
		p.Rounds, train, held = r.Rounds, d.Train, nil
	}
	loss := r.Loss
	r, err = p.solve(ctx, train, held)
	r.Notes, r.Loss = notes, cmp.Or(loss, r.Loss)
	return r, err
}
