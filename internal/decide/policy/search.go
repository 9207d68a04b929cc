package policy

import (
	"cmp"
	"context"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// mostViews bounds the search, whose cost grows with their square.
const mostViews = 80

// A cell totals some rows: their number, their weight, and the weighted gain of treating them.
type cell struct{ rows, weight, gain float64 }

func (c *cell) add(d cell) {
	c.rows, c.weight, c.gain = c.rows+d.rows, c.weight+d.weight, c.gain+d.gain
}

func (c cell) less(d cell) cell { return cell{c.rows - d.rows, c.weight - d.weight, c.gain - d.gain} }

// data is what a tree is learned from, with one cell for each row.
type data struct {
	x       []*table.Column
	cells   []cell
	minLeaf float64
	budget  float64 // the largest share of the weight to treat
}

func (d data) total(rows []int32) (sum cell) {
	for _, i := range rows {
		sum.add(d.cells[i])
	}
	return sum
}

// A split sends a view's bins up to the cut to the left. The zero split sends every row left.
type split struct {
	view *view
	cut  int
}

// A shape is a full tree's splits, the root at 1 and the children of k at 2k and 2k+1.
// Its leaves are numbered from 0, and are as many as its length.
type shape []split

func (s shape) child(node int, row int32) int {
	if v := s[node].view; v != nil && int(v.bin[row]) > s[node].cut {
		return 2*node + 1
	}
	return 2 * node
}

// leaf returns the leaf that a row reaches from a node.
func (s shape) leaf(node int, row int32) int {
	for node < len(s) {
		node = s.child(node, row)
	}
	return node - len(s)
}

func (s shape) divide(node int, rows []int32) (left, right []int32) {
	for _, i := range rows {
		if s.child(node, i) == 2*node {
			left = append(left, i)
		} else {
			right = append(right, i)
		}
	}
	return left, right
}

// A search finds trees on one set of rows.
type search struct {
	data
	rows     []int32
	views    []view
	screened bool    // some views were passed over
	slack    float64 // an improvement below this is rounding
}

func (d data) newSearch(rows []int32) *search {
	s := &search{data: d, rows: rows}
	for _, c := range d.x {
		s.views = append(s.views, slices.DeleteFunc(d.viewsOf(c, rows), func(v view) bool { return v.bins < 2 })...)
	}
	for _, i := range rows {
		s.slack += 1e-12 * max(d.cells[i].gain, -d.cells[i].gain)
	}
	if s.screened = len(s.views) > mostViews; s.screened {
		strength := num.Map(len(s.views), func(v int) float64 { return s.contrast(&s.views[v]) })
		order := num.Every(len(s.views))
		slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(strength[b], strength[a]) })
		s.views = num.Take(s.views, order[:mostViews])
	}
	return s
}

func (s *search) histogram(v *view, rows []int32) []cell {
	h := make([]cell, v.bins)
	for _, i := range rows {
		h[v.bin[i]].add(s.cells[i])
	}
	return h
}

// contrast is the most of the gains' variance that one cut of a view explains, up to a constant.
func (s *search) contrast(v *view) (most float64) {
	all, left := s.total(s.rows), cell{}
	for _, c := range s.histogram(v, s.rows) {
		left.add(c)
		if left.rows >= s.minLeaf && all.rows-left.rows >= s.minLeaf {
			right := all.less(left)
			most = max(most, left.gain*left.gain/left.weight+right.gain*right.gain/right.weight)
		}
	}
	return most
}

// A stump is a split, or none, with the gain of treating whichever sides are worth their price.
type stump struct {
	split
	gain float64
}

func worth(c cell, price float64) float64 { return max(0, c.gain-price*c.weight) }

// improve replaces best by the best cut of a view, whose histogram is h, if that is better.
func (s *search) improve(best *stump, v *view, h []cell, all cell, price float64) {
	var left cell
	for cut, c := range h[:v.bins-1] {
		left.add(c)
		if left.rows >= s.minLeaf && all.rows-left.rows >= s.minLeaf {
			if gain := worth(left, price) + worth(all.less(left), price); gain > best.gain+s.slack {
				*best = stump{split{v, cut}, gain}
			}
		}
	}
}

func (s *search) bestStump(rows []int32, price float64) stump {
	all := s.total(rows)
	best := stump{gain: worth(all, price)}
	for v := range s.views {
		s.improve(&best, &s.views[v], s.histogram(&s.views[v], rows), all, price)
	}
	return best
}

// bestRoot returns the cut of a view with the highest gain once each side has its best stump.
func (s *search) bestRoot(root *view, rows []int32, price float64) (best stump) {
	all, below := s.total(rows), s.histogram(root, rows)
	for cut := 1; cut < root.bins; cut++ {
		below[cut].add(below[cut-1])
	}
	sides := num.Map(root.bins-1, func(cut int) [2]stump {
		return [2]stump{{gain: worth(below[cut], price)}, {gain: worth(all.less(below[cut]), price)}}
	})
	var joint [mostBins][mostBins]cell
	var right [mostBins]cell
	for k := range s.views {
		v := &s.views[k]
		clear(joint[:root.bins])
		for _, i := range rows {
			joint[root.bin[i]%mostBins][v.bin[i]%mostBins].add(s.cells[i])
		}
		for cut := 1; cut < root.bins; cut++ {
			for b := range v.bins {
				joint[cut][b].add(joint[cut-1][b])
			}
		}
		for cut := range sides {
			for b := range v.bins {
				right[b] = joint[root.bins-1][b].less(joint[cut][b])
			}
			s.improve(&sides[cut][0], v, joint[cut][:], below[cut], price)
			s.improve(&sides[cut][1], v, right[:], all.less(below[cut]), price)
		}
	}
	for cut, side := range sides {
		gain := side[0].gain + side[1].gain
		smaller := min(below[cut].rows, all.rows-below[cut].rows)
		if gain > best.gain+s.slack && smaller >= s.minLeaf {
			best = stump{split{root, cut}, gain}
		}
	}
	return best
}

// grow fills in the tree below a node. Each split is the best when two levels
// are counted, so the search is exhaustive to depth two and looks ahead beyond it.
func (s *search) grow(ctx context.Context, tree shape, node int, rows []int32, price float64) error {
	if node >= len(tree) || len(rows) == 0 {
		return nil
	}
	best := s.bestStump(rows, price)
	if 2*node < len(tree) {
		roots := make([]stump, len(s.views))
		err := num.For(ctx, len(roots), func(_ context.Context, v int) error {
			roots[v] = s.bestRoot(&s.views[v], rows, price)
			return nil
		})
		if err != nil {
			return err
		}
		for _, root := range roots {
			if root.gain > best.gain+s.slack {
				best = root
			}
		}
	}
	tree[node] = best.split
	left, right := tree.divide(node, rows)
	if err := s.grow(ctx, tree, 2*node, left, price); err != nil {
		return err
	}
	return s.grow(ctx, tree, 2*node+1, right, price)
}

func (s *search) leaves(tree shape) []cell {
	leaves := make([]cell, len(tree))
	for _, i := range s.rows {
		leaves[tree.leaf(1, i)].add(s.cells[i])
	}
	return leaves
}

// rule writes the tree below a node as a rule, without the splits that decide nothing. It is nil where no row arrives.
func (s shape) rule(node int, leaves []cell, treated uint32) *Node {
	if leaf := node - len(s); leaf >= 0 {
		if leaves[leaf].rows == 0 {
			return nil
		}
		return &Node{Treat: new(treated>>leaf&1 == 1)}
	}
	yes, no := s.rule(2*node, leaves, treated), s.rule(2*node+1, leaves, treated)
	if yes == nil || no == nil || yes.Treat != nil && no.Treat != nil && *yes.Treat == *no.Treat {
		return cmp.Or(yes, no)
	}
	test, above := s[node].view.test(s[node].cut)
	if above {
		yes, no = no, yes
	}
	return &Node{If: &test, Then: yes, Else: no}
}

// prune returns a rule without the last splits that gain no more, over treating
// their rows alike, than the best of many cuts would by luck.
func (s *search) prune(n *Node, x *table.Table, rows []int32) *Node {
	const luck = 2 // standard errors
	if n.If == nil {
		return n
	}
	passes := func(i int32) bool { return n.If.passes(x.Column(n.If.Column), int(i)) }
	yes := slices.DeleteFunc(slices.Clone(rows), func(i int32) bool { return !passes(i) })
	no := slices.DeleteFunc(slices.Clone(rows), passes)
	kept := &Node{If: n.If, Then: s.prune(n.Then, x, yes), Else: s.prune(n.Else, x, no)}
	if kept.Then.If != nil || kept.Else.If != nil {
		return kept
	}
	if *kept.Then.Treat == *kept.Else.Treat {
		return kept.Then
	}
	alike, exceptions := kept.Else, yes
	treat := s.budget == 1 && s.total(rows).gain > 0 // Treating more might break a budget.
	if treat == *kept.Then.Treat {
		alike, exceptions = kept.Then, no
	}
	var gain, squares float64
	for _, i := range exceptions {
		gain, squares = gain+s.cells[i].gain, squares+s.cells[i].gain*s.cells[i].gain
	}
	if gain*gain < luck*luck*squares {
		return alike
	}
	return kept
}
