//go:build !purego

package vec

import "golang.org/x/sys/cpu"

// The assembly needs AVX2. With AVX-512 as well, a product takes eight rows at a time.
var fast, wide = cpu.X86.HasAVX2, cpu.X86.HasAVX512F
