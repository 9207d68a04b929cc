package load

import (
	"math"
	"slices"
	"strconv"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/io/source"
	"github.com/causal/causal/io/table"
)

// asDecimals gives the columns that a file stores in single or half precision the decimals that they were stored
// from, so that 0.3 equals 0.3. It spares measurements of many values, unless the study compares them with something.
func asDecimals(t *table.Table, stored source.Info, compared []string) (*table.Table, error) {
	const few = 4096
	columns := t.Columns()
next:
	for j, c := range columns {
		single, half := slices.Contains(stored.Single, c.Name()), slices.Contains(stored.Half, c.Name())
		if c.Kind() != table.Number || !single && !half {
			continue
		}
		decimalOf := decimalOfSingle
		if !single {
			decimalOf = decimalOfHalf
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

// decimalOfHalf is [decimalOfSingle] for half precision, which has 11 bits and no step below 2^-24.
func decimalOfHalf(v float64) float64 {
	rounded := func(x float64) float64 {
		_, exponent := math.Frexp(x)
		step := math.Ldexp(1, max(exponent-11, -24))
		return math.RoundToEven(x/step) * step
	}
	for places := 0; places < 5 && v != math.Trunc(v); places++ {
		if decimal, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', places, 64), 64); rounded(decimal) == v {
			return decimal
		}
	}
	return v
}

// decimalOfSingle returns the shortest decimal that single precision rounds to v. A whole number is exact already.
func decimalOfSingle(v float64) float64 {
	if v == math.Trunc(v) || float64(float32(v)) != v {
		return v
	}
	decimal, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', -1, 32), 64)
	return decimal
}
