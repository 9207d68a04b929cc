package studyfile

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/causal/causal/internal/base/secret"
	"github.com/causal/causal/pipeline/spec"
)

// Marshal writes s as YAML, one key to a line, such that Parse gives s again, but for any password.
func Marshal(s spec.Spec) []byte {
	s.Data, _ = secret.Strip(s.Data)
	var out []byte
	for field, value := range reflect.ValueOf(s).Fields() {
		if !value.IsZero() {
			out = fmt.Appendf(out, "%s: %s\n", keyOf(field), flow(value))
		}
	}
	return out
}

var (
	plainWord = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.]*$`)
	reserved  = regexp.MustCompile(`^(?i:null|true|false|yes|no|on|off|y|n)$`)
)

// Quote writes text as a YAML scalar that reads back as that text anywhere in a file.
func Quote(text string) string {
	if plainWord.MatchString(text) && !reserved.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

func flow(v reflect.Value) string {
	switch v.Kind() {
	case reflect.Pointer:
		return flow(v.Elem())
	case reflect.String:
		return Quote(v.String())
	case reflect.Float64:
		return strconv.FormatFloat(v.Float(), 'f', -1, 64)
	case reflect.Slice:
		return flowList(v)
	case reflect.Struct:
		return flowStruct(v)
	default:
		return fmt.Sprint(v)
	}
}

func flowList(v reflect.Value) string {
	key, value, isMap := entryFields(v.Type())
	named := isMap && (!keyOptional(key) || v.Len() > 0 && !v.Index(0).FieldByIndex(key.Index).IsZero())
	parts := make([]string, v.Len())
	for k := range parts {
		switch item := v.Index(k); {
		case named && holdsYAML(value.Tag):
			parts[k] = flow(item.FieldByIndex(key.Index)) + ": " + item.FieldByIndex(value.Index).String()
		case named:
			parts[k] = flow(item.FieldByIndex(key.Index)) + ": " + flow(item.FieldByIndex(value.Index))
		case isMap:
			parts[k] = flow(item.FieldByIndex(value.Index))
		default:
			parts[k] = flow(item)
		}
	}
	if named {
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func flowStruct(v reflect.Value) string {
	var parts []string
	short := ""
	for field, value := range v.Fields() {
		switch form := field.Tag.Get("form"); {
		case value.IsZero():
			continue
		case form == "off":
			return "false"
		case form == "short":
			short = flow(value)
		}
		parts = append(parts, field.Tag.Get("key")+": "+flow(value))
	}
	if len(parts) == 1 && short != "" {
		return short
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
