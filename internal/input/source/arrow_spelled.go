package source

import (
	"math"
	"strconv"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/causal/causal/internal/base/num"
)

// A column of Arrow strings with this key in its metadata spells the values of a database that has no Arrow type for
// them. Its value is "numbers" for decimals of any scale, and "any" where numbers and text may mix, as in SQLite.
const spelledKey = "causal.spelled"

// spelledFields returns what each field of a schema says that it spells, or "".
func spelledFields(schema *arrow.Schema) []string {
	return num.Map(schema.NumFields(), func(j int) string {
		kind, _ := schema.Field(j).Metadata.GetValue(spelledKey)
		return kind
	})
}

func fillDecimals(into []float64, column arrow.Array, v *vector) content {
	a := column.(*array.String)
	for i := range into {
		text := a.Value(i)
		value, err := strconv.ParseFloat(text, 64)
		whole, fraction, _ := strings.Cut(text, ".")
		switch {
		case a.IsNull(i):
			into[i] = gap
		case err != nil, math.Abs(value) >= exactIntegers && num.Finite(value) && strings.Trim(fraction, "0") == "":
			into[i] = v.word([]byte(whole))
		default:
			into[i] = measured(value)
		}
	}
	return numbers
}

// fillUntyped leaves a cell as a word unless its number gives back its spelling, so that 007 and 1.10 stay codes.
func fillUntyped(into []float64, column arrow.Array, v *vector) content {
	a := column.(*array.String)
	var spelling []byte
	v.untyped = true
	for i := range into {
		text := a.Value(i)
		if a.IsNull(i) || text == "" {
			into[i] = gap
			continue
		}
		if strings.ContainsAny(text[:1], "0123456789-+.") {
			value, err := strconv.ParseFloat(text, 64)
			v.hasNumber = v.hasNumber || err == nil
			spelling = strconv.AppendFloat(spelling[:0], value, 'f', -1, 64)
			if err == nil && string(spelling) == text && (math.Abs(value) < exactIntegers || math.IsInf(value, 0)) {
				into[i] = measured(value)
				continue
			}
		}
		into[i] = v.word([]byte(text))
	}
	return undeclared
}

// declareUntypedText takes a column with no number in it for text, in which NA is a word, since a database has NULL.
func (v *vector) declareUntypedText() {
	if v.untyped && !v.hasNumber && len(v.words) > 0 {
		v.content = texts
	}
}
