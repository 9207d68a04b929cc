package diagram

import (
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/yamltree"
)

// An item is a YAML value with its name in the map that holds it. A scalar
// stays as it was typed, so that states named no, 010 or 1e3 keep their names.
type item struct {
	line  int // of its key, if it has one
	key   string
	shape yamltree.Shape
	text  string
	items []item
}

func newItem(n *yamltree.Node) item {
	it := item{line: n.Line, shape: n.Shape, text: strings.TrimSpace(n.Text)}
	for _, inner := range n.Items {
		it.items = append(it.items, newItem(inner))
	}
	for k, key := range n.Keys {
		it.items[k].key, it.items[k].line = strings.TrimSpace(key.Text), key.Line
	}
	return it
}

// A reader turns items into a diagram, and gathers every problem on the way.
type reader struct {
	file     string
	problems []error
}

func (r *reader) fail(at item, format string, args ...any) *fault.Error {
	problem := fault.New(format, args...).At("%s:%d", r.file, at.line)
	r.problems = append(r.problems, problem)
	return problem
}

// entries returns the entries of a map, which may be left out or empty.
func (r *reader) entries(it item, what string) []item {
	if it.shape != yamltree.Mapping && it.shape != yamltree.Null {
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
		if _, isKnown := fields[entry.key]; !isKnown && len(r.problems) < 20 {
			_ = r.fail(entry, "%s has the unknown key %q", what, entry.key).Try("%s", fault.Suggest(entry.key, known))
		}
		fields[entry.key] = entry
	}
	return fields
}

// names reads one name or a list of distinct names.
func (r *reader) names(it item) []string {
	if it.shape == yamltree.Scalar {
		return []string{it.text}
	}
	var names []string
	seen := map[string]bool{}
	for _, name := range it.items {
		switch {
		case it.shape != yamltree.List || name.shape != yamltree.Scalar || name.text == "":
			_ = r.fail(it, "%s must be a list of names", it.key).Try("write it as [a, b], and put null in quotes")
			return names
		case seen[name.text]:
			_ = r.fail(name, "%s lists %q twice", it.key, name.text)
		default:
			names, seen[name.text] = append(names, name.text), true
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
	case it.shape != yamltree.Scalar:
		_ = r.fail(it, "%s needs one number", what).Try("a table has one level for each name in `given`")
	case err != nil || !num.Finite(value*value):
		_ = r.fail(it, "%s holds %q, which is not a usable number", what, it.text).
			Try("write numbers as 0.25, 1/4 or -1500")
	default:
		return value, true
	}
	return 0, false
}
