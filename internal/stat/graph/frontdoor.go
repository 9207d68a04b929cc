package graph

import "slices"

// frontdoorWork bounds the search for minimal frontdoor sets, which can take
// time exponential in the graph's size. It counts nodes visited, not time, so
// that the answer is the same on every machine.
const frontdoorWork = 1_500_000

// FrontdoorSets returns at most limit minimal sets that meet Pearl's frontdoor
// criterion, and whether those are all.
func (e *Effect) FrontdoorSets(limit int) (sets [][]string, complete bool) {
	if !e.possible() {
		return [][]string{}, true
	}
	g := e.g
	confounded := g.cut(g.set(e.x), g.every).connected(g.set(e.x), g.set())
	allowed := g.ancestors(g.set(e.y)).and(g.observed).minus(confounded).without(e.y)
	search := frontdoorSearch{Effect: e, work: frontdoorWork}

	// Any other minimal set lacks some node of each one found, so leaving out
	// each of those nodes in turn reaches them all.
	var found []set
	seen := map[string]bool{}
	for queue := []set{allowed}; len(queue) > 0; queue = queue[1:] {
		if search.work < 0 {
			return g.listed(found), false
		}
		pool, ok := search.largest(queue[0])
		if !ok || seen[pool.key()] {
			continue
		}
		seen[pool.key()] = true
		i := slices.IndexFunc(found, func(m set) bool { return m.minus(pool).first() < 0 })
		if i < 0 {
			if len(found) == limit {
				return g.listed(found), false
			}
			i, found = len(found), append(found, search.shrink(pool))
		}
		for v := range found[i].all() {
			queue = append(queue, pool.without(v))
		}
	}
	return g.listed(found), true
}

type frontdoorSearch struct {
	*Effect
	work int
}

// largest returns the largest frontdoor set within pool, none of whose nodes is
// confounded with the treatment. A node with an open backdoor path to the
// outcome has one in every smaller set too, and so can be dropped for good.
func (s *frontdoorSearch) largest(pool set) (set, bool) {
	g := s.g
	for s.intercepts(pool) {
		s.work -= 3 * len(g.names)
		exposed := g.cut(pool, g.every).connected(g.set(s.y), g.set(s.x))
		if !exposed.meets(pool) {
			return pool, true
		}
		pool = pool.minus(exposed)
	}
	s.work -= len(g.names)
	return nil, false
}

// shrink returns a minimal frontdoor set within a frontdoor set.
func (s *frontdoorSearch) shrink(pool set) set {
	for v := range slices.Clone(pool).all() {
		if pool.has(v) {
			if smaller, ok := s.largest(pool.without(v)); ok {
				pool = smaller
			}
		}
	}
	return pool
}

// intercepts reports whether every directed path from the treatment to the outcome meets m.
func (e *Effect) intercepts(m set) bool {
	return !closure(e.g.set(e.x), e.g.children, e.causal.minus(m)).has(e.y)
}
