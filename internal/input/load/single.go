package load

import (
	"math"
	"slices"
	"strconv"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/table"
)

// asDecimals gives the columns that a file stores in single precision the decimals that they were stored from, so
// that 0.3 equals 0.3. It spares measurements of many values that no expression reads, which nothing is compared with.
func asDecimals(t *table.Table, single, compared []string) (*table.Table, error) {
	const few = 4096
	columns := t.Columns()
next:
	for j, c := range columns {
		if c.Kind() != table.Number || !slices.Contains(single, c.Name()) {
			continue
		}
		decimals, moved := map[float64]float64{}, false
		for _, v := range c.Values() {
			if v == math.Trunc(v) || math.IsNaN(v) || decimals[v] != 0 {
				continue
			}
			if len(decimals) == few && !slices.Contains(compared, c.Name()) {
				continue next
			} else if len(decimals) == few {
				moved = true
				break
			}
			decimals[v] = decimalOf(v)
			moved = moved || decimals[v] != v
		}
		if moved {
			columns[j] = table.Numbers(c.Name(), num.Map(c.Len(), func(i int) float64 {
				if decimal, seen := decimals[c.Values()[i]]; seen {
					return decimal
				}
				return decimalOf(c.Values()[i])
			})).Labeled(c.Labels())
		}
	}
	return table.New(columns...)
}

// decimalOf returns the shortest decimal that single precision rounds to v. A whole number is exact as it stands.
func decimalOf(v float64) float64 {
	if v == math.Trunc(v) || float64(float32(v)) != v {
		return v
	}
	decimal, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', -1, 32), 64)
	return decimal
}
