package learn

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/causal/causal/internal/base/fault"
	"github.com/causal/causal/pipeline/spec"
)

// Takes returns an error for each option that s sets, other than those with the given keys and `pooled`.
func Takes(s spec.Learner, keys ...string) error {
	keys = append(slices.Clip(keys), "pooled")
	var problems []error
	for field, value := range reflect.ValueOf(s).Fields() {
		if key := field.Tag.Get("key"); !value.IsZero() && key != "kind" && !slices.Contains(keys, key) {
			problems = append(problems, fault.New("the learner %q does not take `%s`", s.Kind, key).
				Try("its options are %s", strings.Join(keys, ", ")))
		}
	}
	return errors.Join(problems...)
}
