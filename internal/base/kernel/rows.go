package kernel

import (
	"encoding/binary"
	"math/bits"
)

// A Set is a set of bins: a [Range], or those given to [Set.Add].
type Set struct {
	first, count uint8     // of a range, which may wrap around; count is 0 in any other set
	table        [32]uint8 // a bit for each bin, laid out for lookup by byte shuffles
}

// Range returns the bins from first to last, which must leave some out.
func Range(first, last uint8) Set { return Set{first: first, count: last - first + 1} }

func place(bin uint8) (entry, bit uint8) { return bin&15 | bin>>7<<4, 1 << (bin >> 4 & 7) }

// Add puts a bin in a set that is not a range.
func (s *Set) Add(bin uint8) {
	entry, bit := place(bin)
	s.table[entry] |= bit
}

// Has reports whether a bin is in the set.
func (s *Set) Has(bin uint8) bool {
	if s.count > 0 {
		return bin-s.first < s.count
	}
	entry, bit := place(bin)
	return s.table[entry]&bit != 0
}

// Invert swaps the bins in the set for those outside it.
func (s *Set) Invert() {
	if s.count > 0 {
		s.first, s.count = s.first+s.count, -s.count
		return
	}
	for i := range s.table {
		s.table[i] = ^s.table[i]
	}
}

const everyByte = 0x0101010101010101

// Route moves the rows of leaf from whose code is in the set to leaf to, and
// marks them in moved. Leaves and codes have 64 rows for each word of moved.
func Route(moved []uint64, leaves, codes []uint8, set *Set, from, to uint8) {
	leaves, codes = leaves[:64*len(moved)], codes[:64*len(moved)]
	if SIMD {
		from, change := everyByte*uint64(from), everyByte*uint64(from^to)
		if set.count > 0 { // Bytes compare as signed, so the range is moved to start at -128.
			shift, end := everyByte*uint64(128-set.first), everyByte*uint64(128+set.count)
			routeRangeSIMD(moved, leaves, codes, from, change, shift, end)
		} else {
			routeTableSIMD(moved, leaves, codes, from, change, &set.table)
		}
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
	if amd64 && SIMD {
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
