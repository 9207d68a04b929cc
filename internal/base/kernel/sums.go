package kernel

import (
	"encoding/binary"
	"math"
)

// Bins holds the sums of one byte column.
type Bins = [256]int64

// Wide rows are summed a strip of columns at a time, over a block of rows, so that both stay in cache.
const maxStrip, blockRows = 24, 4096

// Histogram adds each row's packed value to its bin in each of the columns.
// The matrix has stride bytes to a row, which start with one for each of sums.
// A longer row ends with eight that keep its value: each call leaves it there,
// and a call with packed nil reads it from there.
func Histogram(sums []Bins, matrix []uint8, stride int, rows []int32, packed []int64) {
	width := len(sums)
	_, _ = matrix[:max(len(matrix), len(packed)*stride)+Slack], rows[:len(rows)+Slack]
	strips := (width + maxStrip - 1) / maxStrip
	for from := 0; from < len(rows); from += blockRows {
		block := rows[from:min(from+blockRows, len(rows))]
		for s := range strips {
			first, end := s*width/strips, (s+1)*width/strips
			var kept []uint8
			if stride > width {
				kept = matrix[stride-8:]
			}
			switch sums, matrix := sums[first:end], matrix[first:]; {
			case !amd64 || !SIMD:
				strip(sums, matrix, stride, block, packed, kept)
			case kept == nil:
				histogramAVX2(sums, matrix, stride, block, packed)
			case packed == nil:
				histogramKeptAVX2(sums, matrix, stride, block, kept)
			default:
				histogramKeepAVX2(sums, matrix, stride, block, packed, kept)
			}
		}
	}
}

// Keep leaves every row's value in a matrix that has room for it, as [Histogram] would.
func Keep(matrix []uint8, stride int, packed []int64) {
	for row, v := range packed {
		binary.LittleEndian.PutUint64(matrix[(row+1)*stride-8:], uint64(v))
	}
}

func strip(sums []Bins, matrix []uint8, stride int, rows []int32, packed []int64, kept []uint8) {
	for _, row := range rows {
		at := int(row) * stride
		var v int64
		if packed == nil {
			v = int64(binary.LittleEndian.Uint64(kept[at:]))
		} else if v = packed[row]; kept != nil {
			binary.LittleEndian.PutUint64(kept[at:], uint64(v))
		}
		codes := matrix[at:][:len(sums)]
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

// Columns adds each row's packed value to its bin in each of up to four separate columns.
func Columns(sums *[4]Bins, codes [][]uint8, rows []int32, packed []int64) {
	if len(codes) < 4 {
		for c, column := range codes {
			column, bins := column[:len(packed)], &sums[c]
			for _, row := range rows {
				bins[column[row]] += packed[row]
			}
		}
		return
	}
	n := len(packed)
	a, b, c, d := codes[0][:n], codes[1][:n], codes[2][:n], codes[3][:n]
	for _, row := range rows {
		v := packed[row]
		sums[0][a[row]] += v
		sums[1][b[row]] += v
		sums[2][c[row]] += v
		sums[3][d[row]] += v
	}
}

// Accumulate writes the running sums of bins to out, and zeroes bins.
func Accumulate(out, bins []int64) {
	out = out[:len(bins)]
	done, total := 0, int64(0)
	if amd64 && SIMD && len(bins) >= 4 {
		done = vectors(len(bins), 4)
		accumulateAVX2(out, bins[:done])
		total = out[done-1]
	}
	for i := done; i < len(bins); i++ {
		total += bins[i]
		out[i], bins[i] = total, 0
	}
}

// Fold takes a block of that many cells for each of out, and writes the running sums of the
// blocks to out. It adds the other blocks to the first, and zeroes them.
func Fold(out, cells []int64, size int) {
	first, total := cells[:size], int64(0)
	for _, v := range first {
		total += v
	}
	out[0] = total
	for b := 1; b < len(out); b++ {
		block := cells[b*size:][:size]
		for i, v := range block {
			first[i], total, block[i] = first[i]+v, total+v, 0
		}
		out[b] = total
	}
}

// Subtract takes part from whole.
func Subtract(whole, part []int64) {
	part = part[:len(whole)]
	done := vectors(len(whole), 4)
	if done > 0 {
		subtractSIMD(whole[:done], part)
	}
	for i := done; i < len(whole); i++ {
		whole[i] -= part[i]
	}
}

// AddShifted adds part to sums as it would be if each row it counts had lost
// step. The mask selects a count, of at most 32 bits, from a packed sum.
func AddShifted(sums, part []int64, mask, step int64) {
	part = part[:len(sums)]
	done := 0
	if amd64 && SIMD {
		done = vectors(len(sums), 4)
		addShiftedAVX2(sums[:done], part, mask, step)
	}
	for i := done; i < len(sums); i++ {
		sums[i] += part[i] - part[i]&mask*step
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
func BestCut(left []int64, n Node) int {
	at, best := -1, float32(0)
	done := vectors(len(left), 8)
	if done > 0 {
		var scores [8]float32
		var blocks [8]int32
		bits := math.Float32bits
		node := [5]uint32{bits(n.Gradient), bits(n.Hessian), bits(n.Penalty), bits(n.Floor), n.Mask}
		bestCutSIMD(left[:done], &node, &scores, &blocks)
		for lane, entry := range [8]int{0, 1, 4, 5, 2, 3, 6, 7} {
			if i := int(blocks[lane]) + entry; scores[lane] > best || scores[lane] == best && i < at {
				at, best = i, scores[lane]
			}
		}
	}
	for i := done; i < len(left); i++ {
		a := float32(int32(uint32(left[i])&n.Mask)) + n.Penalty
		b := n.Hessian - a
		// The gain is this score over n.Hessian, plus a constant. The
		// conversions keep a compiler from fusing a product with a sum.
		d := float32(float32(int32(left[i]>>32))*n.Hessian) - float32(n.Gradient*a)
		if score := d / (a * b) * d; score > best && a >= n.Floor && b >= n.Floor {
			at, best = i, score
		}
	}
	return at
}
