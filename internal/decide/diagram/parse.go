// Package diagram solves a small influence diagram: chance nodes, decisions
// taken in order by someone who forgets nothing, and utilities that add up.
package diagram

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/textfile"
	"github.com/causal/causal/internal/base/yamltree"
)

// File is a diagram's file.
var File = textfile.Kind{
	Noun: "diagram", MaxBytes: 1 << 20, Hint: "`causal decide diagram --help` shows a diagram to start from",
}

// The limits on a diagram.
const (
	mostNodes       = 200
	mostCells       = 1 << 22 // combinations of states and options, all of which a solution visits
	mostTableCells  = 1 << 24 // in all the nodes' tables, written out
	mostSteps       = 2e10    // combinations, times nodes, times the solutions that value information
	mostPolicyCells = 500_000 // in the policy's table: for each situation, its facts and its options
)

type kind string

const (
	chance   kind = "chance"
	decision kind = "decision"
	utility  kind = "utility"
)

type node struct {
	name    string
	kind    kind
	states  []string // a decision's options; none for a utility
	parents []int    // what a decision knows
	// table has the first parent as its slowest index, and a chance node's own state as its fastest.
	table []float64

	at, given, cells item
}

type diagram struct {
	title     string
	nodes     []node
	decisions []int    // in the order taken
	process   *process // if not nil, it takes the nodes' place
}

func parse(file, text string) (*diagram, error) {
	root, problem := yamltree.Parse(text)
	if problem != nil {
		return nil, problem.At("%s:%s", file, problem.Where)
	}
	r, d := &reader{file: file}, &diagram{}
	// Each stage trusts the ones before it.
	declare := func(d *diagram) { r.declare(d, newItem(root)) }
	for _, stage := range []func(*diagram){declare, r.link, r.checkSize, r.checkOrder, r.fill} {
		if len(r.problems) > 0 || d.process != nil {
			break
		}
		stage(d)
	}
	return d, errors.Join(r.problems...)
}

func (r *reader) declare(d *diagram, root item) {
	top := r.fields(root, "the diagram", "title", "chance", "decisions", "utilities", "process")
	d.title = top["title"].text
	if it := top["process"]; it.shape != yamltree.Null {
		if len(top["chance"].items)+len(top["decisions"].items)+len(top["utilities"].items) > 0 {
			_ = r.fail(it, "the file has both a process and a diagram's nodes, and can hold only one or the other")
		}
		d.process = r.process(it)
		return
	}
	for _, it := range r.entries(top["chance"], "chance") {
		f := r.fields(it, fmt.Sprintf("chance node %q", it.key), "states", "given", "table")
		d.nodes = append(d.nodes, node{
			name: it.key, kind: chance, states: r.names(f["states"]), at: it, given: f["given"], cells: f["table"],
		})
	}
	for _, it := range r.entries(top["decisions"], "decisions") {
		f := r.fields(it, fmt.Sprintf("decision %q", it.key), "options", "knows")
		d.decisions = append(d.decisions, len(d.nodes))
		d.nodes = append(d.nodes, node{
			name: it.key, kind: decision, states: r.names(f["options"]), at: it, given: f["knows"],
		})
	}
	for _, it := range r.entries(top["utilities"], "utilities") {
		f := r.fields(it, fmt.Sprintf("utility %q", it.key), "given", "table")
		d.nodes = append(d.nodes, node{name: it.key, kind: utility, at: it, given: f["given"], cells: f["table"]})
	}
	for _, key := range []string{"decisions", "utilities"} {
		if len(top[key].items) == 0 {
			_ = r.fail(top[key], "the diagram has no %s", key).
				Try("`causal decide diagram --help` shows a whole diagram")
		}
	}
}

func (r *reader) link(d *diagram) {
	names := num.Map(len(d.nodes), func(i int) string { return d.nodes[i].name })
	if len(names) > mostNodes {
		_ = r.fail(d.nodes[mostNodes].at, "the diagram has %s nodes, and the limit is %d",
			num.Count(len(names)), mostNodes).Try("remove nodes that no utility depends on")
		return
	}
	for i := range d.nodes {
		n := &d.nodes[i]
		switch {
		case n.name == "":
			_ = r.fail(n.at, "a node has no name")
		case slices.Index(names, n.name) < i:
			_ = r.fail(n.at, "two nodes are named %q", n.name)
		case n.kind == chance && len(n.states) == 0:
			_ = r.fail(n.at, "chance node %q has no states", n.name).Try("add `states: [a, b]`")
		case n.kind == decision && len(n.states) == 0:
			_ = r.fail(n.at, "decision %q has no options", n.name).Try("add `options: [a, b]`")
		}
		for _, name := range r.names(n.given) {
			switch parent := slices.Index(names, name); {
			case parent < 0:
				_ = r.fail(n.given, "no node is named %q", name).Try("%s", fault.Suggest(name, names))
			case d.nodes[parent].kind == utility:
				_ = r.fail(n.given, "%q is a utility, and nothing can depend on one", name)
			default:
				n.parents = append(n.parents, parent)
			}
		}
	}
}

// checkSize refuses a diagram that would take too much time or memory to solve.
func (r *reader) checkSize(d *diagram) {
	cells, tables, solutions := 1.0, 0.0, 1.0
	for _, n := range d.nodes {
		table := float64(max(1, len(n.states)))
		cells *= table
		for _, parent := range n.parents {
			table *= float64(len(d.nodes[parent].states))
		}
		if n.kind != decision {
			tables += table
		}
		if n.kind == chance {
			solutions += float64(len(d.decisions))
		}
	}
	for _, size := range []struct {
		what        string
		found, most float64
	}{
		{"the states and options make %s combinations", cells, mostCells},
		{"the tables have %s cells when written out", tables, mostTableCells},
		{"solving the diagram and valuing its information takes %s steps",
			cells * float64(len(d.nodes)) * solutions, mostSteps},
	} {
		if size.found > size.most {
			_ = r.fail(d.nodes[0].at, size.what+", and the limit is %s", num.Format(size.found), num.Format(size.most)).
				Try("merge states, or remove nodes that no utility depends on")
			return
		}
	}
}

// follows reports whether a path of arrows leads from earlier to later.
func (d *diagram) follows(later, earlier int) bool {
	seen := make([]bool, len(d.nodes))
	for open := slices.Clone(d.nodes[later].parents); len(open) > 0; open = open[1:] {
		if !seen[open[0]] {
			seen[open[0]] = true
			open = append(open, d.nodes[open[0]].parents...)
		}
	}
	return seen[earlier]
}

// knowable reports whether a node is settled before the k-th decision is taken.
func (d *diagram) knowable(n, k int) bool {
	return !slices.ContainsFunc(d.decisions[k:], func(choice int) bool { return n == choice || d.follows(n, choice) })
}

func (r *reader) checkOrder(d *diagram) {
	for k, choice := range d.decisions {
		n := d.nodes[choice]
		for _, known := range n.parents {
			if !d.knowable(known, k) {
				_ = r.fail(n.given, "decision %q cannot know %q, which is settled only by that decision or a later one",
					n.name, d.nodes[known].name).
					Try("list the decisions in the order in which they are taken")
			}
		}
	}
	for i, n := range d.nodes {
		if len(r.problems) == 0 && d.follows(i, i) {
			_ = r.fail(n.given, "%q depends on itself through `given`", n.name).Try("remove one arrow of the cycle")
		}
	}
}

func (r *reader) fill(d *diagram) {
	for i := range d.nodes {
		if n := &d.nodes[i]; n.kind != decision {
			n.table = r.table(d, n, n.cells, n.parents, nil)
		}
	}
}

// table reads the part of a node's table under the parents' states in path.
// A row that stands in place of further levels holds for all their states.
func (r *reader) table(d *diagram, n *node, it item, parents []int, path []string) []float64 {
	what := fmt.Sprintf("the table of %q", n.name)
	if len(path) > 0 {
		what = fmt.Sprintf("the row of %q for %s", n.name, strings.Join(path, ", "))
	}
	if it.shape == yamltree.Null {
		_ = r.fail(it, "%s is missing", what)
		return nil
	}
	isRow := n.kind == utility && it.shape == yamltree.Scalar ||
		n.kind == chance && it.shape == yamltree.List && len(it.items) > 0 && it.items[0].shape == yamltree.Scalar
	if len(parents) == 0 || isRow {
		copies := 1
		for _, parent := range parents {
			copies *= len(d.nodes[parent].states)
		}
		return slices.Repeat(r.row(n, it, what), copies)
	}
	parent := d.nodes[parents[0]]
	var cells []float64
	for s, part := range r.byState(it, parent, what) {
		if len(r.problems) < 20 {
			here := append(slices.Clip(path), parent.name+" = "+parent.states[s])
			cells = append(cells, r.table(d, n, part, parents[1:], here)...)
		}
	}
	return cells
}

// byState returns an entry for each state of n, from a list in their order or a map of their names.
func (r *reader) byState(it item, n node, what string) []item {
	if it.shape == yamltree.Mapping {
		fields := r.fields(it, what, n.states...)
		return num.Map(len(n.states), func(s int) item { return fields[n.states[s]] })
	}
	if len(it.items) != len(n.states) {
		_ = r.fail(it, "%s needs %d entries, one for each of %s, but has %d",
			what, len(n.states), fault.List(n.states), max(1, len(it.items)))
		return nil
	}
	return it.items
}

// row reads one utility, or one probability for each state.
func (r *reader) row(n *node, it item, what string) []float64 {
	if n.kind == utility {
		value, _ := r.number(it, what)
		return []float64{value}
	}
	before := len(r.problems)
	var row []float64
	for s, cell := range r.byState(it, *n, what) {
		if cell.shape == yamltree.Null {
			_ = r.fail(cell, "%s has no probability for %q", what, n.states[s])
		} else if p, ok := r.number(cell, what); ok && (p < 0 || p > 1) {
			_ = r.fail(cell, "%s gives %q the probability %v, which is not between 0 and 1", what, n.states[s], p).
				Try("write 30%% as 0.3")
		} else {
			row = append(row, p)
		}
	}
	total := num.Sum(row)
	if len(r.problems) == before && math.Abs(total-1) > 1e-9 {
		_ = r.fail(it, "%s sums to %.10g, not 1", what, total).Try("fractions such as 1/3 are allowed")
	}
	return row
}
