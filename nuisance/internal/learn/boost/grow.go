package boost

import (
	"context"

	"github.com/causal/causal/internal/base/kernel"
	"github.com/causal/causal/nuisance/internal/learn/boost/arena"
)

// A grower grows one tree after another on the same rows. It keeps no list of
// each leaf's rows, only each row's leaf: a split scans those bytes, which costs
// less than moving indices while leaves are few.
type grower struct {
	gradients
	*histograms
	options Options

	leafOf []uint8  // by the fit's row
	bag    []uint64 // marks the training rows that this tree learns from
	moved  []uint64 // marks the rows that the last split moved
	rows   []int32  // lists those that are in the bag

	leaves []leaf
	splits []split // splits[k] made leaves[k+1]
	root   []int64 // the first histogram of the next tree, if it is known
	levels []level // scratch for splitting a category
}

// A leaf is a node that has not been split.
type leaf struct {
	sum       int64 // packed
	rows      int
	depth     int
	floor     float64 // the least hessian of a child, in units
	histogram []int64 // nil if no use for it is foreseen
	best      cut
}

// A split moved the rows in some bins of a feature from a leaf to a new one.
type split struct {
	leaf, feature int
	bins          kernel.Set
}

func newGrower(p *problem, train, held []int32) *grower {
	g := &grower{histograms: newHistograms(p, train, held), options: p.Options}
	g.packed, g.rows = arena.Make[int64](p.memory, len(train)), arena.Make[int32](p.memory, len(train)+64+kernel.Slack)
	g.leafOf, g.moved = arena.Make[uint8](p.memory, g.padded), arena.Make[uint64](p.memory, g.padded/64)
	g.leaves = make([]leaf, 0, p.Leaves)
	g.bag = arena.Make[uint64](p.memory, (len(train)+63)/64)
	for w := range g.bag {
		g.bag[w] = ^uint64(0)
	}
	g.bag[len(g.bag)-1] = lastWord(len(train))
	return g
}

// lastWord marks the rows, of n, that the last word of a bit set holds.
func lastWord(n int) uint64 { return ^uint64(0) >> (-n & 63) }

// grow splits the leaf with the most to gain until none gains or the tree is full.
func (g *grower) grow(ctx context.Context) error {
	g.plant(ctx)
	for len(g.leaves) < g.options.Leaves && ctx.Err() == nil {
		best := 0
		for l := range g.leaves {
			if g.leaves[l].best.gain > g.leaves[best].best.gain {
				best = l
			}
		}
		if g.leaves[best].best.gain <= 0 {
			break
		}
		g.divide(ctx, best)
	}
	return ctx.Err()
}

// plant starts a tree with all rows in one leaf.
func (g *grower) plant(ctx context.Context) {
	for l := range g.leaves {
		g.release(g.leaves[l].histogram)
	}
	clear(g.leafOf)
	root := leaf{rows: len(g.packed), histogram: g.root}
	g.kept = false
	if g.root == nil {
		g.rows = kernel.Rows(g.rows, g.bag, g.bag, len(g.packed))
		root.rows, root.histogram = len(g.rows), g.build(ctx, g.rows, g.packed)
	} else if g.keeps() {
		kernel.Keep(g.matrix, g.stride, g.packed)
	}
	g.kept = g.keeps()
	root.sum = g.layout.total(root.histogram)
	g.leaves, g.splits, g.root = append(g.leaves[:0], root), g.splits[:0], nil
	g.consider(&g.leaves[0])
}

// divide moves the lighter side of a leaf's best cut to a new leaf. Only that
// side's histogram is built; what is left of the parent's is the other's.
func (g *grower) divide(ctx context.Context, l int) {
	parent, next := &g.leaves[l], uint8(len(g.leaves))
	s, sum := g.lighterSide(l)
	codes := g.codes[s.feature]
	kernel.Route(g.moved, g.leafOf, codes, &s.bins, uint8(l), next)
	g.rows = kernel.Rows(g.rows, g.moved, g.bag, int(int64(parent.rows)*(sum&g.mask())/(parent.sum&g.mask())))
	rows := len(g.rows)

	// The search knows hessians, not rows. Where they mislead it, take the split back and ask for more.
	if least := g.options.MinLeaf; min(rows, parent.rows-rows) < least {
		kernel.Route(g.moved, g.leafOf, codes, &s.bins, next, uint8(l))
		parent.floor = max(parent.floor, float64(sum&g.mask()))*1.1 + 1
		parent.best = g.search(parent)
		return
	}

	parent.sum, parent.rows, parent.depth = parent.sum-sum, parent.rows-rows, parent.depth+1
	g.leaves, g.splits = append(g.leaves, leaf{sum: sum, rows: rows, depth: parent.depth}), append(g.splits, s)
	child := &g.leaves[next]
	if g.divisible(parent) || g.divisible(child) || g.shiftsRoot() {
		child.histogram = g.build(ctx, g.rows, g.packed)
		kernel.Subtract(parent.histogram, child.histogram)
	}
	g.consider(parent)
	g.consider(child)
}

func (g *grower) divisible(l *leaf) bool {
	return len(g.leaves) < g.options.Leaves && l.depth < g.options.Depth && l.rows/2 >= g.options.MinLeaf
}

// consider finds a new leaf's best cut.
func (g *grower) consider(l *leaf) {
	l.best = cut{}
	if g.divisible(l) {
		l.floor = max(1, (float64(g.options.MinLeaf)-0.5)*float64(l.sum&g.mask())/float64(l.rows))
		l.best = g.search(l)
	}
}

// shiftsRoot reports whether the leaves' histograms can give the next root's,
// and for less than a pass over the rows.
func (g *grower) shiftsRoot() bool {
	return g.shift < 32 && g.options.Depth >= g.options.Leaves && len(g.packed) > 100*g.options.Leaves
}

// shiftRoot finds the next root's histogram, given what was added to each leaf's packed residuals.
func (g *grower) shiftRoot(changes []int64) {
	if !g.shiftsRoot() {
		return
	}
	g.root = g.acquire()
	clear(g.root)
	for l, change := range changes {
		kernel.AddShifted(g.root, g.leaves[l].histogram, g.mask(), -change)
	}
}
