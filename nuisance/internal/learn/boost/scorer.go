package boost

import (
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/scorer"
	"github.com/causal/causal/nuisance/internal/learn/bin"
)

// A record keeps the trees of a fit whose query asks for a scorer. A nil record keeps nothing.
type record struct {
	writer *bin.Trees
	trees  []scorer.Tree
	arms   [bin.MaxArms]float64 // the sum of each arm's steps

	// These are as they stood in the best round.
	bestTrees int
	bestArms  [bin.MaxArms]float64
}

func (p *problem) newRecord() *record {
	if !p.query.Keep {
		return nil
	}
	return &record{writer: bin.NewTrees(p.features)}
}

func (r *record) addTree(splits []split, steps *[MaxLeaves]float64) {
	if r == nil {
		return
	}
	t := scorer.Tree{Values: slices.Clone(steps[:len(splits)+1])}
	for _, s := range splits {
		t.Splits = append(t.Splits, r.writer.Split(s.leaf, s.feature, s.bins.Has))
	}
	r.trees = append(r.trees, t)
}

func (r *record) addArms(steps *[MaxLeaves]float64) {
	if r != nil {
		num.Added(r.arms[:], steps[:bin.MaxArms])
	}
}

func (r *record) markBest() {
	if r != nil {
		r.bestTrees, r.bestArms = len(r.trees), r.arms
	}
}

// scorer returns the fit as it stood in its best round, or nil.
func (f *fit) scorer() *scorer.Formula {
	r := f.record
	if r == nil {
		return nil
	}
	trees := r.trees[:r.bestTrees]
	if r.bestArms != [bin.MaxArms]float64{} {
		arm := bin.Arm(f.data, f.features)
		t := scorer.Tree{Values: r.bestArms[:f.features[arm].Count]}
		for code := 1; code < len(t.Values); code++ {
			t.Splits = append(t.Splits, r.writer.Split(0, arm, func(b uint8) bool { return int(b) == code }))
		}
		trees = append(trees, t)
	}
	sum := r.writer.Formula(trees)
	if f.start.Query != nil {
		sum = scorer.Sum(f.start.Scorer, sum)
	} else {
		sum.Constant = f.base
	}
	if f.data.Binary {
		sum.Then = []scorer.Step{scorer.Clamp(-maxScore, maxScore), scorer.Sigmoid()}
	}
	return sum
}
