package num

import (
	"slices"
)

// Among reports whether row i is one of the sorted rows. Nil is every row.
func Among[I int | int32](rows []int32, i I) bool {
	_, found := slices.BinarySearch(rows, int32(i))
	return found || rows == nil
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
