//go:build !linux

package arena

// Elsewhere, arrays come from the heap.

func reserve(int) []byte { return nil }
func release([]byte)     {}
