package diagram

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/causal/causal/internal/fault"
	"github.com/causal/causal/internal/num"
)

// An item is a YAML value with its line. A scalar stays as it was typed, so
// that states named no, 010 or 1e3 keep their names.
type item struct {
	line  int
	key   string // its name in the map that holds it
	shape shape
	text  string
	items []item
}

type shape int

const (
	empty shape = iota
	scalar
	list
	mapping
)

// A reader turns items into a diagram, and gathers every problem on the way.
type reader struct {
	file     string
	anchors  map[string]item
	problems []error
}

func (r *reader) fail(at item, format string, args ...any) *fault.Error {
	problem := fault.New(format, args...).At("%s:%d", r.file, at.line)
	r.problems = append(r.problems, problem)
	return problem
}

func (r *reader) document(text string) item {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	file, err := parser.ParseBytes([]byte(text), 0)
	if err != nil {
		at, message := item{line: 1}, err.Error()
		if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
			at.line, message = syntax.GetToken().Position.Line, syntax.GetMessage()
		}
		_ = r.fail(at, "this is not valid YAML: %s", message)
		return at
	}
	root := item{line: 1}
	for _, doc := range file.Docs {
		if next := r.convert(doc.Body); root.shape == empty {
			root = next
		} else if next.shape != empty {
			_ = r.fail(next, "a second YAML document starts here").Try("keep one diagram in a file")
		}
	}
	return root
}

func (r *reader) convert(node ast.Node) item {
	if node == nil || node.GetToken() == nil {
		return item{line: 1}
	}
	it := item{line: node.GetToken().Position.Line}
	switch n := node.(type) {
	case *ast.NullNode:
	case *ast.MappingNode:
		it.shape = mapping
		for _, pair := range n.Values {
			key, value := r.convert(pair.Key), r.convert(pair.Value)
			value.key, value.line = key.text, key.line
			it.items = append(it.items, value)
		}
	case *ast.SequenceNode:
		it.shape = list
		for _, value := range n.Values {
			it.items = append(it.items, r.convert(value))
		}
	case *ast.AnchorNode:
		it = r.convert(n.Value)
		r.anchors[r.convert(n.Name).text] = it
	case *ast.AliasNode:
		name := r.convert(n.Value).text
		if anchored, ok := r.anchors[name]; ok {
			return anchored
		}
		_ = r.fail(it, "no anchor is named %q", name)
	case *ast.TagNode:
		return r.convert(n.Value)
	case *ast.LiteralNode:
		it.shape, it.text = scalar, strings.TrimSpace(n.Value.Value)
	default:
		it.shape, it.text = scalar, node.GetToken().Value
	}
	return it
}

// entries returns the entries of a map, which may be left out or empty.
func (r *reader) entries(it item, what string) []item {
	if it.shape != mapping && it.shape != empty {
		_ = r.fail(it, "%s must be a map of names to values", what)
		return nil
	}
	return it.items
}

// fields returns a map's entries under the known keys. A key left out is empty, at the map's line.
func (r *reader) fields(it item, what string, known ...string) map[string]item {
	fields := map[string]item{}
	for _, key := range known {
		fields[key] = item{line: it.line, key: key}
	}
	for _, entry := range r.entries(it, what) {
		if !slices.Contains(known, entry.key) {
			_ = r.fail(entry, "%s has the unknown key %q", what, entry.key).Try("%s", fault.Suggest(entry.key, known))
		}
		fields[entry.key] = entry
	}
	return fields
}

// names reads one name or a list of distinct names.
func (r *reader) names(it item) []string {
	if it.shape == scalar {
		return []string{it.text}
	}
	var names []string
	for _, name := range it.items {
		switch {
		case it.shape != list || name.shape != scalar || name.text == "":
			_ = r.fail(it, "%s must be a list of names", it.key).Try("write it as [a, b], and put null in quotes")
			return names
		case slices.Contains(names, name.text):
			_ = r.fail(name, "%s lists %q twice", it.key, name.text)
		default:
			names = append(names, name.text)
		}
	}
	return names
}

// number reads a decimal or a fraction such as 1/3.
func (r *reader) number(it item, what string) (float64, bool) {
	above, below, fraction := strings.Cut(it.text, "/")
	value, err := strconv.ParseFloat(strings.TrimSpace(above), 64)
	if fraction && err == nil {
		var divisor float64
		divisor, err = strconv.ParseFloat(strings.TrimSpace(below), 64)
		value /= divisor
	}
	switch {
	case it.shape != scalar:
		_ = r.fail(it, "%s needs one number", what).Try("a table has one level for each name in `given`")
	case err != nil || !num.Finite(value*value):
		_ = r.fail(it, "%s holds %q, which is not a usable number", what, it.text).Try("write numbers as 0.25, 1/4 or -1500")
	default:
		return value, true
	}
	return 0, false
}
