package graph

import (
	"slices"

	"github.com/causal/causal/internal/base/fault"
)

// An Effect is a graph with a treatment and an outcome chosen.
type Effect struct {
	g    *Graph
	x, y int
	// causal holds the nodes after x on the directed paths to y, and forbidden
	// holds x, y and whatever descends from a causal node.
	causal, forbidden set
	// backdoor is g without the first edge of each directed path from x to y.
	backdoor *Graph
}

// Effect chooses the treatment and the outcome.
func (g *Graph) Effect(treatment, outcome string) (*Effect, error) {
	x, err := g.measured("treatment", treatment)
	if err != nil {
		return nil, err
	}
	y, err := g.measured("outcome", outcome)
	if err != nil {
		return nil, err
	}
	if x == y {
		return nil, fault.New("%q is both the treatment and the outcome", treatment).Try("choose two different nodes")
	}
	causal := g.descendants(g.set(x)).and(g.ancestors(g.set(y))).without(x)
	return &Effect{g, x, y, causal, g.descendants(causal).with(x, y), g.cut(g.set(x), causal)}, nil
}

// possible reports whether the graph has a directed path from the treatment to the outcome.
func (e *Effect) possible() bool { return e.causal.has(e.y) }

// adjusts is the adjustment criterion of Shpitser, VanderWeele and Robins
// (2010), which the backdoor criterion implies and which is also necessary.
func (e *Effect) adjusts(z set) bool {
	return !z.meets(e.forbidden) && e.backdoor.separated(e.x, e.y, z)
}

// links returns an undirected graph over the treatment, the outcome and those
// of their ancestors that may be adjusted for, whose separators of treatment
// and outcome are the adjustment sets: the moral graph of the backdoor graph,
// with each other node removed and its neighbours joined.
func (e *Effect) links() (next []set, nodes set) {
	within := e.g.ancestors(e.g.set(e.x, e.y))
	nodes = within.and(e.g.observed).minus(e.forbidden).with(e.x, e.y)
	next = make([]set, len(e.g.names))
	for v := range nodes.all() {
		next[v] = e.backdoor.reach(e.g.set(v), nodes, within, within).and(nodes).without(v)
	}
	return next, nodes
}

// AdjustmentSets returns at most limit minimal adjustment sets, and whether
// those are all. Each comes from an earlier one by pushing one of its nodes
// toward the outcome (Berry, Bordat and Cogis, 2000), small sets first.
func (e *Effect) AdjustmentSets(limit int) (sets [][]string, complete bool) {
	next, nodes := e.links()
	if next[e.x].has(e.y) {
		return [][]string{}, true
	}
	// beyond returns the minimal separator within a separator.
	beyond := func(wall set) set {
		return neighbours(closure(e.g.set(e.y), next, nodes.minus(wall)), next)
	}
	var found []set
	waiting := []set{beyond(next[e.x])}
	seen := map[string]bool{waiting[0].key(): true}
	for len(waiting) > 0 && len(found) < limit {
		slices.SortStableFunc(waiting, func(a, b set) int { return a.size() - b.size() })
		z := waiting[0]
		found, waiting = append(found, z), waiting[1:min(len(waiting), limit+2)]
		for v := range z.minus(next[e.y]).all() {
			if pushed := beyond(z.or(next[v])); !seen[pushed.key()] {
				seen[pushed.key()], waiting = true, append(waiting, pushed)
			}
		}
	}
	return e.g.listed(found), len(waiting) == 0
}

// optimalSet returns the adjustment set with the least asymptotic variance, or
// nil if there is no adjustment set (Smucler, Sapienza and Rotnitzky, 2022).
// Without latent nodes it is the best of all sets. With them no set need be
// best for every distribution, and it is the best of those made of ancestors
// of the treatment or the outcome.
func (e *Effect) optimalSet() []string {
	next, _ := e.links()
	if next[e.y].has(e.x) {
		return nil
	}
	return e.g.named(next[e.y])
}
