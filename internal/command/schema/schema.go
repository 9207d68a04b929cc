// Package schema derives the JSON Schemas of the study file and of results.json
// from the types that read and write them, so that the two cannot drift apart.
package schema

import (
	"encoding/json"
	"reflect"
	"strings"
)

// A Schema is the part of JSON Schema 2020-12 that is needed here.
type Schema struct {
	Dialect     string `json:"$schema,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	Ref         string `json:"$ref,omitempty"`

	Type    []string    `json:"type,omitempty"`
	Enum    []string    `json:"enum,omitempty"`
	Minimum json.Number `json:"minimum,omitempty"`
	Maximum json.Number `json:"maximum,omitempty"`
	AnyOf   []*Schema   `json:"anyOf,omitempty"`
	Items   *Schema     `json:"items,omitempty"`

	Properties map[string]*Schema `json:"properties,omitempty"`
	Required   []string           `json:"required,omitempty"`
	Others     *Schema            `json:"additionalProperties,omitempty"`
	// Open, when false, forbids keys that Properties does not list.
	Open *bool `json:"unevaluatedProperties,omitempty"`

	Definitions map[string]*Schema `json:"$defs,omitempty"`
}

const dialect = "https://json-schema.org/draft/2020-12/schema"

func typed(types ...string) *Schema { return &Schema{Type: types} }

// definitions holds one schema for each struct type, by its name.
type definitions map[string]*Schema

// nameOf adds the package to the name of a method's own type, as in mdp.State, since two methods may share one.
func nameOf(t reflect.Type) string {
	if strings.Contains(t.PkgPath(), "/internal/") {
		return t.String()
	}
	return t.Name()
}

func reference(name string) *Schema { return &Schema{Ref: "#/$defs/" + name} }

// refer returns a reference to t's schema, and builds that if it is new.
func (d definitions) refer(t reflect.Type, build func() *Schema) *Schema {
	name := nameOf(t)
	if _, known := d[name]; !known {
		d[name] = nil // A type may hold itself.
		d[name] = build()
	}
	return reference(name)
}

// document makes t's definition the root.
func (d definitions) document(t reflect.Type, title string) *Schema {
	root := d[t.Name()]
	delete(d, t.Name())
	root.Dialect, root.Title, root.Definitions = dialect, title, d
	return root
}
