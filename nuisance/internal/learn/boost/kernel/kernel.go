// Package kernel holds the inner loops of boosting. Each is written in plain
// Go, which defines it, and most again in AVX2, which gives the same bits.
//
// A row's gradient and hessian travel as one int64, the gradient above the
// hessian, so that one addition sums both, exactly and in any order.
package kernel

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Bins holds the sums of one byte column.
type Bins = [256]int64

// Histogram adds each row's packed value to its bin in each of the columns,
// which are the first len(sums) of every stride bytes of matrix.
func Histogram(sums []Bins, matrix []uint8, stride int, rows []int32, packed []int64) {
	for _, row := range rows {
		v, codes := packed[row], matrix[int(row)*stride:][:len(sums)]
		c := 0
		for ; c+4 <= len(codes); c += 4 {
			s, b := (*[4]Bins)(sums[c:]), (*[4]uint8)(codes[c:])
			s[0][b[0]] += v
			s[1][b[1]] += v
			s[2][b[2]] += v
			s[3][b[3]] += v
		}
		for ; c < len(codes); c++ {
			sums[c][codes[c]] += v
		}
	}
}

// Column adds each row's packed value to its bin in one column.
func Column(sums *Bins, codes []uint8, rows []int32, packed []int64) {
	codes = codes[:len(packed)]
	for _, row := range rows {
		sums[codes[row]] += packed[row]
	}
}

// Accumulate writes the running sums of bins to out, and zeroes bins.
func Accumulate(out, bins []int64) {
	out = out[:len(bins)]
	total := int64(0)
	for i, v := range bins {
		total += v
		out[i] = total
	}
	clear(bins)
}

// Subtract takes part from whole.
func Subtract(whole, part []int64) {
	part = part[:len(whole)]
	for i := range whole {
		whole[i] -= part[i]
	}
}

// AddShifted adds part to sums as it would be if each row it counts had lost
// step. The mask selects a count, of at most 32 bits, from a packed sum.
func AddShifted(sums, part []int64, mask, step int64) {
	for i, v := range part[:len(sums)] {
		sums[i] += v - v&mask*step
	}
}

// A Node is what [BestCut] needs to know of the rows being split.
type Node struct {
	Gradient float32 // the top 32 bits of their packed sum
	Hessian  float32 // with the penalty of both sides
	Penalty  float32 // added to each side's hessian
	Floor    float32 // the least hessian of a side, penalty included; positive
	Mask     uint32  // selects the hessian from a packed sum
}

// BestCut returns the first of the packed sums that makes the best left side
// of a split, or -1 if none gains anything.
func BestCut(left []int64, n *Node) int {
	at, best := -1, float32(0)
	for i, v := range left {
		a := float32(int32(uint32(v)&n.Mask)) + n.Penalty
		b := n.Hessian - a
		// The gain is this score over n.Hessian, plus a constant. The
		// conversions keep a compiler from fusing a product with a sum.
		d := float32(float32(int32(v>>32))*n.Hessian) - float32(n.Gradient*a)
		if score := d / (a * b) * d; score > best && a >= n.Floor && b >= n.Floor {
			at, best = i, score
		}
	}
	return at
}

// A Set is a set of bins, laid out for lookup by byte shuffles.
type Set [32]uint8

// Add puts a bin in the set.
func (s *Set) Add(bin uint8) { s[bin&15|bin>>7<<4] |= 1 << (bin >> 4 & 7) }

// Has reports whether a bin is in the set.
func (s *Set) Has(bin uint8) bool { return s[bin&15|bin>>7<<4]>>(bin>>4&7)&1 != 0 }

// Invert swaps the bins in the set for those outside it.
func (s *Set) Invert() {
	for i := range s {
		s[i] = ^s[i]
	}
}

// Route moves the rows of leaf from whose code is in the set to leaf to, and
// marks them in moved. Leaves and codes have 64 rows for each word of moved.
func Route(moved []uint64, leaves, codes []uint8, set *Set, from, to uint8) {
	const ones, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	var member [256]uint8
	for b := range member {
		if set.Has(uint8(b)) {
			member[b] = 1
		}
	}
	for w := range moved {
		leaf, code := (*[64]uint8)(leaves[w*64:]), (*[64]uint8)(codes[w*64:])
		var inLeaf, word uint64
		for i := 0; i < 64; i += 8 { // eight rows at a time: a bit for each byte that is equal
			x := binary.LittleEndian.Uint64(leaf[i:]) ^ ones*uint64(from)
			inLeaf |= (^(x&low + low | x | low) >> 7) * 0x0102040810204080 >> 56 << i
		}
		for ; inLeaf != 0; inLeaf &= inLeaf - 1 {
			i := bits.TrailingZeros64(inLeaf) & 63
			m := member[code[i]]
			leaf[i] ^= (from ^ to) & -m
			word |= uint64(m) << i
		}
		moved[w] = word
	}
}

// Slack is the room that [Rows] needs beyond the rows it lists.
const Slack = 16

// Rows lists the rows that are marked in both a and b, and returns their number.
func Rows(out []int32, a, b []uint64) int {
	n := 0
	for w := range b {
		for word := a[w] & b[w]; word != 0; word &= word - 1 {
			out[n] = int32(w*64 + bits.TrailingZeros64(word))
			n++
		}
	}
	return n
}

// Pair holds a gradient and a hessian in the place of their packed form, until [Pack] knows their scale.
func Pair(gradient, hessian float32) int64 {
	return int64(math.Float32bits(gradient))<<32 | int64(math.Float32bits(hessian))
}

// Pack scales each [Pair] and rounds it to two 32-bit integers.
func Pack(pairs []int64, gradientScale, hessianScale float32) {
	for i, p := range pairs {
		g := math.Float32frombits(uint32(p>>32)) * gradientScale
		h := math.Float32frombits(uint32(p)) * hessianScale
		pairs[i] = int64(math.RoundToEven(float64(g)))<<32 | int64(math.RoundToEven(float64(h)))
	}
}

// MaxOdds bounds the odds that [Logistic] keeps, and their inverse.
const MaxOdds = 1e12

// Logistic multiplies each row's odds against a 1 by its leaf's factor, and
// writes the [Pair] of the log loss. A row's weight is negative if its target
// is 0. It returns the sums of the absolute gradients and of the hessians.
func Logistic(pairs []int64, odds, weights []float32, leaves []uint8, factors *[256]float32) (gradients, hessians float64) {
	for i := range pairs {
		e := min(max(odds[i]*factors[leaves[i]], 1/MaxOdds), MaxOdds)
		odds[i] = e
		p := 1 / (1 + e)
		q, w := e*p, weights[i]
		g, h := w*q, w*q*p
		if w < 0 {
			g, h = w*p, -h
		}
		pairs[i] = Pair(g, h)
		gradients, hessians = gradients+math.Abs(float64(g)), hessians+float64(h)
	}
	return gradients, hessians
}

// Remove takes a bin out of the set.
func (s *Set) Remove(bin uint8) { s[bin&15|bin>>7<<4] &^= 1 << (bin >> 4 & 7) }
