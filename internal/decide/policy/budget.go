package policy

import (
	"context"
	"slices"
)

// pack chooses the leaves, from the first on, with the highest gain whose weight fits in room.
func pack(leaves []cell, first int, room float64) (gain float64, treated uint32) {
	if first == len(leaves) {
		return 0, 0
	}
	gain, treated = pack(leaves, first+1, room)
	if leaf := leaves[first]; leaf.rows > 0 && leaf.gain > 0 && leaf.weight <= room {
		if with, others := pack(leaves, first+1, room-leaf.weight); with+leaf.gain > gain {
			return with + leaf.gain, others | 1<<first
		}
	}
	return gain, treated
}

// best returns the rule of at most that depth with the highest gain that the budget allows.
func (s *search) best(ctx context.Context, depth int) (*Node, error) {
	room := s.budget * s.total(s.rows).weight * (1 + 1e-9)
	candidates, err := s.bracket(ctx, depth, room)
	if err != nil {
		return nil, err
	}
	var rule *Node
	var most float64
	for _, tree := range candidates {
		for round := 0; len(candidates) > 1 && round < 5 && ctx.Err() == nil; round++ {
			if !s.tune(tree, 1, s.rows, room) {
				break
			}
		}
		leaves := s.leaves(tree)
		if gain, treated := pack(leaves, 0, room); rule == nil || gain > most+s.slack {
			rule, most = tree.rule(1, leaves, treated), gain
		}
	}
	return rule, ctx.Err()
}

// bracket returns the best tree, if it keeps to the budget. Otherwise it raises
// the price of a treatment until the best tree does, and returns the trees on
// either side of that price and a bare one, all as starts for tuning.
func (s *search) bracket(ctx context.Context, depth int, room float64) ([]shape, error) {
	at := func(price float64) (tree shape, fits bool, highest float64, err error) {
		tree, used := make(shape, 1<<depth), 0.0
		err = s.grow(ctx, tree, 1, s.rows, price)
		for _, leaf := range s.leaves(tree) {
			if worth(leaf, price) > 0 {
				used, highest = used+leaf.weight, max(highest, leaf.gain/leaf.weight)
			}
		}
		return tree, used <= room, highest, err
	}
	over, fits, highest, err := at(0)
	if fits || err != nil {
		return []shape{over}, err
	}
	under, low, high, bounded := make(shape, 1<<depth), 0.0, 2*highest, false
	for range 8 {
		price := (low + high) / 2
		tree, fits, highest, err := at(price)
		switch {
		case err != nil:
			return nil, err
		case fits:
			under, high, bounded = tree, price, true
		case bounded:
			over, low = tree, price
		default:
			over, low, high = tree, price, 2*highest
		}
	}
	return []shape{make(shape, 1<<depth), under, over}, nil
}

// tune tries every other split at a node and at each one below it, keeping the
// rest of the tree, and reports whether any did better within the budget.
func (s *search) tune(tree shape, node int, rows []int32, room float64) (improved bool) {
	if node >= len(tree) || len(rows) == 0 {
		return false
	}
	leaves := s.leaves(tree)
	best, _ := pack(leaves, 0, room)
	// Start from every row gone right; a cut then moves them left, bin by bin.
	type ends struct{ left, right int }
	reach := make([]ends, len(rows))
	for k, i := range rows {
		reach[k] = ends{tree.leaf(2*node, i), tree.leaf(2*node+1, i)}
		from := tree.leaf(node, i)
		leaves[from] = leaves[from].less(s.cells[i])
		leaves[reach[k].right].add(s.cells[i])
	}
	for v := range s.views {
		view := &s.views[v]
		moves, now := make([]cell, view.bins*len(tree)), slices.Clone(leaves)
		for k, i := range rows {
			move := moves[int(view.bin[i])*len(tree):]
			move[reach[k].left].add(s.cells[i])
			move[reach[k].right] = move[reach[k].right].less(s.cells[i])
		}
		for cut := range view.bins - 1 {
			for leaf := range now {
				now[leaf].add(moves[cut*len(tree)+leaf])
			}
			tooSmall := func(c cell) bool { return c.rows > 0 && c.rows < min(s.minLeaf, float64(len(s.rows))) }
			if slices.ContainsFunc(now, tooSmall) {
				continue
			}
			if gain, _ := pack(now, 0, room); gain > best+s.slack {
				best, tree[node], improved = gain, split{view, cut}, true
			}
		}
	}
	left, right := tree.divide(node, rows)
	leftImproved, rightImproved := s.tune(tree, 2*node, left, room), s.tune(tree, 2*node+1, right, room)
	return improved || leftImproved || rightImproved
}
