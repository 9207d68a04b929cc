// Package arena holds the scratch arrays of one large fit outside the garbage
// collector's heap. They are then given back as soon as the fit ends, and on
// Linux they lie in huge pages, which spares scattered reads most of their
// address translations.
package arena

import "unsafe"

// An Arena hands out zeroed arrays, none of which may be used after [Arena.Free].
// A nil Arena uses the heap, which is quicker for a small fit.
type Arena struct {
	blocks [][]byte
	unused []byte
}

const (
	cacheLine = 64
	hugePage  = 2 << 20
)

// Make returns n zeros. They hold no pointers, which the collector would not see.
func Make[T uint8 | int32 | int64 | uint64 | float32 | float64 | [256]int64](a *Arena, n int) []T {
	size := (n*int(unsafe.Sizeof(*new(T))) + cacheLine - 1) &^ (cacheLine - 1)
	if a == nil || n == 0 || size > len(a.unused) && !a.extend(size) {
		return make([]T, n)
	}
	array := unsafe.Slice((*T)(unsafe.Pointer(&a.unused[0])), n)
	a.unused = a.unused[size:]
	return array
}

// extend maps a block with room for size bytes. Pages that are never touched cost nothing.
func (a *Arena) extend(size int) bool {
	block := reserve(max(4*size, 16*hugePage) + hugePage)
	if block == nil {
		return false
	}
	a.blocks = append(a.blocks, block)
	a.unused = block[-uintptr(unsafe.Pointer(&block[0]))%hugePage:]
	return true
}

// Free gives back every array.
func (a *Arena) Free() {
	if a != nil {
		for _, block := range a.blocks {
			release(block)
		}
		*a = Arena{}
	}
}
