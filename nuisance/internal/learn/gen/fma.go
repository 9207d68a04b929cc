package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The kernels of package fma need AVX and FMA, but not AVX2.

// sweep emits a function whose body runs for i = 0, step, ... below the length of the named slice, or below n.
// Setup runs once before, and returns the body.
func sweep(name, signature, slice string, step uint8, setup func() func(i reg.GPVirtual)) {
	function(name+"FMA", signature)
	body := setup()
	if slice == "n" {
		loop("next", value(slice), step, body)
	} else {
		loop("next", length(slice), step, body)
	}
}

// standardise asks for the memory that the next block of rows will want.
func standardise() {
	const ahead = 2048
	gather("standardise", "float64", func(values reg.Register, row func(k int) reg.Register) reg.VecVirtual {
		halves := []reg.VecVirtual{YMM(), YMM()}
		for k, half := range halves {
			first := at(values, row(2*k), 8)
			PREFETCHT1(first.Offset(ahead))
			VMOVSD(first, half.AsX())
			VMOVHPD(at(values, row(2*k+1), 8), half.AsX(), half.AsX())
		}
		VINSERTF128(U8(1), halves[1].AsX(), halves[0], halves[0])
		return halves[0]
	})
}

func standardiseBytes() {
	const ahead = 1024
	gather("standardiseBytes", "uint8", func(values reg.Register, row func(k int) reg.Register) reg.VecVirtual {
		v := YMM()
		VPXOR(v.AsX(), v.AsX(), v.AsX())
		for k := range 4 {
			cell := at(values, row(k), 1)
			if k == 0 {
				PREFETCHT0(cell.Offset(ahead))
			}
			VPINSRB(U8(4*k), cell, v.AsX(), v.AsX())
		}
		VCVTDQ2PD(v.AsX(), v)
		return v
	})
}

// gather emits a kernel that standardises values, given how to load those of four rows.
func gather(name, element string, load func(values reg.Register, row func(k int) reg.Register) reg.VecVirtual) {
	signature := "func(out []float64, values []" + element + ", rows []int32, centre, scale float64)"
	sweep(name, signature, "rows", 4, func() func(reg.GPVirtual) {
		out, values, rows := base("out"), base("values"), base("rows")
		centre, scale := broadcast64(argument("centre")), broadcast64(argument("scale"))
		return func(i reg.GPVirtual) {
			v := load(values, func(k int) reg.Register {
				row := GP64()
				MOVL(at(rows, i, 4).Offset(4*k), row.As32())
				return row
			})
			VSUBPD(centre, v, v)
			VMULPD(scale, v, v)
			VMOVUPD(v, at(out, i, 8))
		}
	})
	finish()
}

// narrow clamps with the value as the second operand, which is the one kept in a tie.
func narrow() {
	sweep("narrow", "func(out []float32, x []float64, low, high float32)", "x", 4, func() func(reg.GPVirtual) {
		out, x, low, high := base("out"), base("x"), broadcast(argument("low")), broadcast(argument("high"))
		return func(i reg.GPVirtual) {
			v := XMM()
			VCVTPD2PSY(at(x, i, 8), v)
			VMAXPS(v, low.AsX(), v)
			VMINPS(v, high.AsX(), v)
			VMOVUPS(v, at(out, i, 4))
		}
	})
	finish()
}

// extremes lowers the first eight of ends, lane by lane, and raises the other eight.
func extremes() {
	var ends Mem
	var low, high reg.VecVirtual
	sweep("extremes", "func(ends, x []float32)", "x", 8, func() func(reg.GPVirtual) {
		x := base("x")
		ends = Mem{Base: base("ends")}
		low, high = load(ends), load(ends.Offset(32))
		return func(i reg.GPVirtual) {
			v := load(at(x, i, 4))
			VMINPS(low, v, low)
			VMAXPS(high, v, high)
		}
	})
	VMOVUPS(low, ends)
	VMOVUPS(high, ends.Offset(32))
	finish()
}

func combine() {
	sweep("combine", "func(out, x, coefficients []float64)", "out", 32, func() func(reg.GPVirtual) {
		out, n, x := base("out"), length("out"), base("x")
		coefficients, width := base("coefficients"), length("coefficients")
		return func(i reg.GPVirtual) {
			sums, feature, f := zeros(8), GP64(), GP64()
			LEAQ(at(x, i, 8), feature)
			XORQ(f, f)
			Label("feature")
			c := broadcast64(at(coefficients, f, 8))
			for k, sum := range sums {
				VFMADD231PD(Mem{Base: feature, Disp: 32 * k}, c, sum)
			}
			LEAQ(at(feature, n, 8), feature)
			INCQ(f)
			CMPQ(f, width)
			JLT(LabelRef("feature"))
			for k, sum := range sums {
				VMOVUPD(sum, at(out, i, 8).Offset(32*k))
			}
		}
	})
	finish()
}

// products sets out[j*down+i] to the inner product of feature i of a and feature j of b, each of n rows.
func products(down, across int) {
	var sums []reg.VecVirtual
	name := fmt.Sprintf("dots%dx%d", down, across)
	sweep(name, "func(out, a, b []float64, n int)", "n", 4, func() func(reg.GPVirtual) {
		n := value("n")
		features := func(slice string, count int) []reg.Register {
			starts := []reg.Register{base(slice)}
			for k := range count - 1 {
				next := GP64()
				LEAQ(at(starts[k], n, 8), next)
				starts = append(starts, next)
			}
			return starts
		}
		a, b := features("a", down), features("b", across)
		sums = zeros(down * across)
		return func(i reg.GPVirtual) {
			var right []reg.VecVirtual
			for j := range b {
				right = append(right, YMM())
				VMOVUPD(at(b[j], i, 8), right[j])
			}
			for k := range a {
				left := YMM()
				VMOVUPD(at(a[k], i, 8), left)
				for j := range b {
					VFMADD231PD(left, right[j], sums[j*down+k])
				}
			}
		}
	})
	out, t := base("out"), YMM()
	for k := 0; k < len(sums); k += 4 {
		s := sums[k:]
		VHADDPD(s[1], s[0], s[0])
		VHADDPD(s[3], s[2], s[2])
		VPERM2F128(U8(0x21), s[2], s[0], t)
		VBLENDPD(U8(0b1100), s[2], s[0], s[0])
		VADDPD(t, s[0], t)
		VMOVUPD(t, Mem{Base: out, Disp: 8 * k})
	}
	finish()
}

func scale() {
	sweep("scale", "func(x, factors []float64)", "x", 4, func() func(reg.GPVirtual) {
		x, factors := base("x"), base("factors")
		return func(i reg.GPVirtual) {
			v := YMM()
			VMOVUPD(at(x, i, 8), v)
			VMULPD(at(factors, i, 8), v, v)
			VMOVUPD(v, at(x, i, 8))
		}
	})
	finish()
}

// decay writes -|x| as k·ln 2 + r, and multiplies 2^k by the Taylor series of exp(r).
func decay() {
	const (
		terms = 14                   // enough for 16 digits, since |r| < 0.35
		magic = 0x1.8p52 + 1023      // adding it leaves the biased exponent of 2^k in the low bits
		ln2Hi = 0x1.62e42fefa39efp-1 // ln 2 in two parts
		ln2Lo = math.Ln2 - ln2Hi
	)
	table, size := GLOBL("decayConstants", RODATA|NOPTR), 0
	constants := map[uint64]Mem{}
	values := []float64{math.Copysign(0, -1), -700, math.Log2E, magic, ln2Hi, ln2Lo}
	for k := range terms {
		values = append(values, 1/math.Gamma(float64(k+1)))
	}
	for _, v := range values {
		constants[math.Float64bits(v)] = table.Offset(size)
		for range 4 {
			DATA(size, U64(math.Float64bits(v)))
			size += 8
		}
	}
	constant := func(v float64) Mem { return constants[math.Float64bits(v)] }
	sweep("decay", "func(out, x []float64)", "x", 4, func() func(reg.GPVirtual) {
		out, x, least := base("out"), base("x"), broadcast64(constant(-700))
		return func(i reg.GPVirtual) {
			r, power, k, sum, high := YMM(), YMM(), YMM(), YMM(), XMM()
			VMOVUPD(at(x, i, 8), r)
			VORPD(constant(values[0]), r, r)
			VMAXPD(r, least, r)
			VMOVUPD(constant(magic), power)
			VFMADD231PD(constant(math.Log2E), r, power)
			VSUBPD(constant(magic), power, k)
			VFNMADD231PD(constant(ln2Hi), k, r)
			VFNMADD231PD(constant(ln2Lo), k, r)
			VMOVUPD(constant(values[len(values)-1]), sum)
			for t := 2; t <= terms; t++ {
				VFMADD213PD(constant(values[len(values)-t]), r, sum)
			}
			VEXTRACTF128(U8(1), power, high)
			VPSLLQ(U8(52), high, high)
			VPSLLQ(U8(52), power.AsX(), power.AsX())
			VINSERTF128(U8(1), high, power, power)
			VMULPD(power, sum, sum)
			VMOVUPD(sum, at(out, i, 8))
		}
	})
	finish()
}
