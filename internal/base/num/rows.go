package num

import (
	"slices"
)

// Among reports whether row i is one of the sorted rows. Nil is every row.
func Among[I int | int32](rows []int32, i I) bool {
	_, found := slices.BinarySearch(rows, int32(i))
	return found || rows == nil
}

// Minus returns x - y, at x's length.
func Minus(x, y []float64) []float64 { return Map(len(x), func(i int) float64 { return x[i] - y[i] }) }

// Effective returns (Σw)²/Σw², the number of equal weights that would be as precise.
func Effective(weights []float64) float64 {
	if total := Sum(weights); total > 0 {
		return total * total / Dot(weights, weights)
	}
	return 0
}

// Added adds term into sum, either of which may be nil, and returns it.
func Added(sum, term []float64) []float64 {
	if sum == nil {
		return term
	}
	for i, v := range term {
		sum[i] += v
	}
	return sum
}

// Sift keeps, in place, the rows that keep accepts. It has no branch, since folds and arms would mislead one.
func Sift(rows []int32, keep func(i int32) bool) []int32 {
	kept := 0
	for _, i := range rows {
		rows[kept] = i
		step := 0
		if keep(i) {
			step = 1
		}
		kept += step
	}
	return rows[:kept]
}
