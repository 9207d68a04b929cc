// Package fma holds the double-precision loops of the linear learners, for
// blocks of rows stored one feature after another. Processors with fused
// multiply-add run them in assembly. On amd64, where learn/gen makes it, the two
// paths round differently, as [math.Exp] does on the same processors, and a fit's
// key already tells them apart. On arm64 only the sums of products are in
// assembly, and give the bits of the plain Go.
package fma

import (
	"math"
	"runtime"

	"golang.org/x/sys/cpu"
	"gonum.org/v1/gonum/floats"
)

//go:generate go run -C ../../gen . -out ../dense/fma/fma_amd64.s -stubs ../dense/fma/fma_amd64.go -pkg fma

const amd64 = runtime.GOARCH == "amd64"

var fused = assembled && (!amd64 || cpu.X86.HasFMA)

// whole reports whether the assembly can take n rows.
func whole(n int) bool { return fused && n > 0 && n%32 == 0 }

// head returns how many of n values a kernel that only amd64 has can take, so many at a time.
func head(n, step int) int {
	if amd64 && fused {
		return n - n%step
	}
	return 0
}

// Rows is a list of rows whose range is known, so that many columns can be read at them with one check each.
type Rows struct {
	list []int32
	last uint32
}

// RowsOf returns the rows of a list, which must not change afterwards.
func RowsOf(list []int32) Rows {
	last := uint32(0)
	for _, i := range list {
		last = max(last, uint32(i))
	}
	return Rows{list, last}
}

// List returns what [RowsOf] was given.
func (r Rows) List() []int32 { return r.list }

// Standardise sets out to (values - centre) * scale at rows.
func Standardise(out, values []float64, rows Rows, centre, scale float64) {
	standardise(standardiseFMA, out, values, rows, centre, scale)
}

// StandardiseBytes is [Standardise] for values that take an eighth of the memory.
func StandardiseBytes(out []float64, values []uint8, rows Rows, centre, scale float64) {
	standardise(standardiseBytesFMA, out, values, rows, centre, scale)
}

func standardise[T uint8 | float64](
	twin func([]float64, []T, []int32, float64, float64),
	out []float64, values []T, rows Rows, centre, scale float64,
) {
	out = out[:len(rows.list)]
	done := head(len(out), 4)
	if done > 0 {
		_ = values[rows.last]
		twin(out, values, rows.list[:done], centre, scale)
	}
	for j, i := range rows.list[done:] {
		out[done+j] = (float64(values[i]) - centre) * scale
	}
}

// Narrow sets out to x in single precision, moved into the range from low to high.
func Narrow(out []float32, x []float64, low, high float32) {
	out = out[:len(x)]
	done := head(len(x), 4)
	if done > 0 {
		narrowFMA(out, x[:done], low, high)
	}
	for j := done; j < len(x); j++ {
		switch v := float32(x[j]); {
		case v < low:
			out[j] = low
		case v > high:
			out[j] = high
		default:
			out[j] = v
		}
	}
}

// Widen moves the range from low to high out, to hold x.
func Widen(low, high float32, x []float32) (float32, float32) {
	const lanes = 8
	if done := head(len(x), lanes); done > 2*lanes {
		var ends [2 * lanes]float32
		for k := range lanes {
			ends[k], ends[lanes+k] = low, high
		}
		extremesFMA(ends[:], x[:done])
		low, high = Widen(low, high, ends[:])
		x = x[done:]
	}
	for _, v := range x {
		if v < low {
			low = v
		} else if v > high {
			high = v
		}
	}
	return low, high
}

// Combine sets out to the sum of the features of x, each times its coefficient.
func Combine(out, x, coefficients []float64) {
	n := len(out)
	if whole(n) && len(coefficients) > 0 {
		combineFMA(out, x[:n*len(coefficients)], coefficients)
		return
	}
	clear(out)
	for f, c := range coefficients {
		floats.AddScaled(out, c, x[f*n:][:n])
	}
}

// Project adds to each out the inner product of its feature of x with r.
func Project(out, x, r []float64) {
	n, f := len(r), 0
	for ; whole(n) && len(out) >= 8 && f < len(out); f += 8 {
		var sums [8]float64
		first := min(f, len(out)-8) // The last tile overlaps the one before.
		dots8x1FMA(sums[:], x[first*n:][:8*n], r, n)
		for k, sum := range sums[f-first:] {
			out[f+k] += sum
		}
	}
	for ; f < len(out); f++ {
		out[f] += floats.Dot(x[f*n:][:n], r)
	}
}

// Gram adds the inner products of the features of x to the lower triangle of out, a square stored by rows.
func Gram(out, x []float64, width int) {
	const down, across = 4, 3
	n := len(x) / width
	if !whole(n) || width < down {
		for i := range width {
			Project(out[i*width:][:i+1], x, x[i*n:][:n])
		}
		return
	}
	var sums [down * across]float64
	for i := 0; i < width; i += down {
		top := min(i, width-down)
		for j := 0; j < top+down; j += across {
			left := min(j, width-across)
			dots4x3FMA(sums[:], x[top*n:][:down*n], x[left*n:][:across*n], n)
			for row := i; row < top+down; row++ {
				for column := j; column < min(left+across, row+1); column++ {
					out[row*width+column] += sums[(column-left)*down+row-top]
				}
			}
		}
	}
}

// Scale multiplies each feature of x by the factors, row by row.
func Scale(x, factors []float64) {
	for n := len(factors); len(x) > 0; x = x[n:] {
		if amd64 && whole(n) {
			scaleFMA(x[:n], factors)
		} else {
			floats.Mul(x[:n], factors)
		}
	}
}

// Decay sets out to exp(-|x|), or to less than 1e-300 where that is less.
func Decay(out, x []float64) {
	out = out[:len(x)]
	if amd64 && whole(len(x)) {
		decayFMA(out, x)
		return
	}
	for j, v := range x {
		out[j] = math.Exp(-math.Abs(v))
	}
}
