package graph

import (
	"slices"
	"strings"
)

// A term is one factor of a formula: an observed conditional probability, a sum
// of a product, or a ratio of two products. A formula is a product of terms.
// Terms are shared, so a formula that is small in memory may be huge in print.
type term struct {
	head  set // the term sums to one over these nodes; nil for a sum
	free  set // the nodes on which it depends
	over  set // a sum's nodes
	above []*term
	below []*term // a ratio's denominator
}

func probability(of, given set) *term { return &term{head: of, free: of.or(given)} }

func freeIn(product []*term) set {
	free := slices.Clone(product[0].free)
	for _, t := range product[1:] {
		free.addAll(t.free)
	}
	return free
}

// conditional divides a product by its margin over head.
func conditional(head set, product, margin []*term) []*term {
	if len(margin) == 0 {
		return product
	}
	return []*term{{head: head, free: freeIn(product), above: product, below: margin}}
}

func mentioning(product []*term, v int) (with, rest []*term) {
	for _, t := range product {
		if t.free.has(v) {
			with = append(with, t)
		} else {
			rest = append(rest, t)
		}
	}
	return with, rest
}

// sum sums a product over nodes, effects before causes. It drops each factor
// that sums to one, and keeps outside the sum those that are constant in it.
func sum(over set, product []*term) []*term {
	left := make(set, len(over))
	for _, v := range slices.Backward(slices.Collect(over.all())) {
		only := make(set, len(over)).with(v)
		with, rest := mentioning(product, v)
		switch {
		case len(with) == 1 && slices.Equal(with[0].head, only):
			product = rest
		case len(with) == 1 && with[0].over != nil:
			product = slices.Concat(rest, sum(with[0].over.with(v), with[0].above))
		default:
			left.add(v)
		}
	}
	var inside, outside []*term
	for _, t := range product {
		if t.free.meets(left) {
			inside = append(inside, t)
		} else {
			outside = append(outside, t)
		}
	}
	if len(inside) == 0 {
		return outside
	}
	return append(outside, &term{over: left, free: freeIn(inside).minus(left), above: inside})
}

// longestFormula is the most bytes of a formula worth printing.
const longestFormula = 4000

// A printer writes formulas. A sum over a node that is already in use gives it a prime.
type printer struct {
	strings.Builder
	g    *Graph
	uses []int // how many bindings of each node are in force
}

// print returns a formula as text, or "" if it is too long. The fixed nodes are those left of the equals sign.
func (g *Graph) print(formula []*term, fixed set) string {
	p := &printer{g: g, uses: make([]int, len(g.names))}
	p.bind(freeIn(formula).or(fixed), 1)
	p.product(formula)
	if p.Len() > longestFormula {
		return ""
	}
	return p.String()
}

func (p *printer) bind(nodes set, change int) {
	for v := range nodes.all() {
		p.uses[v] += change
	}
}

func (p *printer) list(nodes set) string {
	names := p.g.named(nodes)
	for i, name := range names {
		names[i] += strings.Repeat("'", p.uses[p.g.index[name]]-1)
	}
	return strings.Join(names, ", ")
}

// product writes sums last, so that one alone needs no brackets.
func (p *printer) product(product []*term) {
	plain := slices.DeleteFunc(slices.Clone(product), func(t *term) bool { return t.over != nil })
	sums := slices.DeleteFunc(slices.Clone(product), func(t *term) bool { return t.over == nil })
	for i, t := range append(plain, sums...) {
		if p.Len() > longestFormula {
			return
		}
		if i > 0 {
			p.WriteString(" ")
		}
		if t.over != nil && len(sums) > 1 || t.below != nil && len(product) > 1 {
			p.WriteString("(")
			p.term(t)
			p.WriteString(")")
		} else {
			p.term(t)
		}
	}
}

func (p *printer) term(t *term) {
	switch {
	case t.over != nil:
		p.bind(t.over, 1)
		p.WriteString("Σ_{" + p.list(t.over) + "} ")
		p.product(t.above)
		p.bind(t.over, -1)
	case t.below != nil:
		p.WriteString("[")
		p.product(t.above)
		p.WriteString("] / [")
		p.product(t.below)
		p.WriteString("]")
	case slices.Equal(t.head, t.free):
		p.WriteString("P(" + p.list(t.head) + ")")
	default:
		p.WriteString("P(" + p.list(t.head) + " | " + p.list(t.free.minus(t.head)) + ")")
	}
}
