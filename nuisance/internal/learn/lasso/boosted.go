package lasso

import (
	"context"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/nuisance/internal/learn"
	"github.com/causal/causal/nuisance/internal/learn/boost"
	"github.com/causal/causal/nuisance/internal/learn/terms"
	"github.com/causal/causal/pipeline/spec"
)

// NewBoosted returns a lasso on hinges and products, followed by boosting. The
// lasso takes the smooth part of a surface, on which trees are wasteful, and the
// trees take what it leaves.
func NewBoosted(s spec.Learner) (learn.Learner, error) {
	return Screened(boosted{}), learn.Takes(s)
}

type boosted struct{}

func (boosted) Bytes(rows, cols int) int64 {
	return terms.SearchBytes(rows, cols) + trees(rows).Bytes(rows, cols) + 32*int64(rows)
}

const (
	relax     = 0.7 // the least penalty of the second lasso, as a share of the first's
	mostPairs = 20
)

// trees returns boosting options that suit a number of rows.
func trees(rows int) boost.Options {
	o := boost.Options{
		Rounds: 400, Rate: 0.08, Holdout: 0.2, Patience: 12,
		Depth: 4, Leaves: 8, MinLeaf: 10, Bins: 64,
		RowShare: 0.7, ColumnShare: 0.5, L2: 5,
	}
	switch {
	case rows < 1500:
		o.Depth, o.Leaves = 3, 6
	case rows > 10_000:
		o.Depth, o.Leaves, o.Rate, o.MinLeaf, o.Bins = 6, 16, 0.12, 40, 255
		o.Holdout, o.Patience = max(0.05, min(0.15, 10_000/float64(rows))), 8
	}
	return o
}

func (boosted) Predict(ctx context.Context, d learn.Data, q learn.Query, seed num.Seed) (learn.Output, error) {
	d.Ranked = d.Binary
	rough, err := isRough(ctx, d)
	if err != nil {
		return learn.Output{}, err
	}
	b, err := newBase(ctx, d, seed)
	if err != nil {
		return learn.Output{}, err
	}
	if b.Constant {
		return b.Flat(q), nil
	}
	if !rough {
		return b.Answer(ctx, b.model, q, b.prediction())
	}
	start, err := b.Answer(ctx, b.model, q, b.offset())
	if err != nil {
		return learn.Output{}, err
	}
	from := boost.Offset{Train: make([]float64, len(d.Y)), Query: start.Values, Scorer: start.Scorer}
	offsets, err := b.offsets(ctx, d.Train)
	if err != nil {
		return learn.Output{}, err
	}
	for k, i := range d.Train {
		from.Train[i] = offsets[k]
	}
	r, err := trees(len(d.Train)).Fit(ctx, d, q, from, seed.For("trees"))
	return r.Output, err
}

// A base is the lasso that the trees start from.
type base struct {
	*terms.Sample
	model terms.Model
}

func newBase(ctx context.Context, d learn.Data, seed num.Seed) (base, error) {
	s, m, err := terms.Search{Folds: 4, Choose: smooth}.Fit(ctx, d, seed)
	return base{s, m}, err
}

// offset returns the steps from the lasso's score to the trees' start.
func (b base) offset() []scorer.Step {
	if b.Link == terms.Logit {
		return []scorer.Step{scorer.Clamp(-12, 12)}
	}
	return b.Tame()
}

// prediction returns the steps from the lasso's score to a prediction without trees.
func (b base) prediction() []scorer.Step {
	if b.Link == terms.Logit {
		return append(b.offset(), scorer.Sigmoid())
	}
	return b.offset()
}

func (b base) offsets(ctx context.Context, rows []int32) ([]float64, error) {
	scores, err := b.Scores(ctx, b.model, rows, nil)
	scorer.Apply(b.offset(), scores)
	return scores, err
}

// smooth fits a lasso on each feature and its hinges. A second lasso then weighs
// the survivors, their products with the arm, and the most promising pairs.
func smooth(ctx context.Context, s *terms.Sample, _ learn.Data, _ num.Seed) (terms.Model, error) {
	free, linear := s.Free(), s.Linear()
	first := fit{sample: s, quick: true, terms: slices.Concat(free, linear, s.Hinges(linear, 0.15, 0.38, 0.62, 0.85))}
	m, err := first.run(ctx, s.Null())
	if err != nil {
		return m, err
	}
	survivors := slices.DeleteFunc(slices.Clone(m.Terms), func(t terms.Term) bool { return slices.Contains(free, t) })
	leading := first.leading(m, 20)
	others := linear
	if len(linear) > 40 {
		others = leading
	}
	// Chance alone lifts the best of the pairs to about this gain.
	pairs := terms.Union(terms.Products(leading, others))
	pairs, err = s.Screen(ctx, m, pairs, mostPairs, 2*math.Log(float64(1+len(pairs))))
	if err != nil || len(pairs) == 0 && len(free) == 1 {
		return m, err
	}
	byArm := terms.Products(free[1:], slices.Concat(linear, survivors))
	candidates := terms.Union(free, survivors, byArm, pairs)
	second := fit{sample: s, quick: true, floor: relax * first.chosen, terms: candidates}
	return second.run(ctx, m)
}

// leading returns, as linear terms, at most count features that weigh most in m.
func (f *fit) leading(m terms.Model, count int) []terms.Term {
	weight := make([]float64, f.sample.Encoder.Width())
	for k, t := range m.Terms {
		if j := slices.Index(f.terms, t); j > 0 && m.Beta[k] != 0 {
			weight[t[0].Feature] += f.scale[j] * math.Abs(m.Beta[k])
		}
	}
	best := terms.Best(weight, count)
	return num.Map(len(best), func(k int) terms.Term { return terms.Of(best[k]) })
}
