package studyfile

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/base/yamltree"
	"github.com/causal/causal/pipeline/spec"
)

// A decoder fills a spec from nodes by its fields' tags, and gathers every problem.
type decoder struct {
	place    func(line int) string
	places   map[string]string // where each dotted key was given
	problems []error
}

// A slot is a value to fill, with its dotted key and its field's tag.
type slot struct {
	reflect.Value
	key string
	tag reflect.StructTag
}

func (s slot) field(f reflect.StructField, name string) slot {
	return slot{s.FieldByIndex(f.Index), strings.Trim(s.key+"."+name, "."), f.Tag}
}

func (d *decoder) fail(n *yamltree.Node, s slot, problem *fault.Error) {
	d.problems = append(d.problems, problem.At("%s", d.place(n.Line)).In(s.key))
}

// mismatch reports a value that is not what its key wants. The hint may be empty.
func (d *decoder) mismatch(n *yamltree.Node, s slot, want, hint string) {
	found := map[yamltree.Shape]string{
		yamltree.Scalar:  fmt.Sprintf("%.60q", n.Text),
		yamltree.List:    "a list",
		yamltree.Mapping: "a map",
		yamltree.Null:    "empty",
	}[n.Shape]
	what := "`" + s.key + "`"
	if s.key == "" {
		what = "a study"
	}
	d.fail(n, s, fault.New("%s must be %s, but is %s", what, want, found).Try("%s", hint))
}

func (d *decoder) decode(n *yamltree.Node, s slot) {
	if holdsYAML(s.tag) {
		s.SetString(inline(n))
		return
	}
	if n.Shape == yamltree.Null {
		return
	}
	switch s.Kind() {
	case reflect.Pointer:
		s.Set(reflect.New(s.Type().Elem()))
		d.decode(n, slot{s.Elem(), s.key, s.tag})
	case reflect.Struct:
		d.decodeStruct(n, s)
	case reflect.Slice:
		d.decodeList(n, s)
	default:
		if n.Shape != yamltree.Scalar {
			d.mismatch(n, s, "a single value",
				"give one value, with quotes around it if it is text that starts with a bracket or holds a colon")
			return
		}
		d.decodeScalar(n, s)
	}
}

func (d *decoder) decodeStruct(n *yamltree.Node, s slot) {
	short, hasShort := tagged(s.Type(), "form", "short")
	off, hasOff := tagged(s.Type(), "form", "off")
	on, isSwitch := switches[strings.ToLower(n.Text)]
	switch {
	case s.Type() == reflect.TypeFor[spec.Learners]() && oneForAll(n):
		var l spec.Learner
		d.decode(n, slot{reflect.ValueOf(&l).Elem(), s.key, ""})
		for _, role := range s.Fields() {
			role.Set(reflect.ValueOf(l))
		}
	case n.Shape == yamltree.Scalar && hasShort:
		d.decode(n, s.field(short, ""))
	case n.Shape == yamltree.Scalar && hasOff && isSwitch:
		s.FieldByIndex(off.Index).SetBool(!on)
	case n.Shape != yamltree.Mapping:
		d.mismatch(n, s, "a map of keys and values", "its keys are "+fault.List(keysOf(s.Type())))
	default:
		for k, key := range n.Keys {
			if inner, ok := d.member(key, s); ok {
				d.decode(n.Items[k], inner)
			}
		}
	}
}

// oneForAll reports whether the value of `learners` is a learner rather than a map of roles.
func oneForAll(n *yamltree.Node) bool {
	return n.Shape == yamltree.Scalar || len(n.Keys) > 0 && isLearnerKey(n.Keys[0].Text)
}

func isLearnerKey(key string) bool {
	return slices.Contains(keysOf(reflect.TypeFor[spec.Learner]()), key)
}

// member returns the field of s that a key names.
func (d *decoder) member(key *yamltree.Node, s slot) (slot, bool) {
	f, known := tagged(s.Type(), "key", key.Text)
	if !known {
		dotted := strings.TrimPrefix(s.key+"."+key.Text, ".")
		d.fail(key, s, fault.New("unknown key %.60q", dotted).Try("%s", suggestKey(key.Text, s.Type())))
		return s, false
	}
	inner := s.field(f, key.Text)
	d.places[inner.key] = d.place(key.Line)
	return inner, true
}

// suggestKey offers the nearest key, or the place of a key that belongs further in.
func suggestKey(key string, t reflect.Type) string {
	if outer, _, within := strings.Cut(find(key, t), "."); within {
		return fmt.Sprintf("it belongs under `%s`, as in `%[1]s: {%s: ...}`", outer, key)
	}
	return fault.Suggest(key, keysOf(t))
}

func (d *decoder) decodeList(n *yamltree.Node, s slot) {
	key, value, isMap := entryFields(s.Type())
	items := n.Items
	switch {
	case isMap && n.Shape != yamltree.Mapping && !keyOptional(key):
		d.mismatch(n, s, "a map from names to values", "write it as {name: value}")
		return
	case n.Shape != yamltree.List && (!isMap || n.Shape != yamltree.Mapping):
		items = []*yamltree.Node{n} // One value stands for a list of one.
	}
	s.Set(reflect.MakeSlice(s.Type(), len(items), len(items)))
	for k, item := range items {
		element := slot{s.Index(k), s.key, s.tag}
		if isMap && n.Shape == yamltree.Mapping {
			element.FieldByIndex(key.Index).SetString(n.Keys[k].Text)
			element = element.field(value, n.Keys[k].Text)
			d.places[element.key] = d.place(n.Keys[k].Line)
		} else if isMap {
			element = element.field(value, "")
		}
		if item.Shape == yamltree.Null && !holdsYAML(element.tag) {
			d.fail(item, element, fault.New("`%s` has an empty entry", element.key).
				Try("remove it, or put quotes around a name such as null"))
		}
		d.decode(item, element)
	}
}

var switches = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func (d *decoder) decodeScalar(n *yamltree.Node, s slot) {
	switch s.Kind() {
	case reflect.Bool:
		on, isSwitch := switches[strings.ToLower(n.Text)]
		if !isSwitch {
			d.mismatch(n, s, "true or false", "")
		}
		s.SetBool(on)
	case reflect.Int, reflect.Float64:
		d.decodeNumber(n, s)
	default:
		text := n.Text
		if choices := strings.Split(s.tag.Get("enum"), ","); choices[0] != "" {
			if text = strings.ToLower(text); !slices.Contains(choices, text) {
				d.fail(n, s, fault.New("`%s` cannot be %.60q", s.key, n.Text).Try("%s", fault.Suggest(text, choices)))
				return
			}
		}
		s.SetString(text)
	}
}

func (d *decoder) decodeNumber(n *yamltree.Node, s slot) {
	const exact = 1 << 53
	v, err := strconv.ParseFloat(n.Text, 64)
	switch {
	case err != nil || !num.Finite(v):
		d.mismatch(n, s, "a number", "write it plainly, with a point for decimals, as in 0.95")
	case s.Kind() == reflect.Int && (v != math.Trunc(v) || math.Abs(v) >= exact):
		d.mismatch(n, s, "a whole number of at most 15 digits", "")
	case outside(v, s.tag) != "":
		d.mismatch(n, s, outside(v, s.tag), "")
	case s.Kind() == reflect.Int:
		s.SetInt(int64(v))
	default:
		s.SetFloat(v)
	}
}

// outside returns the range that a tag allows, in words, if v is not in it.
func outside(v float64, tag reflect.StructTag) string {
	low, noLow := strconv.ParseFloat(tag.Get("min"), 64)
	high, noHigh := strconv.ParseFloat(tag.Get("max"), 64)
	switch {
	case (noLow != nil || v >= low) && (noHigh != nil || v <= high):
		return ""
	case noHigh != nil:
		return "at least " + tag.Get("min")
	case noLow != nil:
		return "at most " + tag.Get("max")
	}
	return fmt.Sprintf("from %s to %s", tag.Get("min"), tag.Get("max"))
}

// removeEntry takes item k from a list, if it has one. A list with none left is as if it were never given.
func removeEntry(list reflect.Value, k int) {
	if k < list.Len() {
		list.Set(reflect.AppendSlice(list.Slice(0, k), list.Slice(k+1, list.Len())))
	}
	if list.Len() == 0 {
		list.SetZero()
	}
}

// set replaces the value at a path of keys below s.
func (d *decoder) set(path []string, n *yamltree.Node, s slot) {
	key, value, isMap := entryFields(s.Type())
	switch {
	case len(path) == 0:
		s.SetZero()
		d.decode(n, s)
	case s.Kind() == reflect.Pointer:
		if s.IsNil() {
			s.Set(reflect.New(s.Type().Elem()))
		}
		d.set(path, n, slot{s.Elem(), s.key, s.tag})
	case isMap:
		name, k := strings.Join(path, "."), 0
		if _, _, nested := entryFields(value.Type); nested || value.Type.Kind() == reflect.Struct {
			name = path[0]
		}
		for k < s.Len() && s.Index(k).FieldByIndex(key.Index).String() != name {
			k++
		}
		rest := path[1:]
		if name != path[0] {
			rest = nil
		}
		if len(rest) == 0 && n.Shape == yamltree.Null && !holdsYAML(value.Tag) {
			removeEntry(s.Value, k)
			return
		}
		if k == s.Len() {
			s.Set(reflect.Append(s.Value, reflect.Zero(s.Type().Elem())))
			s.Index(k).FieldByIndex(key.Index).SetString(name)
		}
		entry := slot{s.Index(k), s.key, ""}.field(value, name)
		if _, placed := d.places[entry.key]; !placed || len(rest) == 0 {
			d.places[entry.key] = d.place(n.Line)
		}
		d.set(rest, n, entry)
	case s.Kind() != reflect.Struct:
		d.fail(n, s, fault.New("`%s` has no keys under it", s.key))
	case s.Type() == reflect.TypeFor[spec.Learners]() && isLearnerKey(path[0]):
		for f := range s.Type().Fields() {
			if len(d.problems) == 0 { // A wrong value is reported once.
				d.set(path, n, s.field(f, ""))
			}
		}
	default:
		if off, hasOff := tagged(s.Type(), "form", "off"); hasOff {
			s.FieldByIndex(off.Index).SetBool(false)
		}
		if inner, ok := d.member(&yamltree.Node{Text: path[0]}, s); ok {
			d.set(path[1:], n, inner)
		}
	}
}
