package arena

import (
	"slices"
	"testing"
)

func TestArraysAreZeroAndApart(t *testing.T) {
	for _, a := range []*Arena{nil, new(Arena)} {
		for range 2 { // An arena serves again after it is freed.
			var arrays [][]int32
			for k, n := range []int{1, 0, 17, 3, 9 << 20, 5} { // The long one needs a block of its own.
				array := Make[int32](a, n)
				if len(array) != n || cap(array) != n ||
					slices.ContainsFunc(array, func(v int32) bool { return v != 0 }) {
					t.Fatalf("array %d is not %d zeros", k, n)
				}
				for i := range array {
					array[i] = int32(k + 1)
				}
				arrays = append(arrays, array)
			}
			for k, array := range arrays {
				if slices.ContainsFunc(array, func(v int32) bool { return v != int32(k+1) }) {
					t.Errorf("array %d was overwritten", k)
				}
			}
			a.Free()
		}
	}
}
