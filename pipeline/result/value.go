package result

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Number is a float64 that JSON holds as null when it is NaN or infinite. Null reads back as NaN.
type Number float64

// MarshalJSON implements [json.Marshaler].
func (n Number) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n) + 0)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (n *Number) UnmarshalJSON(data []byte) error {
	value := math.NaN()
	err := json.Unmarshal(data, &value)
	*n = Number(value)
	return err
}

// A Value is text or a number, and is a string or a number in JSON.
type Value struct {
	Text     string
	Number   Number
	IsNumber bool
}

// Text returns a Value that is text.
func Text(text string) Value { return Value{Text: text} }

// Num returns a Value that is a number.
func Num[T int | float64 | Number](x T) Value { return Value{Number: Number(x), IsNumber: true} }

// String returns the text, or every digit of the number.
func (v Value) String() string {
	if v.IsNumber {
		return strconv.FormatFloat(float64(v.Number), 'f', -1, 64)
	}
	return v.Text
}

// MarshalJSON implements [json.Marshaler].
func (v Value) MarshalJSON() ([]byte, error) {
	if v.IsNumber {
		return v.Number.MarshalJSON()
	}
	return json.Marshal(v.Text)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (v *Value) UnmarshalJSON(data []byte) error {
	*v = Value{IsNumber: !strings.HasPrefix(string(data), `"`)}
	if v.IsNumber {
		return v.Number.UnmarshalJSON(data)
	}
	return json.Unmarshal(data, &v.Text)
}

// By names the group that an estimate is for: a column's level, an arm, a cohort or a time.
type By map[string]Value

// String returns the group as "key = value, ...", in the order of the keys.
func (b By) String() string {
	parts := make([]string, 0, len(b))
	for _, key := range slices.Sorted(maps.Keys(b)) {
		parts = append(parts, key+" = "+b[key].String())
	}
	return strings.Join(parts, ", ")
}
