// Package near compares numbers in tests. Every comparison is false for NaN, the product's own "unknown",
// so an assertion written as `if !near.Equal(got, want, tolerance)` fails on it.
package near

import (
	"math"
	"slices"
	"testing"
)

// A Number is what can be compared. It includes int so that a constant such as 2 can be written plainly.
type Number interface{ ~float64 | ~float32 | ~int }

// Equal reports whether got is within the tolerance of want.
func Equal[G, W Number](got G, want W, tolerance float64) bool {
	return math.Abs(float64(got)-float64(want)) <= tolerance
}

// Relative reports whether got is within a share of want's size from want.
func Relative[G, W Number](got G, want W, share float64) bool {
	return Equal(got, want, share*math.Abs(float64(want)))
}

// Apart reports whether a and b differ by at least the gap. Unlike !Equal, it is false for NaN.
func Apart[A, B Number](a A, b B, gap float64) bool {
	return math.Abs(float64(a)-float64(b)) >= gap
}

// All reports whether got is as long as want, and Equal to it in every place.
func All[N Number](got, want []N, tolerance float64) bool {
	return slices.EqualFunc(got, want, func(g, w N) bool { return Equal(g, w, tolerance) })
}

// AtMost reports whether x ≤ limit.
func AtMost[X, L Number](x X, limit L) bool { return float64(x) <= float64(limit) }

// AtLeast reports whether x ≥ limit.
func AtLeast[X, L Number](x X, limit L) bool { return float64(x) >= float64(limit) }

// Between reports whether low ≤ x ≤ high.
func Between[X, L, H Number](x X, low L, high H) bool { return AtLeast(x, low) && AtMost(x, high) }

// Rate reports whether a share of so many independent runs is within three standard errors of a chance.
func Rate(share, chance float64, runs int) bool {
	return Equal(share, chance, 3*math.Sqrt(chance*(1-chance)/float64(runs)))
}

// Check fails the test unless got is within the tolerance of want.
func Check[G, W Number](t testing.TB, what string, got G, want W, tolerance float64) {
	t.Helper()
	if !Equal(got, want, tolerance) {
		t.Errorf("%s = %v, want %v within %v", what, got, want, tolerance)
	}
}

// CheckAll fails the test unless got is within the tolerance of want in every place.
func CheckAll[N Number](t testing.TB, what string, got, want []N, tolerance float64) {
	t.Helper()
	if !All(got, want, tolerance) {
		t.Errorf("%s = %v, want %v within %v", what, got, want, tolerance)
	}
}
