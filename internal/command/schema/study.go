package schema

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/causal/causal/pipeline/spec"
)

// Study returns the schema of a study file, for editors to complete and check it.
// No key is required, since flags can supply any of them.
func Study() *Schema {
	d, root := definitions{}, reflect.TypeFor[spec.Spec]()
	d.read(root, "")
	return d.document(root, "causal: study file, version 1")
}

func (d definitions) read(t reflect.Type, tag reflect.StructTag) *Schema {
	if strings.HasSuffix(tag.Get("form"), ",yaml") {
		return typed("string", "number", "boolean", "array", "object", "null")
	}
	switch t.Kind() {
	case reflect.Pointer:
		return d.read(t.Elem(), tag)
	case reflect.Slice:
		return d.readList(t.Elem(), tag)
	case reflect.Struct:
		return d.refer(t, func() *Schema { return d.readObject(t) })
	case reflect.Bool:
		return typed("boolean")
	case reflect.Int:
		return bounded("integer", tag)
	case reflect.Float64:
		return bounded("number", tag)
	default:
		if choices := tag.Get("enum"); choices != "" {
			return &Schema{Enum: strings.Split(choices, ",")}
		}
		return typed("string", "number", "boolean") // A name or a level may look like either.
	}
}

func bounded(kind string, tag reflect.StructTag) *Schema {
	return &Schema{Type: []string{kind}, Minimum: json.Number(tag.Get("min")), Maximum: json.Number(tag.Get("max"))}
}

func (d definitions) readList(element reflect.Type, tag reflect.StructTag) *Schema {
	if element.Kind() == reflect.Struct && strings.HasPrefix(element.Field(0).Tag.Get("form"), "key") {
		value := d.read(element.Field(1).Type, element.Field(1).Tag)
		entries := &Schema{Type: []string{"object"}, Others: value}
		if element.Field(0).Tag.Get("form") == "key" {
			return entries
		}
		return &Schema{AnyOf: []*Schema{entries, {Type: []string{"array"}, Items: value}}}
	}
	item := d.read(element, tag)
	return &Schema{AnyOf: []*Schema{item, {Type: []string{"array"}, Items: item}}}
}

func (d definitions) readObject(t reflect.Type) *Schema {
	object := &Schema{Type: []string{"object"}, Properties: map[string]*Schema{}, Open: new(false)}
	var shorthands []*Schema
	for field := range t.Fields() {
		if form := field.Tag.Get("form"); form == "short" || form == "off" {
			shorthands = append(shorthands, d.read(field.Type, field.Tag))
		}
		if key := field.Tag.Get("key"); key != "" {
			object.Properties[key] = d.read(field.Type, field.Tag)
			object.Properties[key].Description = field.Tag.Get("doc")
		}
	}
	if t == reflect.TypeFor[spec.Learners]() {
		shorthands = append(shorthands, d.read(reflect.TypeFor[spec.Learner](), ""))
	}
	if shorthands == nil {
		return object
	}
	return &Schema{AnyOf: append(shorthands, object)}
}
