package policy

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance"
)

// fineBins is into how many bins a number is cut for using up a budget.
const fineBins = 200

// learn finds the rule, from the outcomes of the rows that choose it and no others.
//
// A tree that is fitted to the scores chases their noise, since it picks the best of thousands. So it is
// fitted to their predictions, unless a tree of the scores plainly finds something that the model missed.
func (r *Result) learn(ctx context.Context, p problem) error {
	predicted, scored := p.dataOf(p.forTree(), nil), p.dataOf(p.gain, p.choose)
	s := predicted.newSearch(num.Every(p.study.Len()), mostBins)
	best, err := p.smoothPlan(ctx, s)
	if err != nil {
		return err
	}
	r.Rule = best.rule(1)
	missed, err := p.scoresDoBetter(ctx, scored, r.Rule)
	if missed && err == nil {
		r.Note("The tree is fitted to the rows' own scores, which did plainly better in cross-validation " +
			"than the predicted effects.")
		rows := p.choose
		if scored.binds() {
			rows = s.rows
		}
		s = scored.newSearch(rows, mostBins)
		if best, err = p.roughPlan(ctx, s); err == nil {
			r.Rule = best.rule(1)
		}
	}
	if s.screened {
		r.Note("The search kept the %d ways of cutting a covariate along which the gain varies most. "+
			"Choose the columns yourself with --split-on.", mostViews)
	}
	for _, l := range r.Rule.leaves() {
		if l.action > 0 && len(p.arms) > 1 {
			l.Arm = p.arms[l.action-1].name
		}
	}
	return err
}

// forTree returns the gains that a tree is fitted to. With no budget to ration and no
// sign that the effects differ, they are the same for all, so that it asks no idle question.
func (p problem) forTree() [][]float64 {
	const someEvidence = 2.7 // a squared t statistic that chance passes one time in twenty
	if p.allowance().binds() || p.evidence > someEvidence {
		return p.predicted
	}
	return num.Map(len(p.arms), func(a int) []float64 {
		return num.Filled(p.study.Len(), p.mean(p.choose, func(i int) float64 { return p.gain[a][i] }).Value)
	})
}

// dataOf returns each arm's gains, in the listed rows or all, for a search. The other rows only take up the budget.
func (p problem) dataOf(gains [][]float64, rows []int32) data {
	d := data{x: p.x.Columns(), byRow: cells{size: 2 + len(gains)}, allowance: p.allowance()}
	d.leafShare = min(1, float64(cmp.Or(p.MinLeaf, max(20, len(p.choose)/100)))/float64(len(p.choose)))
	d.byRow = d.newCells(p.study.Len())
	for i := range p.study.Len() {
		c := d.byRow.at(i)
		c[0], c[1] = 1, num.Weight(p.study.Weights.Values(), i)
		for a := 0; a < len(gains) && num.Among(rows, i); a++ {
			c[2+a] = c.weight() * gains[a][i]
		}
	}
	return d
}

// smoothPlan fits a tree to predicted gains. Each question must earn its place, by a share of what all of them earn.
func (p problem) smoothPlan(ctx context.Context, s *search) (plan, error) {
	const earned, refined = 0.03, 0.002
	best, err := s.best(ctx, p.Depth)
	if err != nil {
		return best, err
	}
	atStake := best.gain - s.plan(make(shape, 1)).gain
	best = s.simplified(ctx, best, func(simpler, now plan) bool {
		return now.gain-simpler.gain <= earned*atStake*float64(now.size()-simpler.size())+s.slack
	})
	if s.binds() {
		best = s.newSearch(s.rows, fineBins).tuned(ctx, best.bare(), tuning{least: refined * best.gain})
	}
	return best, ctx.Err()
}

// roughPlan fits a tree to the scores themselves.
func (p problem) roughPlan(ctx context.Context, s *search) (plan, error) {
	best, err := s.best(ctx, p.Depth)
	if err != nil {
		return best, err
	}
	return s.simplified(ctx, best, s.withinLuck), ctx.Err()
}

// scoresDoBetter reports whether trees of the scores, cross-validated within the choosing rows,
// beat a rule there by a standard error. The rule has the advantage of having seen those rows.
func (p problem) scoresDoBetter(ctx context.Context, d data, rule *Node) (bool, error) {
	const folds = 3
	strata, clusters := num.Take(p.study.Strata, p.choose), num.Take(p.study.Clusters, p.choose)
	fold := nuisance.NewFolds(folds, strata, clusters, uint64(p.study.Seed().For("depth"))).Of
	lead := make([]float64, len(p.choose)) // by cluster, or by row
	if clusters != nil {
		lead = make([]float64, slices.Max(clusters)+1)
	}
	for f := range int32(folds) {
		train := num.Take(p.choose, num.Where(len(fold), func(k int) bool { return fold[k] != f }))
		if len(train) == 0 {
			return false, nil
		}
		rough, err := p.roughPlan(ctx, d.newSearch(train, mostBins))
		if err != nil {
			return false, err
		}
		rival := rough.rule(1)
		for _, k := range num.Where(len(fold), func(k int) bool { return fold[k] == f }) {
			i, unit := int(p.choose[k]), k
			if clusters != nil {
				unit = clusters[k]
			}
			c := d.byRow.at(i)
			lead[unit] += c.gain(rival.find(p.x, i).action) - c.gain(rule.find(p.x, i).action)
		}
	}
	return num.Sum(lead) > math.Sqrt(num.Dot(lead, lead)), nil
}
