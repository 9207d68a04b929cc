package graph

import (
	"fmt"
	"slices"
)

// identify writes P(y | do(x)) in terms of the observed distribution, or says
// why that can't be done. It is the ID algorithm in the form of Tian and Pearl
// (2002), which is complete (Shpitser and Pearl, 2006; Huang and Valtorta, 2006).
//
// A district is a set of nodes joined by bidirected edges, and its kernel is
// its distribution when every other node is set by intervention. The effect is
// a sum of products of the kernels of the districts that remain among the
// outcome's ancestors once the treatment is gone.
func (e *Effect) identify() (formula []*term, whyNot string) {
	g := e.g.project()
	relevant := g.ancestors(g.set(e.y))
	remaining := closure(g.set(e.y), g.parents, g.every.without(e.x))
	for left := remaining; left.first() >= 0; {
		district := closure(g.set(left.first()), g.spouses, remaining)
		kernel, hedge := g.kernel(district, relevant)
		if hedge != nil {
			return nil, e.explainHedge(g, district, hedge)
		}
		formula, left = append(formula, kernel...), left.minus(district)
	}
	return sum(remaining.without(e.y), formula), ""
}

// kernel returns the kernel of target, starting from that of its district among
// the relevant nodes. It sums out what is not an ancestor of target, keeps the
// district that holds target, and repeats. If that stalls, it returns the set
// at which it did, which with target forms a hedge.
func (g *Graph) kernel(target, relevant set) (factors []*term, hedge set) {
	district := closure(target, g.spouses, relevant)
	earlier := g.set()
	for v := range relevant.all() {
		earlier.add(v)
		if district.has(v) {
			factors = append(factors, probability(g.set(v), g.blanket(v, earlier)))
		}
	}
	for !slices.Equal(district, target) {
		kept := closure(target, g.parents, district)
		if slices.Equal(kept, district) {
			return nil, district
		}
		factors = sum(district.minus(kept), factors)
		if district = closure(target, g.spouses, kept); !slices.Equal(district, kept) {
			factors = conditionals(factors, kept, district)
		}
	}
	return factors, nil
}

// blanket returns the nodes that separate v from the rest of an ancestral set
// in which it has no children: its district there, and that district's parents.
func (g *Graph) blanket(v int, within set) set {
	district := closure(g.set(v), g.spouses, within)
	return neighbours(district, g.parents).or(district).without(v)
}

// conditionals splits a distribution over nodes by the chain rule, and returns the factors of those wanted.
func conditionals(joint []*term, nodes, wanted set) []*term {
	var factors []*term
	for _, v := range slices.Backward(slices.Collect(nodes.all())) {
		only := make(set, len(nodes)).with(v)
		with, rest := mentioning(joint, v)
		margin := sum(only, with)
		if wanted.has(v) {
			factors = append(factors, conditional(only, with, margin)...)
		}
		joint = slices.Concat(rest, margin)
	}
	slices.Reverse(factors)
	return factors
}

func (e *Effect) explainHedge(g *Graph, district, hedge set) string {
	child := g.children[e.x].and(hedge).first()
	inside := *g
	inside.spouses = make([]set, len(g.names))
	for v := range inside.spouses {
		inside.spouses[v] = g.spouses[v].and(hedge)
	}
	chain := inside.search(e.x, child, func(_ step, edge string) bool { return edge == "<->" })
	return fmt.Sprintf("Hidden common causes link %s to %s, which it affects on the way to the outcome: %s. "+
		"Models that agree on all observed data can then disagree on the effect (%s and %s form a hedge).",
		g.names[e.x], g.names[child], g.write(chain), Braces(g.named(hedge)), Braces(g.named(district)))
}
