package graph

import (
	"maps"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/textfile"
)

const (
	maxNodes   = 2000 // sets of neighbours take room and time in the square of this
	maxNesting = 100
)

// Parse reads a graph in dagitty's syntax or in DOT, or a bare list of edges.
// Errors give their line and column after name.
func Parse(name, text string) (*Graph, error) {
	s := source{name, textfile.Decode(text)}
	tokens, err := s.scan()
	if err != nil {
		return nil, err
	}
	p := &parser{source: s, tokens: tokens, draft: newDraft(s)}
	if err := p.document(); err != nil {
		return nil, err
	}
	return p.draft.build()
}

// The two languages differ so little that one grammar reads both.
type parser struct {
	source
	tokens []token
	draft  *draft
	dot    bool
}

// attributes maps each key, in lower case, to its value. A bare key is "true".
type attributes map[string]token

// A scope holds the defaults that DOT's node and edge statements set until the closing brace.
type scope struct {
	node, edge attributes
	depth      int
}

func (p *parser) peek(ahead int) token { return p.tokens[min(ahead, len(p.tokens)-1)] }

func (p *parser) take() token {
	t := p.tokens[0]
	if t.kind != endOfText {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) expected(what string) *fault.Error {
	return p.fail(p.peek(0).at, "expected %s, but found %s", what, p.peek(0))
}

func (p *parser) document() error {
	if p.peek(0).isWord("strict") && p.peek(1).kind == word {
		p.take()
	}
	top := scope{node: attributes{}, edge: attributes{}}
	header := p.peek(0)
	var err error
	if header.kind == word && (p.peek(1).is("{") || p.peek(1).isName() && p.peek(2).is("{")) {
		if p.dot = header.isWord("digraph"); !p.dot && !header.isWord("dag") {
			return p.fail(header.at, "a graph of type %s can't be read as a causal diagram", header).
				Try("write dag { A -> Y } or digraph { A -> Y }")
		}
		for !p.peek(0).is("{") {
			p.take()
		}
		_, err = p.block(top)
	} else {
		_, err = p.statements(top)
	}
	for p.peek(0).is(";") {
		p.take()
	}
	if err == nil && p.peek(0).kind != endOfText {
		return p.expected("the end of the graph")
	}
	return err
}

// block reads statements in braces, and returns the nodes that they mention.
func (p *parser) block(outer scope) ([]int, error) {
	open := p.take()
	if outer.depth >= maxNesting {
		return nil, p.fail(open.at, "braces are nested more than %d deep", maxNesting)
	}
	nodes, err := p.statements(scope{maps.Clone(outer.node), maps.Clone(outer.edge), outer.depth + 1})
	if err != nil {
		return nil, err
	}
	if !p.take().is("}") {
		return nil, p.fail(open.at, "this brace is never closed").Try("add a }")
	}
	return nodes, nil
}

func (p *parser) statements(in scope) ([]int, error) {
	var nodes []int
	mentioned := map[int]bool{}
	for !p.peek(0).is("}") && p.peek(0).kind != endOfText {
		more, err := p.statement(in)
		if err != nil {
			return nil, err
		}
		for _, v := range more {
			if !mentioned[v] {
				mentioned[v], nodes = true, append(nodes, v)
			}
		}
	}
	return nodes, nil
}

func (p *parser) statement(in scope) ([]int, error) {
	t, defaults := p.peek(0), p.dot && p.peek(1).is("[")
	switch {
	case t.is(";"):
		p.take()
		return nil, nil
	case t.isName() && p.peek(1).is("="):
		return nil, p.attribute(attributes{}) // the drawing's size and the like
	case t.isWord("graph") && p.peek(1).is("["):
		p.take()
		return nil, p.attributes(attributes{})
	case defaults && t.isWord("node"):
		p.take()
		return nil, p.attributes(in.node)
	case defaults && t.isWord("edge"):
		p.take()
		return nil, p.attributes(in.edge)
	}
	return p.chain(in)
}

// chain reads nodes alone, or joined by edges, with any attributes after them.
func (p *parser) chain(in scope) ([]int, error) {
	var groups [][]int
	var links []token
	var nodes []int
	for {
		group, err := p.group(in, len(links) > 0)
		if err != nil {
			return nil, err
		}
		groups, nodes = append(groups, group), append(nodes, group...)
		if p.peek(0).kind != arrow {
			break
		}
		links = append(links, p.take())
	}
	own := attributes{}
	if err := p.attributes(own); err != nil {
		return nil, err
	}
	if p.peek(0).kind == arrow {
		return nil, p.fail(p.peek(0).at, "an edge can't follow attributes").
			Try("give the node a line of its own, as in U [latent]")
	}
	if len(links) == 0 {
		return nodes, p.draft.mark(nodes, own, p.dot)
	}
	all := maps.Clone(in.edge)
	maps.Copy(all, own)
	for i, link := range links {
		if err := p.draft.join(groups[i], groups[i+1], link, all); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

// group reads one end of an edge: names with commas between them, or a block.
func (p *parser) group(in scope, target bool) ([]int, error) {
	if p.dot && p.peek(0).isWord("subgraph") {
		p.take()
		if p.peek(0).isName() {
			p.take()
		}
		if !p.peek(0).is("{") {
			return nil, p.expected("{")
		}
	}
	if p.peek(0).is("{") {
		return p.block(in)
	}
	var nodes []int
	for {
		if !p.peek(0).isName() {
			return nil, p.expected("a node's name")
		}
		v, err := p.draft.node(p.take(), in.node, p.dot)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, v)
		for p.dot && p.peek(0).is(":") && p.peek(1).isName() { // a port only places the edge
			p.tokens = p.tokens[2:]
		}
		if !p.peek(0).is(",") {
			return nodes, nil
		}
		// "A -> B, C -> D" is two edges to some readers and four to Graphviz.
		comma := p.take()
		if !p.dot && target && p.peek(1).kind == arrow {
			return nil, p.fail(comma.at, "a comma between two edges can be read in two ways").
				Try("end each edge with a semicolon or a new line; for several nodes at once, write A -> {B C}")
		}
	}
}

func (p *parser) attributes(into attributes) error {
	for p.peek(0).is("[") {
		for p.take(); !p.peek(0).is("]"); {
			if p.peek(0).is(",") || p.peek(0).is(";") {
				p.take()
			} else if err := p.attribute(into); err != nil {
				return err
			}
		}
		p.take()
	}
	return nil
}

func (p *parser) attribute(into attributes) error {
	if !p.peek(0).isName() {
		return p.expected("an attribute or ]")
	}
	key := p.take()
	value := token{kind: punctuation, text: "true", at: key.at}
	if p.peek(0).is("=") {
		p.take()
		if !p.peek(0).isName() {
			return p.expected("a value")
		}
		value.kind, value.text = quoted, p.take().text
	}
	into[strings.ToLower(key.text)] = value
	return nil
}
