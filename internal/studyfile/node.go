package studyfile

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/causal/causal/internal/fault"
)

// The limits of a study file.
const (
	MaxBytes = 1 << 20
	maxDepth = 32
	maxNodes = 500_000 // with every alias written out
)

type shape int

const (
	null shape = iota
	scalar
	list
	mapping
)

// A node is YAML reduced to text, lists and maps. A scalar keeps its spelling,
// since only the key that it is for can say what 010 or yes means.
type node struct {
	shape shape
	line  int
	text  string
	keys  []*node // of a mapping
	items []*node // of a list, or a mapping's values
	size  int     // with every alias written out
}

// plainText returns a file's text as UTF-8 with \n for line ends, however an editor saved it.
func plainText(data []byte) string {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		data, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(data)
	case !utf8.Valid(data):
		data, _ = charmap.Windows1252.NewDecoder().Bytes(data)
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(data), "\ufeff"))
	return lineStart.ReplaceAllStringFunc(text, func(start string) string { return strings.ReplaceAll(start, "\u00a0", " ") })
}

// lineStart matches a line's indent and key, where text pasted from a web page has no-break spaces.
var lineStart = regexp.MustCompile(`(?m)^[- \x{a0}]*(\w+:[ \x{a0}]*)?`)

// parseYAML reads one document. Its errors have the line in Where, and lack the file's name.
func parseYAML(text string) (root *node, problem *fault.Error) {
	defer func() {
		if recover() != nil {
			root, problem = nil, fault.New("this is not valid YAML").At("1")
		}
	}()
	tokens := lexer.Tokenize(text)
	if line := tooDeep(tokens); line > 0 {
		return nil, fault.New("values are nested more than %d deep", maxDepth).At("%d", line)
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return nil, fault.New("this is not valid YAML: %s", syntax.GetMessage()).At("%d", syntax.GetToken().Position.Line).
			Try("indent with spaces, and put quotes around a value that starts with * or holds a colon or a bracket")
	} else if err != nil {
		return nil, fault.New("this is not valid YAML: %v", err).At("1")
	}
	documents := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil || d.Body.Type() == ast.DirectiveType })
	switch len(documents) {
	case 0:
		return &node{line: 1}, nil
	case 1:
		return anchors{}.convert(documents[0].Body, 0)
	}
	return nil, fault.New("a second YAML document starts here").At("%d", documents[1].Body.GetToken().Position.Line).Try("keep one study in each file")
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

type anchors map[string]*node

func (a anchors) convert(from ast.Node, depth int) (*node, *fault.Error) {
	n := &node{line: from.GetToken().Position.Line, size: 1}
	if depth > maxDepth {
		return nil, fault.New("values are nested more than %d deep", maxDepth).At("%d", n.line)
	}
	var children []ast.Node
	switch from := from.(type) {
	case *ast.NullNode:
	case *ast.TagNode:
		return a.convert(from.Value, depth+1)
	case *ast.AnchorNode:
		anchored, problem := a.convert(from.Value, depth+1)
		a[from.Name.GetToken().Value] = anchored
		return anchored, problem
	case *ast.AliasNode:
		if name := from.Value.GetToken().Value; a[name] == nil {
			return nil, fault.New("*%s refers to no anchor", name).At("%d", n.line).Try("put quotes around a glob that starts with *")
		}
		return a[from.Value.GetToken().Value], nil
	case *ast.LiteralNode:
		n.shape, n.text = scalar, from.Value.Value
	case *ast.StringNode:
		n.shape, n.text = scalar, from.Value
	case *ast.SequenceNode:
		n.shape, children = list, from.Values
	case *ast.MappingValueNode:
		n.shape, children = mapping, []ast.Node{from.Key, from.Value}
	case *ast.MappingNode:
		n.shape = mapping
		for _, pair := range from.Values {
			children = append(children, pair.Key, pair.Value)
		}
	default:
		n.shape, n.text = scalar, from.GetToken().Value
	}
	for k, child := range children {
		converted, problem := a.convert(child, depth+1)
		if problem != nil {
			return nil, problem
		}
		if n.size += converted.size; n.size > maxNodes {
			return nil, fault.New("aliases expand to more than %d values", maxNodes).At("%d", n.line)
		}
		if n.shape == mapping && k%2 == 0 {
			n.keys = append(n.keys, converted)
		} else {
			n.items = append(n.items, converted)
		}
	}
	n.merge()
	return n, nil
}

// merge replaces a << key by those entries of its map that n does not have itself.
func (n *node) merge() {
	k := n.find("<<")
	if k < 0 || n.items[k].shape != mapping {
		return
	}
	other := n.items[k]
	n.keys, n.items = slices.Delete(n.keys, k, k+1), slices.Delete(n.items, k, k+1)
	for j, key := range other.keys {
		if n.find(key.text) < 0 {
			n.keys, n.items = append(n.keys, key), append(n.items, other.items[j])
		}
	}
}

func (n *node) find(key string) int {
	return slices.IndexFunc(n.keys, func(k *node) bool { return k.text == key })
}
