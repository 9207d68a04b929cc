package tree

import (
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/stat/scorer"
)

// A record is the tree that a grower last grew, if the query keeps a scorer.
type record struct {
	splits []split   // splits[k] made leaf k+1
	values []float64 // by leaf

	unasked   []node // left to grow last
	finishing bool   // they are being grown
}

type split struct {
	leaf, feature int
	bins          binSet
}

func (r *record) reset() {
	*r = record{splits: r.splits[:0], values: append(r.values[:0], 0), unasked: r.unasked[:0]}
}

// split returns the number of the new leaf.
func (r *record) split(leaf, feature int, bins binSet) int {
	r.splits, r.values = append(r.splits, split{leaf, feature, bins}), append(r.values, 0)
	return len(r.splits)
}

// keepLeaf records a leaf's mean. Where each arm has its own, those are further leaves.
func (g *Grower) keepLeaf(leaf int, byArm bool, mean func(arm uint8) float64) {
	r := &g.record
	r.values[leaf] = mean(0)
	for arm := uint8(1); byArm && int(arm) < g.features[g.arm].Count; arm++ {
		var bins binSet
		bins.add(arm)
		own := r.split(leaf, g.arm, bins)
		r.values[own] = mean(arm)
	}
}

// Keep adds a share of the tree that g last grew to the scorer, if the query keeps one.
func (p *Problem) Keep(g *Grower, share float64) {
	if !p.query.Keep {
		return
	}
	r := &g.record
	p.kept = append(p.kept, scorer.Tree{
		Values: num.Map(len(r.values), func(leaf int) float64 { return share * r.values[leaf] }),
		Splits: num.Map(len(r.splits), func(k int) scorer.Split {
			s := &r.splits[k]
			return p.writer.Split(s.leaf, s.feature, func(b uint8) bool { return s.bins.has(b) == 1 })
		}),
	})
}

func (p *Problem) scorer() *scorer.Formula {
	if !p.query.Keep {
		return nil
	}
	sum := p.writer.Formula(p.kept)
	sum.Constant = p.mean
	return sum
}
