// Package studyfile reads and writes study files. It is strict: an unknown key
// or a value of the wrong kind is an error with its line, and all of a file's
// errors are reported together.
package studyfile

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/textfile"
	"github.com/causal/causal/internal/base/yamltree"
	"github.com/causal/causal/internal/stat/graph"
	"github.com/causal/causal/pipeline/spec"
)

// Version is the format of study file that this release reads and writes.
const Version = 1

var kind = textfile.Kind{Noun: "study", MaxBytes: 1 << 20, Hint: "`causal init DATA` writes one to start from"}

// A File is a study, with the place where each of its keys was given.
// The zero File is an empty study, to be filled in with Set.
type File struct {
	Spec   spec.Spec
	Notes  []string // what was assumed in reading it
	name   string
	places map[string]string
}

// Load reads the study file at path, and makes the paths in it relative to the
// working directory. Like Parse, it may return both a File and an error.
func Load(path string) (*File, error) {
	text, notes, err := kind.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f, err := parse(path, text, notes)
	if f == nil {
		return nil, err
	}
	beside := func(name string) string {
		if filepath.IsAbs(name) {
			return name
		}
		return filepath.Join(filepath.Dir(path), name)
	}
	if IsPath(f.Spec.Data) {
		f.Spec.Data = beside(f.Spec.Data)
	}
	if f.Spec.QueryFolder != "" || QueriesFiles(f.Spec) {
		f.Spec.QueryFolder = beside(f.Spec.QueryFolder)
	}
	if f.Spec.Graph != "" && !graph.IsText(f.Spec.Graph) {
		f.Spec.Graph = beside(f.Spec.Graph)
	}
	for _, v := range f.Spec.Variants {
		for k, c := range v.Changes {
			if n, _ := yamltree.Parse(c.Value); c.Key == "graph" && n != nil && n.Text != "" && !graph.IsText(n.Text) {
				v.Changes[k].Value = Quote(beside(n.Text))
			}
		}
	}
	return f, err
}

// IsPath reports whether a study's data is on this machine, rather than at a URL or on standard input.
func IsPath(data string) bool { return data != "" && data != "-" && !strings.Contains(data, "://") }

// QueriesFiles reports whether a study has a query that may name files on this machine.
func QueriesFiles(s spec.Spec) bool { return s.Query != "" && (s.Data == "" || IsPath(s.Data)) }

// Parse reads a study, which name identifies in messages. If the text is YAML
// but some keys are wrong, it returns the rest as well as the error.
func Parse(name string, data []byte) (*File, error) {
	text, notes, err := kind.Read(bytes.NewReader(data), name)
	if err != nil {
		return nil, err
	}
	return parse(name, text, notes)
}

func parse(name, text string, notes []string) (*File, error) {
	root, problem := yamltree.Parse(text)
	if problem != nil {
		return nil, problem.At("%s:%s", name, problem.Where)
	}
	if k := root.Find("version"); k >= 0 {
		if version, _ := strconv.ParseFloat(root.Items[k].Text, 64); version > Version {
			return nil, tooNew(version).At("%s:%d", name, root.Keys[k].Line)
		}
	}
	f := &File{Notes: notes, name: name}
	d := f.decoder(func(line int) string { return fmt.Sprintf("%s:%d", name, line) })
	d.decode(root, f.root())
	f.settleMediator()
	if root.Shape != yamltree.Mapping && root.Shape != yamltree.Null {
		f = nil
	}
	return f, errors.Join(d.problems...)
}

// settleMediator moves a list of one mediator to the field for a single one.
func (f *File) settleMediator() {
	if len(f.Spec.Mediators) == 1 {
		f.Spec.Mediator, f.Spec.Mediators = f.Spec.Mediators[0], nil
	}
}

func (f *File) root() slot { return slot{Value: reflect.ValueOf(&f.Spec).Elem()} }

func (f *File) decoder(place func(line int) string) *decoder {
	if f.places == nil {
		f.places = map[string]string{}
	}
	return &decoder{place: place, places: f.places}
}

// Set applies an assignment KEY=VALUE, with a dotted key. A value that is a list, a map, null or in quotation marks
// is YAML. Any other is taken as typed, so that !, # and & are text.
func (f *File) Set(assignment string) error {
	key, value, found := strings.Cut(assignment, "=")
	if !found {
		return fault.New("%q is not KEY=VALUE", assignment).At("--set").Try("write it as in --set crossfit.folds=10")
	}
	typed := &yamltree.Node{Shape: yamltree.Scalar, Text: strings.TrimSpace(value)}
	n, problem := yamltree.Parse(value)
	switch {
	case problem != nil && bracketed.MatchString(typed.Text):
		return problem.At("--set %s", key)
	case problem != nil:
		n = typed
	case bracketed.MatchString(typed.Text), quotedOrNull.MatchString(typed.Text):
	case n.Shape == yamltree.Scalar, n.Shape == yamltree.Null, takesText(key):
		n = typed
	}
	return f.set("--set "+key, key, n)
}

var (
	bracketed    = regexp.MustCompile(`^[\[{]`)
	quotedOrNull = regexp.MustCompile(`^(?s:"([^"\\]|\\.)*"|'([^']|'')*'|[|>][-+]?\n.*|!!str .*|~|null|Null|NULL|)$`)
)

// SetText gives a key text that needs no quoting: one value, or any number for a list.
// Place says where they came from, in messages.
func (f *File) SetText(place, key string, values ...string) error {
	n := &yamltree.Node{Shape: yamltree.List}
	for _, value := range values {
		n.Items = append(n.Items, &yamltree.Node{Shape: yamltree.Scalar, Text: value})
	}
	if len(values) == 1 {
		n = n.Items[0]
	}
	return f.set(place, key, n)
}

func (f *File) set(place, key string, n *yamltree.Node) error {
	return f.setAt(place, strings.Split(strings.TrimSpace(key), "."), n)
}

func (f *File) setAt(place string, path []string, n *yamltree.Node) error {
	d := f.decoder(func(int) string { return place })
	if f.Spec.Mediator != "" {
		f.Spec.Mediator, f.Spec.Mediators = "", []string{f.Spec.Mediator}
	}
	d.set(path, n, f.root())
	f.settleMediator()
	return errors.Join(d.problems...)
}

// Locate gives each of err's problems that names a key the place where that key was given.
func (f *File) Locate(err error) error {
	for _, problem := range fault.All(err) {
		for key := problem.Key; problem.Where == "" && key != ""; key = key[:max(0, strings.LastIndex(key, "."))] {
			problem.Where = f.places[key]
		}
		if problem.Where == "" && problem.Key != "" {
			problem.Where = f.name
		}
		if strings.HasPrefix(problem.Where, "--") { // The flag names the key already.
			problem.What = strings.TrimPrefix(problem.What, problem.Key+": ")
		}
	}
	return err
}
