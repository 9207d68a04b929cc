package graph

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A world is a small graph held apart from the code under test. Bidirected
// edges are latent nodes of their own, sets are bit masks, and every question is
// answered by walking every path.
type world struct {
	n        int      // named nodes, called v0, v1, ...; those that stand for bidirected edges follow
	parents  []uint32 // a named node's named parents have lower numbers
	observed uint32
	text     string
}

func randomWorld(r *rand.Rand, most int) world {
	w := world{n: 3 + r.IntN(most-2)}
	w.parents = make([]uint32, w.n)
	var statements []string
	density, confounding := 0.2+0.4*r.Float64(), 0.25*r.Float64()
	chain := r.IntN(3) == 0 // long chains with much confounding give the hardest formulas
	if chain {
		density, confounding = 0.08, 0.3
	}
	for v := range w.n {
		statements = append(statements, name(v))
		if r.Float64() < 0.15 && bits.OnesCount32(w.observed) >= 2 {
			statements[len(statements)-1] += " [latent]"
		} else {
			w.observed |= 1 << v
		}
		for u := range v {
			if r.Float64() < density || chain && u == v-1 {
				w.parents[v] |= 1 << u
				statements = append(statements, name(u)+" -> "+name(v))
			}
			if r.Float64() < confounding && len(w.parents) < w.n+5 && (!chain || u < v-1) {
				w.parents[u] |= 1 << len(w.parents)
				w.parents[v] |= 1 << len(w.parents)
				w.parents = append(w.parents, 0)
				statements = append(statements, name(u)+" <-> "+name(v))
			}
		}
	}
	r.Shuffle(len(statements), func(i, j int) { statements[i], statements[j] = statements[j], statements[i] })
	w.text = "dag { " + strings.Join(statements, "; ") + " }"
	return w
}

// name runs against the causal order, so that the parser must sort.
func name(v int) string { return string(rune('z' - v)) }

func members(mask uint32) []int { return slices.Collect(set{uint64(mask)}.all()) }

func names(mask uint32) []string {
	out := []string{}
	for _, v := range members(mask) {
		out = append(out, name(v))
	}
	slices.Sort(out)
	return out
}

func mask(names ...string) (m uint32) {
	for _, n := range names {
		m |= 1 << ('z' - n[0])
	}
	return m
}

func subsets(of uint32) []uint32 {
	all := []uint32{0}
	for s := of; s != 0; s = (s - 1) & of {
		all = append(all, s)
	}
	return all
}

func (w world) edge(from, to int) bool { return w.parents[to]>>from&1 != 0 }

func (w world) below(v int) uint32 {
	found := uint32(1) << v
	for child := range w.parents {
		if w.edge(v, child) {
			found |= w.below(child)
		}
	}
	return found
}

func (w world) cutOut(from uint32) world {
	w.parents = slices.Clone(w.parents)
	for v := range w.parents {
		w.parents[v] &^= from
	}
	return w
}

func (w world) paths(trail []int, y int) (all [][]int) {
	at := trail[len(trail)-1]
	if at == y {
		return [][]int{slices.Clone(trail)}
	}
	for v := range w.parents {
		if (w.edge(at, v) || w.edge(v, at)) && !slices.Contains(trail, v) {
			all = append(all, w.paths(append(trail, v), y)...)
		}
	}
	return all
}

func (w world) open(p []int, given uint32) bool {
	for i := 1; i+1 < len(p); i++ {
		collider := w.edge(p[i-1], p[i]) && w.edge(p[i+1], p[i])
		if collider && w.below(p[i])&given == 0 || !collider && given>>p[i]&1 != 0 {
			return false
		}
	}
	return true
}

func (w world) directed(p []int) bool {
	for i := 1; i < len(p); i++ {
		if !w.edge(p[i-1], p[i]) {
			return false
		}
	}
	return true
}

// separation returns a test of whether a set d-separates x from y.
func (w world) separation(x, y int) func(given uint32) bool {
	paths := w.paths([]int{x}, y)
	return func(given uint32) bool {
		return !slices.ContainsFunc(paths, func(p []int) bool { return w.open(p, given) })
	}
}

// adjustment returns the adjustment criterion, as its authors state it.
func (w world) adjustment(x, y int) func(z uint32) bool {
	paths := w.paths([]int{x}, y)
	return func(z uint32) bool {
		return !slices.ContainsFunc(paths, func(p []int) bool {
			if w.directed(p) {
				return w.below(p[1])&z != 0
			}
			return w.open(p, z)
		})
	}
}

// minimal returns the subsets that pass and have no subset that does.
func minimal(of uint32, pass func(uint32) bool) []string {
	valid := slices.DeleteFunc(subsets(of), func(s uint32) bool { return !pass(s) })
	out := []string{}
	for _, s := range valid {
		if !slices.ContainsFunc(valid, func(t uint32) bool { return t != s && t&^s == 0 }) {
			out = append(out, Braces(names(s)))
		}
	}
	slices.Sort(out)
	return out
}

func sortedSets(sets [][]string) []string { return slices.Sorted(slices.Values(lines(sets, Braces))) }

// eachEffect runs check on seeded random graphs, with a treatment and an outcome drawn from each.
func eachEffect(t *testing.T, count, nodes int, check func(r *rand.Rand, w world, x, y int, e *Effect) error) {
	t.Helper()
	r := rand.New(rand.NewPCG(1, 2))
	for range count {
		w := randomWorld(r, nodes)
		observed := members(w.observed)
		i := r.IntN(len(observed) - 1)
		x, y := observed[i], observed[max(i+1+r.IntN(len(observed)-i-1), len(observed)-1-r.IntN(2))]
		if r.IntN(20) == 0 {
			x, y = y, x
		}
		if err := check(r, w, x, y, effect(t, w.text, name(x), name(y))); err != nil {
			t.Fatalf("%s on %s in %s: %v", name(x), name(y), w.text, err)
		}
	}
}

func effect(t testing.TB, text, treatment, outcome string) *Effect {
	t.Helper()
	g, err := Parse("graph", text)
	if err != nil {
		t.Fatal(err)
	}
	e, err := g.Effect(treatment, outcome)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func differ(what string, got, want []string) error {
	if !slices.Equal(got, want) {
		return fmt.Errorf("%s = %v, want %v", what, got, want)
	}
	return nil
}
