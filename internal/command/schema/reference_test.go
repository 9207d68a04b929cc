package schema

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/causal/causal/pipeline/spec"
)

var update = flag.Bool("update", false, "rewrite the schemas and the table of keys in docs")

const docs = "../../../docs/"

func published(t *testing.T, name string, want []byte) {
	t.Helper()
	if *update {
		if err := os.WriteFile(docs+name, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(docs + name); err != nil || !bytes.Equal(got, want) {
		t.Errorf("docs/%s is out of date (%v): run go test ./internal/command/schema -update", name, err)
	}
}

func TestPublishedSchemasMatchTheTypes(t *testing.T) {
	for name, schema := range map[string]*Schema{"study": Study(), "results": Results(), "decide": Decide()} {
		text, err := json.MarshalIndent(schema, "", "  ")
		if err != nil {
			t.Fatal(err)
		}
		published(t, name+".schema.json", append(text, '\n'))
	}
}

func TestTheStudyReferenceListsEveryKey(t *testing.T) {
	const heading = "## Every key\n"
	page, err := os.ReadFile(docs + "study.md")
	prose, _, found := strings.Cut(string(page), heading)
	if err != nil || !found {
		t.Fatalf("docs/study.md has no heading %q: %v", heading, err)
	}
	const head = "\n| key | value | meaning |\n|---|---|---|\n"
	published(t, "study.md", []byte(prose+heading+head+keyRows(t, "", reflect.TypeFor[spec.Spec]())+
		"\nA learner is a kind alone, or a map of these keys. [Learners](learners.md) says which kind takes which.\n"+
		head+keyRows(t, "", reflect.TypeFor[spec.Learner]())))
}

func keyRows(t *testing.T, prefix string, of reflect.Type) (rows string) {
	for field := range of.Fields() {
		key, doc := field.Tag.Get("key"), field.Tag.Get("doc")
		if key == "" {
			continue
		}
		if doc == "" {
			t.Errorf("the key %s%s has no doc tag", prefix, key)
		}
		rows += fmt.Sprintf("| `%s%s` | %s | %s |\n", prefix, key, valueWords(field.Type, field.Tag),
			strings.ReplaceAll(doc, "|", `\|`))
		inner := field.Type
		for inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice {
			inner = inner.Elem()
		}
		if inner.Kind() == reflect.Struct && inner != reflect.TypeFor[spec.Learner]() {
			rows += keyRows(t, prefix+key+".", inner)
		}
	}
	return rows
}

func valueWords(t reflect.Type, tag reflect.StructTag) string {
	words := map[reflect.Kind]string{
		reflect.String:  "text",
		reflect.Bool:    "true or false",
		reflect.Int:     "whole number",
		reflect.Float64: "number",
		reflect.Struct:  "map",
		reflect.Slice:   "list",
	}[t.Kind()]
	switch {
	case t.Kind() == reflect.Pointer:
		return valueWords(t.Elem(), tag)
	case t == reflect.TypeFor[spec.Learner]():
		return "learner"
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct &&
		strings.HasPrefix(t.Elem().Field(0).Tag.Get("form"), "key"):
		return "map"
	case tag.Get("enum") != "":
		return strings.ReplaceAll(tag.Get("enum"), ",", ", ")
	case tag.Get("max") != "":
		return fmt.Sprintf("%s, %s to %s", words, tag.Get("min"), tag.Get("max"))
	case tag.Get("min") != "":
		return fmt.Sprintf("%s, at least %s", words, tag.Get("min"))
	}
	return words
}
