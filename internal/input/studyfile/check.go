package studyfile

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/pipeline/spec"
)

// Check holds a study that a program made to the bounds that [Parse] holds a file to.
func Check(s spec.Spec) error {
	if s.Version > Version {
		return tooNew(float64(s.Version)).In("version")
	}
	return check(slot{Value: reflect.ValueOf(s)})
}

func tooNew(version float64) *fault.Error {
	return fault.New("this study is of version %v, and this release reads version %d", version, Version).
		Try("upgrade causal")
}

func check(s slot) error {
	var problems []error
	switch s.Kind() {
	case reflect.Pointer:
		return check(slot{s.Elem(), s.key, s.tag})
	case reflect.Slice:
		for k := range s.Len() {
			problems = append(problems, check(slot{s.Index(k), s.key, s.tag}))
		}
	case reflect.Struct:
		for field, value := range s.Fields() {
			if !value.IsZero() {
				problems = append(problems, check(s.field(field, field.Tag.Get("key"))))
			}
		}
	case reflect.String:
		choices := strings.Split(s.tag.Get("enum"), ",")
		if choices[0] != "" && !slices.Contains(choices, s.String()) {
			return fault.New("`%s` cannot be %.60q", s.key, s.String()).In(s.key).
				Try("%s", fault.Suggest(s.String(), choices))
		}
	case reflect.Int, reflect.Float64:
		v := s.Convert(reflect.TypeFor[float64]()).Float()
		want := outside(v, s.tag)
		if !num.Finite(v) {
			want = "a number"
		}
		if want != "" {
			return fault.New("`%s` must be %s, but is %v", s.key, want, v).In(s.key)
		}
	}
	return errors.Join(problems...)
}
