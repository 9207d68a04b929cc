package graph

import (
	"maps"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/cell"
	"github.com/causal/causal/internal/base/fault"
)

// A draft is a graph as it is read, with nodes numbered in order of appearance.
type draft struct {
	source
	names            []string
	index            map[string]int
	marks            []marks
	directed, mutual map[[2]int]int // the offset at which each edge is first given
}

type marks struct{ latent, dashed, exposure, outcome, adjusted bool }

// flags are the attributes without a value that a node may have.
var flags = slices.Concat(hiding, []string{"exposure", "treatment", "source", "outcome", "target", "adjusted"})

// hiding are the flags that say whether a node is measured.
var hiding = []string{"latent", "unobserved", "hidden", "observed"}

// readSwitch reads an attribute's value as true or false. Any other value leaves it on.
func readSwitch(text string) (on, ok bool) {
	value, ok := cell.Switch(text)
	return value || !ok, ok
}

func newDraft(s source) *draft {
	return &draft{source: s, index: map[string]int{}, directed: map[[2]int]int{}, mutual: map[[2]int]int{}}
}

// node returns the number of a node, which takes the defaults if it is new.
func (d *draft) node(name token, defaults attributes, dot bool) (int, error) {
	if v, ok := d.index[name.text]; ok {
		return v, nil
	}
	v := len(d.names)
	if name.text == "" {
		return 0, d.fail(name.at, "a node's name is empty")
	}
	if v == maxNodes {
		return 0, d.fail(name.at, "the graph has more than %d nodes", maxNodes).
			Try("keep the treatment, the outcome and their ancestors")
	}
	d.index[name.text], d.names, d.marks = v, append(d.names, name.text), append(d.marks, marks{})
	return v, d.mark([]int{v}, defaults, dot)
}

func (d *draft) mark(nodes []int, given attributes, dot bool) error {
	for _, key := range slices.Sorted(maps.Keys(given)) {
		value := given[key]
		on, isSwitch := readSwitch(value.text)
		if !isSwitch && slices.Contains(hiding, key) {
			return d.fail(value.at, "the mark %q cannot be %q", key, value.text).Try("write true or false")
		}
		for _, v := range nodes {
			m := &d.marks[v]
			switch key {
			case "latent", "unobserved", "hidden", "l", "u":
				m.latent = on
			case "observed":
				m.latent = !on
			case "style":
				m.dashed = dot && (strings.Contains(value.text, "dashed") || strings.Contains(value.text, "dotted"))
			case "exposure", "treatment", "source", "e":
				m.exposure = on
			case "outcome", "o":
				m.outcome = on
			case "target": // with a value, it is DOT's window for a link
				m.outcome = m.outcome || value.kind == punctuation
			case "adjusted", "a":
				m.adjusted = on
			case "selected", "s":
				return d.fail(value.at, "%q is marked as selected, and selection bias is not handled", d.names[v]).
					Try("mark it as adjusted to see which paths conditioning on it opens")
			default:
				// A misspelt "latent" must not leave a hidden cause looking measured.
				if value.kind == punctuation || isSwitch && fault.Nearest(key, hiding) != "" {
					return d.fail(value.at, "unknown mark %q", key).Try("%s", fault.Suggest(key, flags))
				}
			}
		}
	}
	return nil
}

// join adds an edge from each node on the left to each on the right.
func (d *draft) join(left, right []int, link token, given attributes) error {
	if at, ok := given["latent"]; ok {
		return d.fail(at.at, "an edge can't be latent").Try("give the node a line of its own, as in U [latent]")
	}
	if strings.Contains(given["style"].text, "invis") {
		return nil // it only moves nodes in a drawing
	}
	kind := link.text
	byDirection := map[string]string{"both": "<->", "back": "<-", "none": "--"}
	if turned, ok := byDirection[given["dir"].text]; ok && kind == "->" {
		kind = turned
	}
	into := d.directed
	switch kind {
	case "->":
	case "<-":
		left, right = right, left
	case "<->":
		into = d.mutual
	default:
		return d.fail(link.at, "the edge %q has no direction", kind).
			Try("write -> for a cause, or <-> for a hidden common cause")
	}
	for _, from := range left {
		for _, to := range right {
			if from == to {
				return d.fail(link.at, "the graph has a cycle: %s %s %[1]s", d.names[from], kind).Try(cycleHint)
			}
			if _, ok := into[[2]int{from, to}]; !ok {
				into[[2]int{from, to}] = link.at
			}
		}
	}
	return nil
}

const cycleHint = "nothing can cause itself; give each time at which a variable is measured a node of its own"

func (d *draft) build() (*Graph, error) {
	n := len(d.names)
	if n == 0 {
		return nil, d.fail(0, "the graph has no nodes").Try("write edges, as in dag { X -> A -> Y  X -> Y }")
	}
	order, err := d.sorted()
	if err != nil {
		return nil, err
	}
	words := (n + 63) / 64
	g := &Graph{index: map[string]int{}, edges: newEdges(n), every: make(set, words), observed: make(set, words)}
	for v, old := range order {
		name, m := d.names[old], d.marks[old]
		g.index[name], g.names = v, append(g.names, name)
		g.every.add(v)
		if !m.latent && !m.dashed {
			g.observed.add(v)
		}
		if m.exposure {
			g.Exposures = append(g.Exposures, name)
		}
		if m.outcome {
			g.Outcomes = append(g.Outcomes, name)
		}
		if m.adjusted {
			g.Adjusted = append(g.Adjusted, name)
		}
	}
	for ends := range d.directed {
		g.direct(g.index[d.names[ends[0]]], g.index[d.names[ends[1]]])
	}
	for ends := range d.mutual {
		g.confound(g.index[d.names[ends[0]]], g.index[d.names[ends[1]]])
	}
	return g, nil
}

// sorted puts causes before effects, and otherwise follows the names, so that
// no answer depends on the order in which the edges were written.
func (d *draft) sorted() ([]int, error) {
	e := newEdges(len(d.names))
	for ends := range d.directed {
		e.direct(ends[0], ends[1])
	}
	var left, order []int
	unplaced := make(set, len(e.parents[0]))
	for _, name := range slices.Sorted(slices.Values(d.names)) {
		left = append(left, d.index[name])
		unplaced.add(d.index[name])
	}
	for len(left) > 0 {
		i := slices.IndexFunc(left, func(v int) bool { return !e.parents[v].meets(unplaced) })
		if i < 0 {
			return nil, d.cycle(e, unplaced)
		}
		unplaced.remove(left[i])
		order = append(order, left[i])
		left = slices.Delete(left, i, i+1)
	}
	return order, nil
}

// cycle reports a cycle among nodes that each have a parent among them, at the edge written last.
func (d *draft) cycle(e edges, among set) error {
	var trail []int
	v := among.first()
	for ; !slices.Contains(trail, v); v = e.parents[v].and(among).first() {
		trail = append(trail, v)
	}
	trail = append(trail[slices.Index(trail, v):], v)
	slices.Reverse(trail)
	names, last := []string{d.names[v]}, 0
	for i, to := range trail[1:] {
		names, last = append(names, d.names[to]), max(last, d.directed[[2]int{trail[i], to}])
	}
	return d.fail(last, "the graph has a cycle: %s", strings.Join(names, " -> ")).Try(cycleHint)
}
