package schema

import (
	"reflect"
	"strings"

	"github.com/causal/causal/pipeline/result"
)

// Results returns the schema of results.json. It allows fields that it does not
// list, since later releases add them.
func Results() *Schema {
	d, root := definitions{}, reflect.TypeFor[result.Result]()
	d.written(root)
	return d.document(root, "causal: results.json, format 1")
}

func (d definitions) written(t reflect.Type) *Schema {
	switch t {
	case reflect.TypeFor[result.Number]():
		return typed("number", "null")
	case reflect.TypeFor[result.Value]():
		return typed("string", "number", "null")
	case reflect.TypeFor[result.Status]():
		statuses := []string{string(result.Pass), string(result.Warn), string(result.Fail), string(result.Skipped)}
		return &Schema{Enum: statuses}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return d.written(t.Elem())
	case reflect.Slice:
		return &Schema{Type: []string{"array", "null"}, Items: d.written(t.Elem())}
	case reflect.Map:
		return &Schema{Type: []string{"object"}, Others: d.written(t.Elem())}
	case reflect.Struct:
		return d.refer(t, func() *Schema { return d.writtenObject(t) })
	case reflect.Bool:
		return typed("boolean")
	case reflect.Int, reflect.Int32, reflect.Int64:
		return typed("integer")
	case reflect.Float64:
		return typed("number")
	default:
		return typed("string")
	}
}

func (d definitions) writtenObject(t reflect.Type) *Schema {
	s := &Schema{Type: []string{"object"}, Properties: map[string]*Schema{}}
	for _, field := range reflect.VisibleFields(t) {
		name, omitted, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		s.Properties[name] = d.written(field.Type)
		if omitted == "" {
			s.Required = append(s.Required, name)
		}
	}
	return s
}
