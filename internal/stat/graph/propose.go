package graph

// Proposals returns covariates worth reviewing for a design, the most attractive
// first. None is affected by the treatment, and none is among barred.
//
// With no instruments and no mediator the one proposal is the outcome's nearest
// observed causes, which are the optimal adjustment set if there is any.
func (e *Effect) Proposals(instruments []string, mediator string, barred []string) [][]string {
	g := e.g
	hidden, _ := g.lookup(barred)
	anchors, _ := g.lookup(append([]string{mediator}, instruments...))
	if anchors.size() == 0 {
		limited := *e
		limited.g = g.Hide(barred)
		next, _ := limited.links()
		return [][]string{g.named(next[e.y].without(e.x))}
	}
	allowed := g.observed.minus(g.descendants(g.set(e.x))).minus(hidden).without(e.y)
	cut, needed := g.cut(g.set(e.x), g.every), g.set()
	separate := func(in *Graph, from, to int, pool set) {
		if z, ok := in.separator(from, to, pool); ok {
			needed.addAll(z)
		}
	}
	for v := range anchors.all() {
		if g.names[v] != mediator {
			separate(cut, v, e.y, allowed.or(anchors))
			continue
		}
		separate(cut, e.x, v, allowed)
		separate(g.cut(g.set(v), g.every), v, e.y, allowed.with(e.x))
	}
	return [][]string{
		g.named(needed.minus(anchors).without(e.x)),
		g.named(g.ancestors(anchors.with(e.y)).and(allowed).minus(anchors)),
	}
}
