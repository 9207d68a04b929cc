package spec

import "reflect"

// Keys lists the top-level keys to which s gives a value.
func (s Spec) Keys() (keys []string) {
	for field, value := range reflect.ValueOf(s).Fields() {
		if key := field.Tag.Get("key"); key != "" && !value.IsZero() {
			keys = append(keys, key)
		}
	}
	return keys
}
