package policy

import (
	"cmp"
	"context"
	"slices"

	"github.com/causal/causal/internal/base/num"
)

// A packer chooses each leaf's action, for the highest gain within the budget, by branch and bound.
type packer struct {
	*search
	price float64 // of the budget, at which the bound is tight for leaves like those that it was made for

	leaves    cells
	beyond    []float64 // the most that the leaves from each one on can gain, after that price
	now, best []int
	most      float64
	visits    int
}

// worth returns the best gain of some rows after a price, and what that takes of the budget.
func (a allowance) worth(c cell, price float64) (gain, use float64) {
	for action, each := range a.use {
		if net := c.gain(action) - price*each*c.weight(); net > gain && c.rows() > 0 {
			gain, use = net, each*c.weight()
		}
	}
	return gain, use
}

// demand returns what the leaves take of the budget at a price, and the price at which they take none.
func (a allowance) demand(leaves cells, price float64) (use, highest float64) {
	for l := range leaves.len() {
		leaf := leaves.at(l)
		_, own := a.worth(leaf, price)
		use += own
		for action, each := range a.use {
			if each*leaf.weight() > 0 {
				highest = max(highest, leaf.gain(action)/(each*leaf.weight()))
			}
		}
	}
	return use, highest
}

func (s *search) newPacker(like cells) *packer {
	n := like.len()
	p := &packer{search: s, beyond: make([]float64, n+1), now: make([]int, n), best: make([]int, n)}
	use, high := s.demand(like, 0)
	for step := 0; step < 20 && use > s.room; step++ {
		middle := (p.price + high) / 2
		if wanted, _ := s.demand(like, middle); wanted > s.room {
			p.price = middle
		} else {
			high = middle
		}
	}
	return p
}

// pack returns the highest gain, with its actions in p.best, or else the floor if none is above that.
func (p *packer) pack(leaves cells, floor float64) float64 {
	p.leaves, p.most, p.visits = leaves, floor, 0
	for l := leaves.len() - 1; l >= 0; l-- {
		gain, _ := p.worth(leaves.at(l), p.price)
		p.beyond[l] = p.beyond[l+1] + gain
	}
	p.try(0, 0, p.room)
	return p.most
}

func (p *packer) try(l int, gain, room float64) {
	const mostVisits = 50_000 // Many leaves and many arms that are all alike could take for ever.
	bound := gain + p.beyond[l]
	if p.price > 0 {
		bound += p.price * room
	}
	p.visits++
	if bound <= p.most || p.visits > mostVisits {
		return
	}
	if l == len(p.now) {
		if gain > p.most {
			p.most = gain
			copy(p.best, p.now)
		}
		return
	}
	leaf := p.leaves.at(l)
	first, most := 0, 0.0 // The likeliest action goes first, so that the bound soon cuts off the rest.
	for action, each := range p.use {
		if net := leaf.gain(action) - p.price*each*leaf.weight(); net > most {
			first, most = action, net
		}
	}
	for turn := range p.use {
		action := (first + turn) % len(p.use)
		use := p.use[action] * leaf.weight()
		if action == 0 || leaf.rows() > 0 && leaf.gain(action) > 0 && use <= room {
			p.now[l] = action
			p.try(l+1, gain+leaf.gain(action), room-use)
		}
	}
}

// best returns the tree of at most that depth with the highest gain that the budget allows.
func (s *search) best(ctx context.Context, depth int) (plan, error) {
	starts, err := s.starts(ctx, depth)
	if err != nil {
		return plan{}, err
	}
	var best plan
	for _, tree := range starts {
		p := s.tuned(ctx, tree, tuning{grows: true, least: s.slack})
		if best.tree == nil || p.gain > best.gain+s.slack {
			best = p
		}
	}
	return best, ctx.Err()
}

// starts returns trees to tune: the best of two levels and, for more, those that look ahead. Under a
// budget those are the trees on either side of the price at which the best one just keeps to it.
func (s *search) starts(ctx context.Context, depth int) ([]shape, error) {
	first := make(shape, 1<<depth)
	if depth < 2 {
		return []shape{first}, nil
	}
	f, err := s.twoLevels(ctx, s.rows, s.room, 0)
	first[1], first[2], first[3] = f.root, f.left, f.right
	if depth == 2 || err != nil {
		return []shape{first}, err
	}
	over, under := first, first
	for step, low, high := 0, 0.0, 0.0; step < 6; step++ {
		tree, price := make(shape, 1<<depth), (low+high)/2
		if err := s.grow(ctx, tree, 1, s.rows, price); err != nil {
			return nil, err
		}
		switch use, highest := s.demand(s.leaves(tree), price); {
		case use <= s.room && step == 0:
			return []shape{first, tree}, nil
		case use <= s.room:
			under, high = tree, price
		default:
			over, low, high = tree, price, cmp.Or(high, highest)
		}
	}
	return []shape{first, under, over}, nil
}

// A tuning says which changes to a tree are made.
type tuning struct {
	grows bool    // a split may go where there is none
	least float64 // the gain that a change must bring
}

// tuned returns the tree after changing one split at a time, for as long as that helps.
func (s *search) tuned(ctx context.Context, tree shape, t tuning) plan {
	tree = slices.Clone(tree)
	for round := 0; round < 5 && ctx.Err() == nil; round++ {
		if !s.tune(tree, 1, s.rows, t) {
			break
		}
	}
	return s.plan(tree)
}

// tune tries every other split at a node and at each one below it, keeping the
// rest of the tree, and reports whether any did better within the budget.
func (s *search) tune(tree shape, node int, rows []int32, t tuning) (improved bool) {
	if node >= len(tree) || len(rows) == 0 {
		return false
	}
	if t.grows || tree.splits(node) {
		improved = s.resplit(tree, node, rows, t.least)
	}
	left, right := tree.divide(node, rows)
	leftImproved, rightImproved := s.tune(tree, 2*node, left, t), s.tune(tree, 2*node+1, right, t)
	return improved || leftImproved || rightImproved
}

func (s *search) resplit(tree shape, node int, rows []int32, least float64) (improved bool) {
	leaves := s.leaves(tree)
	packer := s.newPacker(leaves)
	best := packer.pack(leaves, -1)
	// Start from every row gone right; a cut then moves them left, bin by bin.
	type ends struct{ left, right int }
	reach := make([]ends, len(rows))
	for k, i := range rows {
		reach[k] = ends{tree.leaf(2*node, i), tree.leaf(2*node+1, i)}
		leaves.at(tree.leaf(node, i)).remove(s.byRow.at(int(i)))
		leaves.at(reach[k].right).add(s.byRow.at(int(i)))
	}
	for v := range s.views {
		view := &s.views[v]
		moves, now := s.newCells(view.bins*len(tree)), cells{slices.Clone(leaves.values), leaves.size}
		for k, i := range rows {
			moves.at(int(view.bin[i])*len(tree) + reach[k].left).add(s.byRow.at(int(i)))
			moves.at(int(view.bin[i])*len(tree) + reach[k].right).remove(s.byRow.at(int(i)))
		}
		for cut := range view.bins - 1 {
			num.Added(now.values, moves.values[cut*len(now.values):][:len(now.values)])
			if s.hasSmall(now) {
				continue
			}
			if gain := packer.pack(now, best+least); gain > best+least {
				best, tree[node], improved = gain, split{view, cut}, true
			}
		}
	}
	return improved
}

func (s *search) hasSmall(leaves cells) bool {
	for l := range leaves.len() {
		if rows := leaves.at(l).rows(); rows > 0 && rows < s.minLeaf {
			return true
		}
	}
	return false
}
