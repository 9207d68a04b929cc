package kernel

import (
	"encoding/binary"
	"math/bits"
)

// A Set is a set of bins, laid out for lookup by byte shuffles.
type Set [32]uint8

func place(bin uint8) (entry, bit uint8) { return bin&15 | bin>>7<<4, 1 << (bin >> 4 & 7) }

// Add puts a bin in the set.
func (s *Set) Add(bin uint8) {
	entry, bit := place(bin)
	s[entry] |= bit
}

// Remove takes a bin out of the set.
func (s *Set) Remove(bin uint8) {
	entry, bit := place(bin)
	s[entry] &^= bit
}

// Has reports whether a bin is in the set.
func (s *Set) Has(bin uint8) bool {
	entry, bit := place(bin)
	return s[entry]&bit != 0
}

// Invert swaps the bins in the set for those outside it.
func (s *Set) Invert() {
	for i := range s {
		s[i] = ^s[i]
	}
}

const everyByte = 0x0101010101010101

// Route moves the rows of leaf from whose code is in the set to leaf to, and
// marks them in moved. Leaves and codes have 64 rows for each word of moved.
func Route(moved []uint64, leaves, codes []uint8, set *Set, from, to uint8) {
	leaves, codes = leaves[:64*len(moved)], codes[:64*len(moved)]
	if AVX2 {
		routeAVX2(moved, leaves, codes, (*[32]uint8)(set), everyByte*uint64(from), everyByte*uint64(from^to))
		return
	}
	var member [256]uint8
	for b := range member {
		if set.Has(uint8(b)) {
			member[b] = 1
		}
	}
	for w := range moved {
		leaf, code := (*[64]uint8)(leaves[w*64:]), (*[64]uint8)(codes[w*64:])
		word := uint64(0)
		for rest := equal(leaf, from); rest != 0; rest &= rest - 1 {
			i := bits.TrailingZeros64(rest) & 63
			m := member[code[i]]
			leaf[i] ^= (from ^ to) & -m
			word |= uint64(m) << i
		}
		moved[w] = word
	}
}

// equal marks the bytes that have a value, comparing eight at a time.
func equal(bytes *[64]uint8, value uint8) (marks uint64) {
	const low, collect = 0x7f * everyByte, 0x0102040810204080
	for i := 0; i < 64; i += 8 {
		x := binary.LittleEndian.Uint64(bytes[i:]) ^ everyByte*uint64(value)
		zeros := ^(x&low + low | x | low) >> 7 // 1 in each byte of x that is 0
		marks |= zeros * collect >> 56 << i
	}
	return marks
}

// positions lists the set bits of each byte.
var positions = func() (table [256][8]uint8) {
	for b := range table {
		for k, rest := 0, uint8(b); rest != 0; k, rest = k+1, rest&(rest-1) {
			table[b][k] = uint8(bits.TrailingZeros8(rest))
		}
	}
	return table
}()

// Rows lists, in the space of out, the rows that are marked in both a and b.
// Out has room for every row that b can mark, and [Slack]. The number expected affects only the speed.
func Rows(out []int32, a, b []uint64, expected int) []int32 {
	out, a = out[:64*len(b)+Slack], a[:len(b)]
	if AVX2 {
		return out[:rowsAVX2(out, a, b, expected, &positions)]
	}
	n := 0
	for w := range b {
		for word := a[w] & b[w]; word != 0; word &= word - 1 {
			out[n] = int32(w*64 + bits.TrailingZeros64(word))
			n++
		}
	}
	return out[:n]
}
