package policy

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// mostViews bounds the search, whose cost grows with their square.
const mostViews = 80

// A cell totals some rows: their number, their weight, and then the weighted gain of giving them each arm.
// Actions are numbered from 1 for the arms, and 0 is to leave a row untreated.
type cell []float64

func (c cell) rows() float64   { return c[0] }
func (c cell) weight() float64 { return c[1] }

func (c cell) gain(action int) float64 {
	if action == 0 {
		return 0
	}
	return c[1+action]
}

func (c cell) add(d cell) {
	for k, v := range d {
		c[k] += v
	}
}

func (c cell) remove(d cell) {
	for k, v := range d {
		c[k] -= v
	}
}

// setRest makes c what part leaves of whole.
func (c cell) setRest(whole, part cell) cell {
	for k := range c {
		c[k] = whole[k] - part[k]
	}
	return c
}

// cells is a list of them, end to end.
type cells struct {
	values []float64
	size   int
}

func (l cells) len() int      { return len(l.values) / l.size }
func (l cells) at(k int) cell { return l.values[k*l.size : (k+1)*l.size] }

// data is what a tree is learned from.
type data struct {
	x         []*table.Column
	byRow     cells
	leafShare float64 // the least share of the rows in a leaf
	allowance
}

// An allowance is a budget.
type allowance struct {
	use   []float64 // what each action takes of it
	limit float64   // the most that a row may take on average; infinite if there is none
}

func (a allowance) binds() bool { return a.limit < slices.Max(a.use) }

// room returns the budget of rows of that weight.
func (a allowance) room(weight float64) float64 {
	if !a.binds() {
		return math.Inf(1)
	}
	return a.limit * weight * (1 + 1e-9)
}

func (d data) newCells(n int) cells { return cells{make([]float64, n*d.byRow.size), d.byRow.size} }

func (d data) total(rows []int32) cell {
	sum := d.newCells(1).at(0)
	for _, i := range rows {
		sum.add(d.byRow.at(int(i)))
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
	screened bool // some views were passed over
	minLeaf  float64
	room     float64 // the budget, in weight
	slack    float64 // an improvement below this is rounding
}

// newSearch returns a search that cuts a number into at most so many bins.
func (d data) newSearch(rows []int32, bins int) *search {
	s := &search{data: d, rows: rows, minLeaf: max(1, math.Round(d.leafShare*float64(len(rows))))}
	s.room = d.room(d.total(rows).weight())
	for _, c := range d.x {
		views := d.viewsOf(c, rows, bins)
		s.views = append(s.views, slices.DeleteFunc(views, func(v view) bool { return v.bins < 2 })...)
	}
	for _, i := range rows {
		for _, gain := range d.byRow.at(int(i))[2:] {
			s.slack += 1e-12 * math.Abs(gain)
		}
	}
	if s.screened = len(s.views) > mostViews; s.screened {
		all := s.total(rows)
		strength := num.Map(len(s.views), func(v int) float64 { return s.contrast(&s.views[v], all) })
		order := num.Every(len(s.views))
		slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(strength[b], strength[a]) })
		s.views = num.Take(s.views, order[:mostViews])
	}
	return s
}

// below returns, for each bin of a view, the total of the rows up to it.
func (s *search) below(v *view, rows []int32) cells {
	h := s.newCells(v.bins)
	for _, i := range rows {
		h.at(int(v.bin[i])).add(s.byRow.at(int(i)))
	}
	for b := 1; b < v.bins; b++ {
		h.at(b).add(h.at(b - 1))
	}
	return h
}

func (s *search) parts(left, all cell) bool {
	return left.rows() >= s.minLeaf && all.rows()-left.rows() >= s.minLeaf
}

// contrast is the most of the gains' variance that one cut of a view explains, up to a constant.
func (s *search) contrast(v *view, all cell) (most float64) {
	below, right := s.below(v, s.rows), slices.Clone(all)
	for cut := range v.bins - 1 {
		left, explained := below.at(cut), 0.0
		right.setRest(all, left)
		if s.parts(left, all) {
			for a := 1; a < len(s.use); a++ {
				explained += left.gain(a)*left.gain(a)/left.weight() + right.gain(a)*right.gain(a)/right.weight()
			}
			most = max(most, explained)
		}
	}
	return most
}

// A stump is a split, or none, with what some actions on its sides gain and take of the budget.
type stump struct {
	split
	gain, use float64
}

// A frontier holds the best stump of some rows for each step of the budget. Those who spend are charged a price.
type frontier struct {
	steps       []stump
	room, price float64
}

func newFrontier(room, price float64) frontier {
	const steps = 96
	if math.IsInf(room, 1) {
		return frontier{make([]stump, 1), room, price}
	}
	return frontier{make([]stump, steps+1), room, price}
}

// offer tries every pair of actions on the two sides of a split.
func (s *search) offer(f frontier, at split, left, right cell) {
	for a, perLeft := range s.use {
		leftUse := perLeft * left.weight()
		leftGain := left.gain(a) - f.price*leftUse
		if a > 0 && leftGain <= 0 || leftUse > f.room {
			continue
		}
		for b, perRight := range s.use {
			rightUse := perRight * right.weight()
			rightGain, use := right.gain(b)-f.price*rightUse, max(0, leftUse+rightUse)
			if b > 0 && rightGain <= 0 || use > f.room {
				continue
			}
			if best := &f.steps[int(use/f.room*float64(len(f.steps)-1))]; leftGain+rightGain > best.gain+s.slack {
				*best = stump{at, leftGain + rightGain, use}
			}
		}
	}
}

// A fork is a root split with a stump on each side.
type fork struct {
	root, left, right split
	gain              float64
}

// bestFork returns the best tree of two levels whose root cuts a given view.
func (s *search) bestFork(root *view, rows []int32, room, price float64) (best fork) {
	below, scratch := s.below(root, rows), s.newCells(4)
	all, none, above, near, far := below.at(root.bins-1), scratch.at(0), scratch.at(1), scratch.at(2), scratch.at(3)
	sides := num.Map(root.bins-1, func(cut int) [2]frontier {
		f := [2]frontier{newFrontier(room, price), newFrontier(room, price)}
		s.offer(f[0], split{}, below.at(cut), none)
		s.offer(f[1], split{}, above.setRest(all, below.at(cut)), none)
		return f
	})
	joint := s.newCells(root.bins * (mostBins + 1))
	for k := range s.views {
		v := &s.views[k]
		s.cumulate(joint, root, v, rows)
		for cut, side := range sides {
			above.setRest(all, below.at(cut))
			if !s.parts(below.at(cut), all) {
				continue
			}
			for b := range v.bins - 1 {
				corner := joint.at(cut*v.bins + b)
				if s.parts(corner, below.at(cut)) {
					s.offer(side[0], split{v, b}, corner, far.setRest(below.at(cut), corner))
				}
				near.setRest(joint.at((root.bins-1)*v.bins+b), corner)
				if s.parts(near, above) {
					s.offer(side[1], split{v, b}, near, far.setRest(above, near))
				}
			}
		}
	}
	for cut, side := range sides {
		if !s.parts(below.at(cut), all) {
			continue
		}
		for k, left := range side[0].steps {
			for _, right := range side[1].steps[:len(side[1].steps)-k] {
				if gain := left.gain + right.gain; gain > best.gain+s.slack && left.use+right.use <= room {
					best = fork{split{root, cut}, left.split, right.split, gain}
				}
			}
		}
	}
	return best
}

// cumulate sets each cell of joint to the total of the rows up to a bin of u and a bin of v.
func (s *search) cumulate(joint cells, u, v *view, rows []int32) {
	clear(joint.values)
	for _, i := range rows {
		joint.at(int(u.bin[i])*v.bins + int(v.bin[i])).add(s.byRow.at(int(i)))
	}
	for k := range u.bins * v.bins {
		if k%v.bins > 0 {
			joint.at(k).add(joint.at(k - 1))
		}
	}
	for k := v.bins; k < u.bins*v.bins; k++ {
		joint.at(k).add(joint.at(k - v.bins))
	}
}

// twoLevels returns the best fork of some rows. Its root is the zero split if none gains anything.
func (s *search) twoLevels(ctx context.Context, rows []int32, room, price float64) (best fork, err error) {
	forks := make([]fork, len(s.views))
	err = num.For(ctx, len(forks), func(_ context.Context, v int) error {
		forks[v] = s.bestFork(&s.views[v], rows, room, price)
		return nil
	})
	for _, f := range forks {
		if f.gain > best.gain+s.slack {
			best = f
		}
	}
	return best, err
}

// grow fills in the tree below a node that has two levels or more, at a price and with no
// budget. Each split is the best when two levels are counted, so beyond two the search looks ahead.
func (s *search) grow(ctx context.Context, tree shape, node int, rows []int32, price float64) error {
	if len(rows) == 0 {
		return nil
	}
	best, err := s.twoLevels(ctx, rows, math.Inf(1), price)
	tree[node], tree[2*node], tree[2*node+1] = best.root, best.left, best.right
	if 4*node >= len(tree) || err != nil {
		return err
	}
	left, right := tree.divide(node, rows)
	return cmp.Or(s.grow(ctx, tree, 2*node, left, price), s.grow(ctx, tree, 2*node+1, right, price))
}

func (s *search) leaves(tree shape) cells {
	leaves := s.newCells(len(tree))
	for _, i := range s.rows {
		leaves.at(tree.leaf(1, i)).add(s.byRow.at(int(i)))
	}
	return leaves
}

// A plan is a tree with the best action for each leaf.
type plan struct {
	tree    shape
	leaves  cells
	actions []int
	gain    float64
}

func (s *search) plan(tree shape) plan {
	p := plan{tree: tree, leaves: s.leaves(tree)}
	packer := s.newPacker(p.leaves)
	p.gain, p.actions = packer.pack(p.leaves, -1), packer.best
	return p
}

func (p plan) action(row int32) int { return p.actions[p.tree.leaf(1, row)] }

// rule writes the tree below a node as a rule, without the splits that decide nothing. It is nil where no row arrives.
func (p plan) rule(node int) *Node {
	if leaf := node - len(p.tree); leaf >= 0 {
		if p.leaves.at(leaf).rows() == 0 {
			return nil
		}
		return &Node{Treat: new(p.actions[leaf] > 0), action: p.actions[leaf]}
	}
	yes, no := p.rule(2*node), p.rule(2*node+1)
	if yes == nil || no == nil || yes.If == nil && no.If == nil && yes.action == no.action {
		return cmp.Or(yes, no)
	}
	test, above := p.tree[node].view.test(p.tree[node].cut)
	if above {
		yes, no = no, yes
	}
	return &Node{If: &test, Then: yes, Else: no}
}
