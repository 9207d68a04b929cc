// Package graph reads causal graphs and says what they allow: what to adjust
// for, which instruments and frontdoor sets exist, whether an effect is
// identified at all, and which independences the data should show.
//
// Start with [Parse], then [Graph.Effect].
package graph

import (
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/pipeline/result"
)

// A Graph is a directed acyclic graph, some of whose nodes are latent, with
// bidirected edges for unnamed hidden causes. It is immutable.
type Graph struct {
	// Exposures, Outcomes and Adjusted are the nodes that the text marks so.
	Exposures, Outcomes, Adjusted []string

	names []string // in topological order, so a cause has a lower number than its effects
	index map[string]int
	edges
	every, observed set
}

// edges holds each node's neighbours. Spouses share a bidirected edge.
type edges struct {
	parents, children, spouses []set
}

func newEdges(n int) edges {
	sets := func() []set {
		out := make([]set, n)
		for v := range out {
			out[v] = make(set, (n+63)/64)
		}
		return out
	}
	return edges{sets(), sets(), sets()}
}

func (e edges) direct(from, to int) {
	e.children[from].add(to)
	e.parents[to].add(from)
}

func (e edges) confound(u, v int) {
	e.spouses[u].add(v)
	e.spouses[v].add(u)
}

// cut returns g without the directed edges that lead from one set into the other.
func (g *Graph) cut(from, to set) *Graph {
	out := *g
	out.parents, out.children = slices.Clone(g.parents), slices.Clone(g.children)
	for v := range from.all() {
		out.children[v] = g.children[v].minus(to)
	}
	for v := range neighbours(from, g.children).or(from).and(to).all() {
		out.parents[v] = g.parents[v].minus(from)
	}
	return &out
}

func (g *Graph) set(nodes ...int) set { return make(set, len(g.every)).with(nodes...) }

// ancestors and descendants include the nodes themselves.
func (g *Graph) ancestors(of set) set   { return closure(of, g.parents, g.every) }
func (g *Graph) descendants(of set) set { return closure(of, g.children, g.every) }

// named returns the members' names, sorted and never nil.
func (g *Graph) named(s set) []string {
	names := []string{}
	for v := range s.all() {
		names = append(names, g.names[v])
	}
	slices.Sort(names)
	return names
}

// listed names several sets, the smallest first.
func (g *Graph) listed(sets []set) [][]string {
	lists := make([][]string, len(sets))
	for i, s := range sets {
		lists[i] = g.named(s)
	}
	slices.SortFunc(lists, func(a, b []string) int {
		if len(a) != len(b) {
			return len(a) - len(b)
		}
		return slices.Compare(a, b)
	})
	return lists
}

// lookup returns the named nodes, and the names that are not in the graph.
func (g *Graph) lookup(names []string) (found set, absent []string) {
	found = g.set()
	for _, name := range names {
		if v, ok := g.index[name]; ok {
			found.add(v)
		} else {
			absent = append(absent, name)
		}
	}
	return found, absent
}

// measured returns the node that plays a role, which it can only do if it is observed.
func (g *Graph) measured(role, name string) (int, error) {
	v, ok := g.index[name]
	if !ok {
		return 0, fault.New("the %s %q is not a node of the graph", role, name).
			Try("%s", fault.Suggest(name, g.named(g.every)))
	}
	if !g.observed.has(v) {
		return 0, fault.New("the %s %q is latent in the graph", role, name).
			Try("choose an observed node, or take away its latent mark")
	}
	return v, nil
}

// Has reports whether name is a node.
func (g *Graph) Has(name string) bool {
	_, ok := g.index[name]
	return ok
}

// Observed returns the names of the nodes that are not latent, sorted.
func (g *Graph) Observed() []string { return g.named(g.observed) }

// Latent returns the names of the latent nodes, sorted.
func (g *Graph) Latent() []string { return g.named(g.every.minus(g.observed)) }

// Hide returns g with the named nodes latent too.
func (g *Graph) Hide(names []string) *Graph {
	hidden, _ := g.lookup(names)
	out := *g
	out.observed = g.observed.minus(hidden)
	return &out
}

// project returns the latent projection of g (Verma and Pearl, 1990): the
// graph over the observed nodes with the same separations and causal effects.
func (g *Graph) project() *Graph {
	latent := g.every.minus(g.observed)
	out := *g
	out.every, out.edges = g.observed, newEdges(len(g.names))
	sources := make([]set, len(g.names)) // a node, and the latent nodes that reach it unseen
	for v := range g.observed.all() {
		sources[v] = closure(g.set(v), g.parents, latent)
		for parent := range neighbours(sources[v], g.parents).all() {
			out.direct(parent, v)
		}
		linked := neighbours(sources[v], g.spouses).or(sources[v])
		for u := range g.observed.all() {
			if u < v && linked.meets(sources[u]) {
				out.confound(u, v)
			}
		}
	}
	return &out
}

// Figure draws the graph, with the roles given by name.
func (g *Graph) Figure(roles map[string]string) *result.Figure {
	figure := &result.Figure{Name: "graph", Title: "The causal graph", Layout: result.Network}
	for v, name := range g.names {
		figure.Nodes = append(figure.Nodes, result.Node{Name: name, Role: roles[name], Hidden: !g.observed.has(v)})
		for parent := range g.parents[v].all() {
			figure.Edges = append(figure.Edges, result.Edge{From: g.names[parent], To: name})
		}
		for spouse := range g.spouses[v].all() {
			if spouse < v {
				figure.Edges = append(figure.Edges, result.Edge{From: g.names[spouse], To: name, Mutual: true})
			}
		}
	}
	return figure
}

// Braces writes names as a set.
func Braces(names []string) string { return "{" + strings.Join(names, ", ") + "}" }
