package tree

import (
	"container/heap"
	"context"
	"math/rand/v2"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/nuisance/internal/learn/bin"
)

// A Grower grows one tree at a time, and takes the rows to predict through each split with it.
type Grower struct {
	*Problem
	shape  Shape
	prior  float64
	random *rand.Rand

	examples, spareExamples []example
	asked, spareAsked       []question
	values                  []float64
	order                   []int // the features, shuffled as they are drawn
	bins                    [256]sums
	levels                  []uint8
	record                  record
}

// An example is a training row, with its weight and its centred target.
type example struct {
	row            int32
	weight, target float64
}

// A question is one prediction to make: of Rows[row] under At[at].
type question struct{ row, at int32 }

// A node owns a stretch of the examples and of the questions.
type node struct {
	examples []example
	asked    []question
	total    sums
	best     cut
	leaf     int // its number in the record
}

// NewGrower returns a grower for one thread. A leaf of a binary target counts
// prior rows at the overall mean, so that no probability is 0 or 1.
func (p *Problem) NewGrower(shape Shape, prior float64) *Grower {
	if !p.data.Binary {
		prior = 0
	}
	n, size := len(p.data.Train), p.Size()
	return &Grower{
		Problem: p, shape: shape, prior: prior, values: make([]float64, size),
		examples: make([]example, n), spareExamples: make([]example, n),
		asked: make([]question, size), spareAsked: make([]question, size),
	}
}

// Grow fits a tree to the training rows that keep accepts. It returns the
// predictions less the mean target, which are valid until the next call.
func (g *Grower) Grow(ctx context.Context, keep func(row int32) bool, seed num.Seed) ([]float64, error) {
	g.random = seed.Rand()
	g.order = num.Map(len(g.features), func(f int) int { return f })
	g.record.reset()
	err := g.growFrom(ctx, g.newNode(g.rootExamples(keep), g.rootQuestions()))
	// A scorer needs the nodes that nobody asks about too. They come last, so as to take none of the others' draws.
	g.record.finishing = true
	for k := 0; k < len(g.record.unasked) && err == nil; k++ {
		n := g.record.unasked[k]
		n.best = g.search(&n)
		err = g.growFrom(ctx, n)
	}
	return g.values, err
}

func (g *Grower) growFrom(ctx context.Context, root node) error {
	open := queue{root}
	for leaves := 1; len(open) > 0; {
		if err := ctx.Err(); err != nil {
			return err
		}
		n := open.take(g.shape.Leaves > 0)
		if n.best.gain <= 0 || leaves == g.shape.Leaves {
			if g.query.Keep && g.divisible(&n) && !g.matters(&n) {
				g.record.unasked = append(g.record.unasked, n)
			} else {
				g.answer(n)
			}
			continue
		}
		leaves++
		for _, child := range g.divide(n) {
			open.add(child, g.shape.Leaves > 0)
		}
	}
	return nil
}

func (g *Grower) rootExamples(keep func(row int32) bool) []example {
	examples := g.examples[:0]
	for _, row := range g.data.Train {
		if keep(row) {
			examples = append(examples, example{row, num.Weight(g.data.W, row) / g.meanWeight, g.data.Y[row] - g.mean})
		}
	}
	return examples
}

func (g *Grower) rootQuestions() []question {
	asked := g.asked[:0]
	for at := range g.query.At {
		for row := range g.query.Rows {
			asked = append(asked, question{int32(row), int32(at)})
		}
	}
	return asked
}

func (g *Grower) newNode(examples []example, asked []question) node {
	n := node{examples: examples, asked: asked}
	for _, e := range examples {
		n.total.add(e)
	}
	if g.divisible(&n) && g.matters(&n) {
		n.best = g.search(&n)
	}
	return n
}

func (g *Grower) divisible(n *node) bool { return len(n.examples)/2 >= g.shape.MinLeaf }

// matters reports whether to grow a node now. Without a limit on leaves, one that nobody asks about affects nothing.
func (g *Grower) matters(n *node) bool {
	return len(n.asked) > 0 || g.shape.Leaves > 0 || g.record.finishing
}

func (g *Grower) divide(n node) [2]node {
	f, side := g.features[n.best.feature], &n.best.bins
	e := partition(n.examples, g.spareExamples, func(e example) int { return side.has(f.Codes[e.row]) })
	q := partition(n.asked, g.spareAsked, func(q question) int { return side.has(g.code(f, q)) })
	moved, stayed := g.newNode(n.examples[:e], n.asked[:q]), g.newNode(n.examples[e:], n.asked[q:])
	if g.query.Keep {
		moved.leaf, stayed.leaf = g.record.split(n.leaf, n.best.feature, *side), n.leaf
	}
	return [2]node{moved, stayed}
}

func (g *Grower) code(f bin.Feature, q question) uint8 {
	return f.At(g.query.Rows[q.row], g.query.At[q.at])
}

// partition moves the items for which first is 1 to the front, in order and
// without a branch, and returns their number.
func partition[T any](items, spare []T, first func(T) int) int {
	front, back := 0, 0
	for _, item := range items {
		is := first(item)
		items[front], spare[back] = item, item
		front, back = front+is, back+1-is
	}
	copy(items[front:], spare[:back])
	return front
}

// answer gives a leaf's questions its mean. In a pooled fit each arm that is
// present has its own, or a tree that never splits on the arm would find no effect.
func (g *Grower) answer(n node) {
	var arms [bin.MaxArms]sums
	byArm := g.arm >= 0 && g.features[g.arm].Count <= bin.MaxArms
	if byArm {
		for _, e := range n.examples {
			arms[g.features[g.arm].Codes[e.row]].add(e)
		}
	}
	mean := func(arm uint8) float64 {
		s := n.total
		if arms[arm].rows > 0 {
			s = arms[arm]
		}
		if s.rows == 0 {
			return 0
		}
		return s.target / (s.weight + g.prior*s.weight/float64(s.rows))
	}
	for _, q := range n.asked {
		arm := uint8(0)
		if byArm {
			arm = g.code(g.features[g.arm], q)
		}
		g.values[int(q.at)*len(g.query.Rows)+int(q.row)] = mean(arm)
	}
	if g.query.Keep {
		g.keepLeaf(n.leaf, byArm, mean)
	}
}

// A queue holds the open nodes. A tree of limited size takes the best first;
// otherwise the order is free, and the latest node's rows are still in cache.
type queue []node

func (q *queue) add(n node, ranked bool) {
	*q = append(*q, n)
	if ranked {
		heap.Fix(q, len(*q)-1)
	}
}

func (q *queue) take(ranked bool) node {
	last := len(*q) - 1
	if ranked {
		return heap.Pop(q).(node)
	}
	n := (*q)[last]
	*q = (*q)[:last]
	return n
}

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].best.gain > q[j].best.gain }
func (q queue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(n any)        { *q = append(*q, n.(node)) }
func (q *queue) Pop() any          { return q.take(false) }
