package graph

import "slices"

// An Independence says that X tells nothing about Y once the nodes in Given are known.
type Independence struct {
	X     string   `json:"x"`
	Y     string   `json:"y"`
	Given []string `json:"given"`
	Test  *Test    `json:"test,omitempty"`
}

func (in Independence) String() string {
	if len(in.Given) == 0 {
		return in.X + " ⊥ " + in.Y
	}
	return in.X + " ⊥ " + in.Y + " | " + join(in.Given)
}

// Independences returns one independence, with a minimal set to condition on,
// for each pair of observed nodes that has one. Of the total, it returns at
// most limit: those that need the fewest nodes to be sure of separation.
func (g *Graph) Independences(limit int) (implied []Independence, total int) {
	g = g.project()
	ancestors := make([]set, len(g.names))
	type pair struct{ x, y, size int }
	var pairs []pair
	for y := range g.every.all() {
		ancestors[y] = g.ancestors(g.set(y))
		for x := range g.every.minus(g.parents[y]).minus(g.spouses[y]).all() {
			if x >= y {
				break
			}
			if blanket := g.blanket(y, ancestors[x].or(ancestors[y])); !blanket.has(x) {
				pairs = append(pairs, pair{x, y, blanket.size()})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return a.size - b.size })
	implied = []Independence{}
	for _, p := range pairs[:min(limit, len(pairs))] {
		given, _ := g.separator(p.x, p.y, g.every)
		implied = append(implied, Independence{X: g.names[p.x], Y: g.names[p.y], Given: g.named(given)})
	}
	slices.SortStableFunc(implied, func(a, b Independence) int { return len(a.Given) - len(b.Given) })
	return implied, len(pairs)
}
