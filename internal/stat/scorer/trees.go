package scorer

import (
	"fmt"
	"slices"
	"unique"

	"github.com/causal/causal/internal/base/kernel"
	"github.com/causal/causal/internal/base/num"
)

// NewSplit returns the split that moves the rows of a leaf whose bin, of the first few, is one that moves accepts.
// It must accept some, and not all.
func NewSplit(leaf, column, bins int, moves func(bin int) bool) Split {
	s, runs := Split{Leaf: int32(leaf), Column: int32(column)}, 0
	before := moves(bins - 1)
	for b := range bins {
		now := moves(b)
		if now && !before {
			s.First, runs = uint8(b), runs+1
		} else if before && !now {
			s.Last = uint8((b + bins - 1) % bins)
		}
		before = now
	}
	if runs == 1 {
		return s
	}
	s.First, s.Last = 0, 0
	for b := range bins {
		if moves(b) {
			s.Bins = append(s.Bins, b)
		}
	}
	return s
}

func (s Split) set() (set kernel.Set) {
	if len(s.Bins) == 0 {
		return kernel.Range(s.First, s.Last)
	}
	for _, b := range s.Bins {
		set.Add(uint8(b))
	}
	return set
}

// routes are trees made ready to score. A block's rows go through a tree's top splits together, a
// byte each, by boosting's own kernel. Only below those does each row walk down on its own.
type routes struct {
	trees  []route
	values []float64 // by tree and then by place, with room for 256 after the start of each tree's
}

// A route is one tree. Its turns leave each row in one of at most 256 places.
type route struct {
	turns  []turn
	values int     // where the places' values start
	below  []int32 // each place's node, or nil if all places are leaves
	nodes  []node
	leaves []float64
}

type turn struct {
	column int32
	from   uint8
	set    kernel.Set
}

// A node is a split. It names the nodes that stay and that move, and a leaf by its complement.
type node struct {
	column int32
	next   [2]int32
	set    kernel.Set
}

func newRoutes(trees []Tree) *routes {
	r := &routes{}
	turns := 255
	if !kernel.SIMD {
		turns = 0
	}
	for _, t := range trees {
		nodes, root := link(t)
		one, places := route{values: len(r.values)}, []int32{root}
		for grew := true; grew; { // a level at a time
			grew = false
			for p := range places {
				if places[p] >= 0 && len(one.turns) < turns {
					n := nodes[places[p]]
					one.turns = append(one.turns, turn{n.column, uint8(p), n.set})
					places[p] = n.next[0]
					places, grew = append(places, n.next[1]), true
				}
			}
		}
		if slices.Max(places) >= 0 {
			one.below, one.nodes, one.leaves = places, nodes, t.Values
		} else {
			for _, leaf := range places {
				r.values = append(r.values, t.Values[^leaf])
			}
		}
		r.trees = append(r.trees, one)
	}
	r.values = append(r.values, make([]float64, 256)...)
	return r
}

// link turns a tree's splits into nodes.
func link(t Tree) (nodes []node, root int32) {
	nodes = make([]node, len(t.Splits))
	first := num.Map(len(t.Values), func(leaf int) int32 { return ^int32(leaf) }) // each leaf's next split
	for k, s := range slices.Backward(t.Splits) {
		nodes[k] = node{s.Column, [2]int32{first[s.Leaf], first[k+1]}, s.set()}
		first[s.Leaf] = int32(k)
	}
	return nodes, first[0]
}

// prepare makes the trees of f ready to score.
func (f *Formula) prepare() {
	if len(f.Trees) == 0 {
		return
	}
	f.routes = newRoutes(f.Trees)
	if f.Members == nil && f.Slopes == nil && f.Terms == nil && f.Network == nil && f.Nudge == nil {
		for _, c := range f.Columns {
			f.steps = append(f.steps, unique.Make(fmt.Sprintf("%x", c.Steps)))
		}
	}
}

// bins returns the columns that the trees of f read, as bytes. If f has steps, x is not yet passed through them.
func (m *machine) bins(f *Formula, x [][]float64) [][]uint8 {
	const mostShared = 4096
	narrow := func(values []float64, space *stack[uint8]) []uint8 {
		codes := space.take(len(values))
		for i, v := range values {
			codes[i] = uint8(int32(v))
		}
		return codes
	}
	m.bytes.used = 0
	if f.steps == nil {
		return num.Map(len(x), func(j int) []uint8 { return narrow(x[j], &m.bytes) })
	}
	return num.Map(len(f.Columns), func(j int) []uint8 {
		key := binning{&x[f.Columns[j].From][0], f.steps[j]}
		switch {
		case m.binned[key] != nil:
		case m.inputs[key.input] && len(m.binned) < mostShared:
			m.binned[key] = narrow(m.column(f.Columns[j], x), &m.shared)
		default:
			return narrow(m.column(f.Columns[j], x), &m.bytes)
		}
		return m.binned[key]
	})
}

func (m *machine) addTrees(out []float64, r *routes, bins [][]uint8) {
	n := len(out)
	places := m.bytes.take(n)
	for t := range r.trees {
		tree := &r.trees[t]
		clear(places)
		for k := range tree.turns {
			turn := &tree.turns[k]
			kernel.Route(m.moved[:n/64], places, bins[turn.column], &turn.set, turn.from, uint8(k+1))
		}
		if tree.below == nil {
			kernel.Step(out, places, (*[256]float64)(r.values[tree.values:]))
			continue
		}
		for i, place := range places {
			at := tree.below[place]
			for at >= 0 {
				n := &tree.nodes[at]
				at = n.next[count(n.set.Has(bins[n.column][i]))]
			}
			out[i] += tree.leaves[^at]
		}
	}
}
