package load

import (
	"math"
	"slices"
	"strconv"

	"github.com/causal/causal/internal/base/num"
	"github.com/causal/causal/internal/input/source"
	"github.com/causal/causal/io/table"
)

// asDecimals gives the columns that a file stores in single or half precision the decimals that they were stored
// from, so that 0.3 equals 0.3. It spares measurements of many values, unless the study compares them with something.
func asDecimals(t *table.Table, stored source.Info, compared []string) (*table.Table, error) {
	columns := t.Columns()
	for j, c := range columns {
		if isNarrow(c, stored) && (slices.Contains(compared, c.Name()) || !HasManyFractions(c)) {
			columns[j] = inDecimals(c, stored)
		}
	}
	return table.New(columns...)
}

// fewFractions is the most that a column can have, and not be taken for a measurement.
const fewFractions = 4096

// isNarrow reports whether a file stores the column in single or half precision.
func isNarrow(c *table.Column, stored source.Info) bool {
	narrow := slices.Contains(stored.Single, c.Name()) || slices.Contains(stored.Half, c.Name())
	return narrow && c.Kind() == table.Number
}

// HasManyFractions reports whether a column is a measurement, whose numbers no one typed as decimals.
func HasManyFractions(c *table.Column) bool {
	seen := map[float64]bool{}
	return slices.ContainsFunc(c.Values(), func(v float64) bool {
		if v != math.Trunc(v) && !math.IsNaN(v) {
			seen[v] = true
		}
		return len(seen) > fewFractions
	})
}

func inDecimals(c *table.Column, stored source.Info) *table.Column {
	decimalOf := decimalOfHalf
	if slices.Contains(stored.Single, c.Name()) {
		decimalOf = decimalOfSingle
	}
	if !slices.ContainsFunc(c.Values(), func(v float64) bool { return !math.IsNaN(v) && decimalOf(v) != v }) {
		return c
	}
	decimals := map[float64]float64{}
	return table.Numbers(c.Name(), num.Map(c.Len(), func(i int) float64 {
		v := c.Values()[i]
		decimal, seen := decimals[v]
		if seen {
			return decimal
		}
		decimal = decimalOf(v)
		if len(decimals) < fewFractions && !math.IsNaN(v) {
			decimals[v] = decimal
		}
		return decimal
	})).Labeled(c.Labels())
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
