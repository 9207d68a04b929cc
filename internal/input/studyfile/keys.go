package studyfile

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/causal/causal/pipeline/spec"
)

// Keys lists the top-level keys to which s gives a value.
func Keys(s spec.Spec) (keys []string) {
	for field, value := range reflect.ValueOf(s).Fields() {
		if key := keyOf(field); key != "" && !value.IsZero() {
			keys = append(keys, key)
		}
	}
	return keys
}

// keyOf returns the key under which a top-level field is written.
func keyOf(field reflect.StructField) string {
	return cmp.Or(field.Tag.Get("key"), field.Tag.Get("one"))
}

// Find returns the dotted key that a name stands for: a top-level key, or else one just below.
// It is "" if there is none.
func Find(name string) string { return find(name, reflect.TypeFor[spec.Spec]()) }

func find(name string, t reflect.Type) string {
	if _, known := tagged(t, "key", name); known {
		return name
	}
	for outer := range t.Fields() {
		if _, within := tagged(outer.Type, "key", name); within {
			return outer.Tag.Get("key") + "." + name
		}
	}
	return ""
}

// Known reports whether a study has a dotted key, other than an entry of a map of names.
func Known(key string) bool { return fieldOf(key).Type != nil }

// Choices lists the values that a dotted key is limited to, if it is.
func Choices(key string) []string {
	return strings.FieldsFunc(fieldOf(key).Tag.Get("enum"), func(r rune) bool { return r == ',' })
}

// IsList reports whether a dotted key may be a list. One that is not known may.
func IsList(key string) bool {
	t := fieldOf(key).Type
	return t == nil || t.Kind() != reflect.String
}

// fieldOf returns a dotted key's field, or the zero field if it has none.
func fieldOf(key string) reflect.StructField {
	field := reflect.StructField{Type: reflect.TypeFor[spec.Spec]()}
	for name := range strings.SplitSeq(key, ".") {
		var known bool
		if field, known = tagged(field.Type, "key", name); !known {
			return reflect.StructField{}
		}
	}
	return field
}

// takesText reports whether a dotted key's value is one piece of text.
func takesText(key string) bool {
	path := strings.Split(strings.TrimSpace(key), ".")
	if path[0] == "variants" && len(path) > 2 {
		path = path[2:]
	}
	t := typeAt(path)
	return t.Kind() == reflect.String || t == reflect.TypeFor[spec.Words]()
}

// typeAt returns the type of the value at a path of keys, or at as much of the path as is known.
func typeAt(path []string) reflect.Type {
	t := reflect.TypeFor[spec.Spec]()
	for _, name := range path {
		if _, value, isMap := entryFields(t); isMap {
			t = value.Type
		} else if field, known := tagged(t, "key", name); known {
			t = field.Type
		}
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
	}
	return t
}

// holdsYAML reports whether a field keeps its value as YAML, to be decoded later.
func holdsYAML(tag reflect.StructTag) bool { return strings.HasSuffix(tag.Get("form"), ",yaml") }

// keysOf lists the keys of a struct type.
func keysOf(t reflect.Type) (keys []string) {
	for field := range t.Fields() {
		if key := field.Tag.Get("key"); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

// tagged returns the field of a struct type whose tag starts with that value.
func tagged(t reflect.Type, tag, value string) (reflect.StructField, bool) {
	if t.Kind() == reflect.Struct && value != "" {
		for field := range t.Fields() {
			if first, _, _ := strings.Cut(field.Tag.Get(tag), ","); first == value {
				return field, true
			}
		}
	}
	return reflect.StructField{}, false
}

// entryFields returns the key and value fields of a list that the file writes as a map.
func entryFields(list reflect.Type) (key, value reflect.StructField, ok bool) {
	if list.Kind() != reflect.Slice {
		return key, value, false
	}
	key, _ = tagged(list.Elem(), "form", "key")
	value, ok = tagged(list.Elem(), "form", "value")
	return key, value, ok
}

func keyOptional(key reflect.StructField) bool {
	return strings.HasSuffix(key.Tag.Get("form"), ",optional")
}
