package vec

import (
	"math"
	"unsafe"
)

// These loops define the operations. The conversions to float32 keep a compiler from
// fusing a product into a sum, which would round once where the twin rounds twice.

// runs views x as arrays, so that an unrolled loop needs no bounds checks.
func runs[Run [8]float32 | [Lanes]float32](x []float32) []Run {
	var run Run
	return unsafe.Slice((*Run)(unsafe.Pointer(unsafe.SliceData(x))), len(x)/len(run))
}

func eights(x []float32) [][8]float32 { return runs[[8]float32](x) }

func mulPlain(c, a, b Matrix) {
	for i := range c.Rows {
		clear(c.Row(i))
	}
	k := 0
	for ; k+8 <= a.Cols; k += 8 {
		var rows [8][]float32
		for r := range rows {
			rows[r] = b.Row(k + r)
		}
		for i := range c.Rows {
			addEightRows(c.Data[i*c.Down:][:c.Cols], &rows, a.Data[i*a.Down+k*a.Across:], a.Across)
		}
	}
	for ; k < a.Cols; k++ {
		for i := range c.Rows {
			blendPlain(c.Row(i), b.Row(k), 1, a.Data[i*a.Down+k*a.Across])
		}
	}
}

// addEightRows adds each row times its factor to out, in order. The factors lie a step apart.
func addEightRows(out []float32, rows *[8][]float32, factors []float32, step int) {
	n := len(out)
	f0, f1, f2, f3 := factors[0], factors[step], factors[2*step], factors[3*step]
	f4, f5, f6, f7 := factors[4*step], factors[5*step], factors[6*step], factors[7*step]
	r0, r1, r2, r3 := rows[0][:n], rows[1][:n], rows[2][:n], rows[3][:n]
	r4, r5, r6, r7 := rows[4][:n], rows[5][:n], rows[6][:n], rows[7][:n]
	for j, sum := range out {
		sum += float32(f0 * r0[j])
		sum += float32(f1 * r1[j])
		sum += float32(f2 * r2[j])
		sum += float32(f3 * r3[j])
		sum += float32(f4 * r4[j])
		sum += float32(f5 * r5[j])
		sum += float32(f6 * r6[j])
		sum += float32(f7 * r7[j])
		out[j] = sum
	}
}

func dotsPlain(a, b Matrix) (out [8]float32) {
	for k := range out {
		out[k] = dot(a.Row(k/2), b.Row(k%2))
	}
	return out
}

// dot keeps a sum for each of eight lanes, and adds them in pairs at the end.
func dot(x, y []float32) float32 {
	var s0, s1, s2, s3, s4, s5, s6, s7 float32
	xs := runs[[Lanes]float32](x)
	ys := runs[[Lanes]float32](y)[:len(xs)]
	for i := range xs {
		x, y := &xs[i], &ys[i]
		s0 = s0 + float32(x[0]*y[0]) + float32(x[8]*y[8])
		s1 = s1 + float32(x[1]*y[1]) + float32(x[9]*y[9])
		s2 = s2 + float32(x[2]*y[2]) + float32(x[10]*y[10])
		s3 = s3 + float32(x[3]*y[3]) + float32(x[11]*y[11])
		s4 = s4 + float32(x[4]*y[4]) + float32(x[12]*y[12])
		s5 = s5 + float32(x[5]*y[5]) + float32(x[13]*y[13])
		s6 = s6 + float32(x[6]*y[6]) + float32(x[14]*y[14])
		s7 = s7 + float32(x[7]*y[7]) + float32(x[15]*y[15])
	}
	return ((s0 + s1) + (s2 + s3)) + ((s4 + s5) + (s6 + s7))
}

func gatePlain(out, in, x []float32, cut, side, base, slope float32) {
	switch {
	case base == 0 && slope == 1:
		hingePlain(eights(out), eights(in), eights(x), cut, side)
	case base == 1 && slope == 0:
		stepPlain(eights(out), eights(in), eights(x), cut, side)
	default:
		for i, v := range x {
			d := side * (v - cut)
			out[i] = in[i] * ifPositive(d, base+float32(slope*d))
		}
	}
}

func hingePlain(outs, ins, xs [][8]float32, cut, side float32) {
	outs, ins = outs[:len(xs)], ins[:len(xs)]
	for i := range xs {
		out, in, x := &outs[i], &ins[i], &xs[i]
		out[0] = in[0] * ramp((x[0]-cut)*side)
		out[1] = in[1] * ramp((x[1]-cut)*side)
		out[2] = in[2] * ramp((x[2]-cut)*side)
		out[3] = in[3] * ramp((x[3]-cut)*side)
		out[4] = in[4] * ramp((x[4]-cut)*side)
		out[5] = in[5] * ramp((x[5]-cut)*side)
		out[6] = in[6] * ramp((x[6]-cut)*side)
		out[7] = in[7] * ramp((x[7]-cut)*side)
	}
}

func stepPlain(outs, ins, xs [][8]float32, cut, side float32) {
	outs, ins = outs[:len(xs)], ins[:len(xs)]
	for i := range xs {
		out, in, x := &outs[i], &ins[i], &xs[i]
		out[0] = in[0] * step((x[0]-cut)*side)
		out[1] = in[1] * step((x[1]-cut)*side)
		out[2] = in[2] * step((x[2]-cut)*side)
		out[3] = in[3] * step((x[3]-cut)*side)
		out[4] = in[4] * step((x[4]-cut)*side)
		out[5] = in[5] * step((x[5]-cut)*side)
		out[6] = in[6] * step((x[6]-cut)*side)
		out[7] = in[7] * step((x[7]-cut)*side)
	}
}

func ramp(d float32) float32 { return ifPositive(d, d) }

var heights = [2]float32{0, 1}

// step returns 1 if d > 0, and otherwise zero. It looks the answer up, which takes no branch.
func step(d float32) float32 {
	open := 0
	if d > 0 {
		open = 1
	}
	return heights[open]
}

// ifPositive returns the value if d > 0, and otherwise zero. It chooses between integers, which takes no branch.
func ifPositive(d, value float32) float32 {
	bits, chosen := math.Float32bits(value), uint32(0)
	if d > 0 {
		chosen = bits
	}
	return math.Float32frombits(chosen)
}

func squareplusPlain(z, slope []float32) {
	slope = slope[:len(z)]
	for i, v := range z {
		root := sqrt(float32(v*v) + 1)
		height := (v + root) * 0.5
		z[i], slope[i] = height, height/root
	}
}

func timesPlain(out, x, y []float32) {
	outs := eights(out)
	xs, ys := eights(x)[:len(outs)], eights(y)[:len(outs)]
	for i := range outs {
		out, x, y := &outs[i], &xs[i], &ys[i]
		out[0] = x[0] * y[0]
		out[1] = x[1] * y[1]
		out[2] = x[2] * y[2]
		out[3] = x[3] * y[3]
		out[4] = x[4] * y[4]
		out[5] = x[5] * y[5]
		out[6] = x[6] * y[6]
		out[7] = x[7] * y[7]
	}
}

func blendPlain(x, y []float32, keep, add float32) {
	xs := eights(x)
	ys := eights(y)[:len(xs)]
	for i := range xs {
		x, y := &xs[i], &ys[i]
		x[0] = float32(keep*x[0]) + float32(add*y[0])
		x[1] = float32(keep*x[1]) + float32(add*y[1])
		x[2] = float32(keep*x[2]) + float32(add*y[2])
		x[3] = float32(keep*x[3]) + float32(add*y[3])
		x[4] = float32(keep*x[4]) + float32(add*y[4])
		x[5] = float32(keep*x[5]) + float32(add*y[5])
		x[6] = float32(keep*x[6]) + float32(add*y[6])
		x[7] = float32(keep*x[7]) + float32(add*y[7])
	}
}

func adamPlain(w, gradient, first, second []float32, rate float32) {
	gradient, first, second = gradient[:len(w)], first[:len(w)], second[:len(w)]
	for i, g := range gradient {
		g += nudge
		mean := float32(FirstDecay*first[i]) + float32((1-FirstDecay)*g)
		square := float32(SecondDecay*second[i]) + float32((1-SecondDecay)*float32(g*g))
		first[i], second[i] = mean, square
		w[i] -= float32(rate*mean) / (sqrt(square) + floor)
	}
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }
