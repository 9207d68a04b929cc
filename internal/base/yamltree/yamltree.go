// Package yamltree reads YAML as text, lists and maps, each with its line. It
// bounds depth and the growth of aliases, and leaves meaning to its callers.
package yamltree

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/textfile"
)

const (
	maxDepth = 32
	maxNodes = 500_000 // with every alias written out
)

// A Shape is the kind of a value.
type Shape int

// The shapes.
const (
	Null Shape = iota
	Scalar
	List
	Mapping
)

// A Node is YAML reduced to text, lists and maps. A scalar keeps its spelling,
// since only the key that it is for can say what 010 or yes means.
type Node struct {
	Shape Shape
	Line  int
	Text  string
	Keys  []*Node // of a mapping
	Items []*Node // of a list, or a mapping's values
	size  int     // with every alias written out
}

// lineStart matches a line's indent and key, where text pasted from a web page has no-break spaces.
var lineStart = regexp.MustCompile(`(?m)^[- \x{a0}]*(\w+:[ \x{a0}]*)?`)

// Parse reads one document, however an editor saved it.
// Its errors have the line in Where, and lack the file's name.
func Parse(text string) (root *Node, problem *fault.Error) {
	defer func() {
		if recover() != nil {
			root, problem = nil, fault.New("this is not valid YAML").At("1")
		}
	}()
	plainSpaces := func(start string) string { return strings.ReplaceAll(start, "\u00a0", " ") }
	text = lineStart.ReplaceAllStringFunc(textfile.Decode(text), plainSpaces)
	tokens := lexer.Tokenize(strings.TrimSuffix(text, "\n") + "\n") // The lexer loses a tag that ends the text.
	if line := tooDeep(tokens); line > 0 {
		return nil, fault.New("values are nested more than %d deep", maxDepth).At("%d", line)
	}
	if problem := lostText(tokens); problem != nil {
		return nil, problem
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		line := syntax.GetToken().Position.Line
		return nil, fault.New("this is not valid YAML: %s", syntax.GetMessage()).At("%d", line).
			Try("indent with spaces, and put quotes around a value that starts with * or holds a colon or a bracket")
	} else if err != nil {
		return nil, fault.New("this is not valid YAML: %v", err).At("1")
	}
	isEmpty := func(d *ast.DocumentNode) bool { return d.Body == nil || d.Body.Type() == ast.DirectiveType }
	documents := slices.DeleteFunc(file.Docs, isEmpty)
	switch len(documents) {
	case 0:
		return &Node{Line: 1}, nil
	case 1:
		return anchors{}.convert(documents[0].Body, 0)
	}
	line := documents[1].Body.GetToken().Position.Line
	return nil, fault.New("a second YAML document starts here").At("%d", line).Try("give each a file of its own")
}

// tooDeep returns the line at which nesting on one line passes the limit, or 0.
// The parser recurses, so this is asked before it starts.
func tooDeep(tokens token.Tokens) int {
	brackets, dashes := 0, 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(0, brackets-1)
		case token.SequenceEntryType, token.MappingKeyType:
			dashes++
		default:
			dashes = 0
		}
		if brackets > maxDepth || dashes > maxDepth {
			return t.Position.Line
		}
	}
	return 0
}

type anchors map[string]*Node

func (a anchors) convert(from ast.Node, depth int) (*Node, *fault.Error) {
	n := &Node{Line: from.GetToken().Position.Line, size: 1}
	if depth > maxDepth {
		return nil, fault.New("values are nested more than %d deep", maxDepth).At("%d", n.Line)
	}
	var children []ast.Node
	switch from := from.(type) {
	case *ast.NullNode:
	case *ast.TagNode:
		if null, isNull := from.Value.(*ast.NullNode); isNull && from.Start.Value == "!!str" {
			n.Shape, n.Text = Scalar, null.GetToken().Value
			break
		}
		return a.convert(from.Value, depth+1)
	case *ast.AnchorNode:
		anchored, problem := a.convert(from.Value, depth+1)
		a[from.Name.GetToken().Value] = anchored
		return anchored, problem
	case *ast.AliasNode:
		name := from.Value.GetToken().Value
		if a[name] == nil {
			return nil, fault.New("*%s refers to no anchor", name).At("%d", n.Line).
				Try("put quotes around a glob that starts with *")
		}
		return a[name], nil
	case *ast.LiteralNode:
		n.Shape, n.Text = Scalar, from.Value.Value
	case *ast.StringNode:
		n.Shape, n.Text = Scalar, from.Value
	case *ast.SequenceNode:
		n.Shape, children = List, from.Values
	case *ast.MappingValueNode:
		n.Shape, children = Mapping, []ast.Node{from.Key, from.Value}
	case *ast.MappingNode:
		n.Shape = Mapping
		for _, pair := range from.Values {
			children = append(children, pair.Key, pair.Value)
		}
	default:
		n.Shape, n.Text = Scalar, from.GetToken().Value
	}
	for k, child := range children {
		converted, problem := a.convert(child, depth+1)
		if problem != nil {
			return nil, problem
		}
		if n.size += converted.size; n.size > maxNodes {
			return nil, fault.New("aliases expand to more than %d values", maxNodes).At("%d", n.Line)
		}
		if n.Shape == Mapping && k%2 == 0 {
			n.Keys = append(n.Keys, converted)
		} else {
			n.Items = append(n.Items, converted)
		}
	}
	n.merge()
	return n, nil
}

// merge replaces a << key by those entries of its map that n does not have itself. Of a list of maps, the first wins.
func (n *Node) merge() {
	k := n.Find("<<")
	if k < 0 {
		return
	}
	others := n.Items[k].Items
	if n.Items[k].Shape != List {
		others = []*Node{n.Items[k]}
	}
	if slices.ContainsFunc(others, func(other *Node) bool { return other.Shape != Mapping }) {
		return
	}
	n.Keys, n.Items = slices.Delete(n.Keys, k, k+1), slices.Delete(n.Items, k, k+1)
	has := map[string]bool{}
	for _, key := range n.Keys {
		has[key.Text] = true
	}
	for _, other := range others {
		for j, key := range other.Keys {
			if !has[key.Text] {
				has[key.Text], n.Keys, n.Items = true, append(n.Keys, key), append(n.Items, other.Items[j])
			}
		}
	}
}

// Find returns the place of a key in a mapping, or -1.
func (n *Node) Find(key string) int {
	return slices.IndexFunc(n.Keys, func(k *Node) bool { return k.Text == key })
}
