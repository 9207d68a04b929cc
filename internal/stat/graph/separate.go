package graph

import (
	"slices"
	"strings"
)

// reach returns the nodes at the end of an open walk from a node of from, that
// stays in within. A walk passes a collider if it is in open, and any other
// node unless it is given. The ends of a walk may be given.
func (g *Graph) reach(from, given, open, within set) set {
	// A node is entered either through an arrowhead or through a tail.
	heads, tails := g.set(), slices.Clone(from)
	doneHeads, doneTails := g.set(), g.set()
	given = given.minus(from)
	for {
		newHeads, newTails := heads.and(within).minus(doneHeads), tails.and(within).minus(doneTails)
		if newHeads.first() < 0 && newTails.first() < 0 {
			return doneHeads.or(doneTails)
		}
		doneHeads.addAll(newHeads)
		doneTails.addAll(newTails)
		for v := range newHeads.or(newTails).minus(given).all() {
			heads.addAll(g.children[v])
		}
		for v := range newHeads.and(open).or(newTails.minus(given)).all() {
			tails.addAll(g.parents[v])
			heads.addAll(g.spouses[v])
		}
	}
}

// connected returns the nodes that are d-connected to from.
func (g *Graph) connected(from, given set) set { return g.reach(from, given, given, g.every) }

// separated reports whether given d-separates x from y.
func (g *Graph) separated(x, y int, given set) bool { return !g.connected(g.set(x), given).has(y) }

// separator returns the minimal subset of allowed that d-separates x from y and
// lies nearest to y, if any subset does (van der Zander and Liśkiewicz, 2019).
func (g *Graph) separator(x, y int, allowed set) (set, bool) {
	within := g.ancestors(g.set(x, y))
	candidates := allowed.and(within).without(x, y)
	near := g.reach(g.set(y), candidates, within, within)
	if near.has(x) {
		return nil, false
	}
	near = near.and(candidates)
	return g.reach(g.set(x), near, within, within).and(near), true
}

// A step is a node on a path, with the edge that leads to it.
type step struct {
	edge string // "->", "<-" or "<->"; empty at the start
	node int
}

type path []step

// collider reports whether the path's i-th node has an arrowhead on both sides.
func (p path) collider(i int) bool {
	return i+1 < len(p) && strings.HasSuffix(p[i].edge, ">") && strings.HasPrefix(p[i+1].edge, "<")
}

func (g *Graph) write(p path) string {
	var words []string
	for _, s := range p {
		words = append(words, s.edge, g.names[s.node])
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

// openPath returns a shortest path from x to y that is open given those nodes, or nil.
func (g *Graph) openPath(x, y int, given set) path {
	open := g.ancestors(given)
	return g.search(x, y, func(at step, edge string) bool {
		if (path{at, {edge: edge}}).collider(0) {
			return open.has(at.node)
		}
		return at.edge == "" || !given.has(at.node)
	})
}

// directedPath returns a shortest directed path from x to y, or nil.
func (g *Graph) directedPath(x, y int) path {
	return g.search(x, y, func(_ step, edge string) bool { return edge == "->" })
}

// search goes breadth first from x to y, leaving a node only along the edges that pass allows.
func (g *Graph) search(x, y int, pass func(at step, edge string) bool) path {
	ways := []struct {
		edge string
		next []set
		seen set
	}{{"<-", g.parents, g.set(x)}, {"<->", g.spouses, g.set(x)}, {"->", g.children, g.set(x)}}
	for queue := []path{{{node: x}}}; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		at := p[len(p)-1]
		if at.node == y {
			return p
		}
		for _, way := range ways {
			if !pass(at, way.edge) {
				continue
			}
			for v := range way.next[at.node].minus(way.seen).all() {
				way.seen.add(v)
				queue = append(queue, append(slices.Clip(p), step{way.edge, v}))
			}
		}
	}
	return nil
}
