package studyfile

import (
	"cmp"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/yamltree"
	"github.com/causal/causal/pipeline/spec"
)

// defaultsKey holds, in a variant of a study that was filled in, the keys whose defaults differ from the study's own.
const defaultsKey = "defaults"

// fixedKeys gives the keys that no variant may change, each with what to do instead.
var fixedKeys = map[string]string{
	"version":       "remove it",
	"data":          "run a study on the other data, and set the two side by side with `causal compare`",
	"query_folder":  "give it once, for the whole study",
	"title":         "a variant's name is its title, and may be any text",
	"labels":        "give it once, for the whole study",
	"digits":        "give it once, for the whole study",
	"heterogeneity": "run that variant as a study of its own",
	"variants":      "list each variant by itself",
}

// VariantKey is the dotted key of a variant, under which its problems are located.
func VariantKey(name string) string { return "variants." + name }

// Vary returns s with a variant's changes, and with no variants of its own.
// Its problems name their keys as a study does, without the variant.
func Vary(s spec.Spec, v spec.Variant) (spec.Spec, error) {
	s.Variants = nil
	f := &File{Spec: cloned(reflect.ValueOf(s)).Interface().(spec.Spec)}
	var problems []error
	changes := slices.Clone(v.Changes)
	if k := slices.IndexFunc(changes, isDefaults); k > 0 { // What is stated has the last word.
		changes = slices.Insert(slices.Delete(changes, k, k+1), 0, v.Changes[k])
	}
	for _, c := range changes {
		settings, err := settingsOf(c)
		problems = append(problems, err)
		for _, setting := range settings {
			if hint, fixed := fixedKeys[setting.path[0]]; fixed {
				problems = append(problems, fault.New("a variant cannot change `%s`", setting.path[0]).
					In(c.Key).Try("%s", hint))
				continue
			}
			for _, problem := range fault.All(f.setAt("", setting.path, setting.value)) {
				problems = append(problems, problem.In(c.Key))
			}
		}
	}
	return f.Spec, errors.Join(problems...)
}

func isDefaults(c spec.Change) bool { return c.Key == defaultsKey }

// A setting replaces the value at a path of keys.
type setting struct {
	path  []string
	value *yamltree.Node
}

func settingsOf(c spec.Change) ([]setting, error) {
	n, problem := yamltree.Parse(c.Value)
	if problem != nil {
		return nil, problem.At("").In(c.Key)
	}
	if isDefaults(c) && n.Shape == yamltree.Mapping {
		return num.Map(len(n.Keys), func(k int) setting { return setting{[]string{n.Keys[k].Text}, n.Items[k]} }), nil
	}
	return merged(strings.Split(strings.TrimSpace(c.Key), "."), n), nil
}

// merged turns a map into a setting for each of its keys, so that the study's others stay.
func merged(path []string, n *yamltree.Node) (settings []setting) {
	t := typeAt(path)
	_, _, isMap := entryFields(t)
	anotherLearner := path[0] == "learners" && (n.Find("kind") >= 0 || n.Find("columns") >= 0)
	if len(n.Keys) == 0 || anotherLearner || !isMap && t.Kind() != reflect.Struct {
		return []setting{{path, n}}
	}
	for k, key := range n.Keys {
		settings = append(settings, merged(append(slices.Clip(path), key.Text), n.Items[k])...)
	}
	return settings
}

// Changes lists what a variant states, by dotted key.
func Changes(v spec.Variant) (changes []spec.Change) {
	for _, c := range slices.DeleteFunc(slices.Clone(v.Changes), isDefaults) {
		settings, _ := settingsOf(c) // Vary reports its problem.
		for _, s := range settings {
			changes = append(changes, spec.Change{Key: strings.Join(s.path, "."), Value: inline(s.value)})
		}
	}
	return changes
}

// FillVariant returns v as a variant of the study with its defaults filled in, given what v itself was filled in to.
// A default that follows from a changed key would otherwise be the study's, when the study is run again.
func FillVariant(filled spec.Spec, v spec.Variant, own spec.Spec) spec.Variant {
	v.Changes = slices.DeleteFunc(slices.Clone(v.Changes), isDefaults)
	for k, c := range v.Changes {
		if c.Key == "graph" && own.Graph != "" { // Its text stands for its file.
			v.Changes[k].Value = Quote(own.Graph)
		}
	}
	inherited, _ := Vary(filled, v) // It has been applied once already.
	wanted, _ := Vary(own, v)
	has, wants, values := valuesOf(inherited), valuesOf(wanted), valuesOf(own)
	var defaults []string
	for _, key := range keysOf(reflect.TypeFor[spec.Spec]()) {
		if _, fixed := fixedKeys[key]; !fixed && has[key] != wants[key] {
			defaults = append(defaults, key+": "+cmp.Or(values[key], "null"))
		}
	}
	if defaults != nil {
		v.Changes = append(v.Changes, spec.Change{Key: defaultsKey, Value: "{" + strings.Join(defaults, ", ") + "}"})
	}
	return v
}

func valuesOf(s spec.Spec) map[string]string {
	values := map[string]string{}
	for field, value := range reflect.ValueOf(s).Fields() {
		if key := keyOf(field); key != "" && !value.IsZero() {
			values[key] = flow(value)
		}
	}
	return values
}

// cloned copies a value and all that its lists and pointers lead to.
func cloned(v reflect.Value) reflect.Value {
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	switch {
	case v.IsZero():
	case v.Kind() == reflect.Pointer:
		c.Set(cloned(v.Elem()).Addr())
	case v.Kind() == reflect.Slice:
		c.Set(reflect.MakeSlice(v.Type(), v.Len(), v.Len()))
		for k := range v.Len() {
			c.Index(k).Set(cloned(v.Index(k)))
		}
	case v.Kind() == reflect.Struct:
		for _, field := range c.Fields() {
			if field.CanSet() {
				field.Set(cloned(field))
			}
		}
	}
	return c
}

var bareValue = regexp.MustCompile(`^(-?\d+(\.\d+)?|true|false)$`)

// inline writes a value as YAML on one line.
func inline(n *yamltree.Node) string {
	parts := num.Map(len(n.Items), func(k int) string { return inline(n.Items[k]) })
	switch {
	case n.Shape == yamltree.Null:
		return "null"
	case n.Shape == yamltree.List:
		return "[" + strings.Join(parts, ", ") + "]"
	case n.Shape == yamltree.Mapping:
		for k, key := range n.Keys {
			parts[k] = Quote(key.Text) + ": " + parts[k]
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case bareValue.MatchString(n.Text):
		return n.Text
	}
	return Quote(n.Text)
}
