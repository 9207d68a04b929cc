package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const tileSignature = "func(c, a, b *float32, cDown, aDown, aAcross, bDown, inner int)"

// tile sets rows by 16 cells of a product, which stay in registers throughout.
func tile(rows int) {
	function(fmt.Sprint("tile", rows), tileSignature)
	c, a, b, inner := value("c"), value("a"), value("b"), value("inner")
	cDown, aDown, aAcross, bDown := strides()
	factors, sums := fourRows(a, aDown), zeros(2*rows)
	Label("loop")
	halves := []reg.VecVirtual{load(Mem{Base: b}), load(Mem{Base: b, Disp: 32})}
	for i := range rows {
		factor := YMM()
		VBROADCASTSS(factors[i], factor)
		for h, half := range halves {
			VADDPS(op(VMULPS, factor, half), sums[2*i+h], sums[2*i+h])
		}
	}
	ADDQ(aAcross, a)
	ADDQ(bDown, b)
	DECQ(inner)
	JNZ(LabelRef("loop"))
	for i := range rows {
		VMOVUPS(sums[2*i], Mem{Base: c})
		VMOVUPS(sums[2*i+1], Mem{Base: c, Disp: 32})
		ADDQ(cDown, c)
	}
	finish()
}

// tallTile is tile for eight rows, in AVX-512.
func tallTile() {
	function("tile8", tileSignature)
	c, a, b, inner := value("c"), value("a"), value("b"), value("inner")
	cDown, aDown, aAcross, bDown := strides()
	lower := GP64()
	LEAQ(Mem{Base: a, Index: aDown, Scale: 4}, lower)
	factors := append(fourRows(a, aDown), fourRows(lower, aDown)...)
	sums := make([]reg.VecVirtual, len(factors))
	for i := range sums {
		sums[i] = ZMM()
		VPXORD(sums[i], sums[i], sums[i])
	}
	Label("loop")
	row := ZMM()
	VMOVUPS(Mem{Base: b}, row)
	for i, factor := range factors {
		product := ZMM()
		VMULPS_BCST(factor, row, product)
		VADDPS(product, sums[i], sums[i])
	}
	ADDQ(aAcross, a)
	ADDQ(aAcross, lower)
	ADDQ(bDown, b)
	DECQ(inner)
	JNZ(LabelRef("loop"))
	for _, sum := range sums {
		VMOVUPS(sum, Mem{Base: c})
		ADDQ(cDown, c)
	}
	finish()
}

// dots keeps eight lanes for each of eight inner products, and adds them in pairs at the end.
func dots() {
	function("dotsSIMD", "func(out, a, b *float32, aDown, bDown, n int)")
	out, a, b, aDown, bDown, n := value("out"), value("a"), value("b"), value("aDown"), value("bDown"), value("n")
	rows, sums := fourRows(a, bytes(aDown)), zeros(8)
	Label("loop")
	pair := []reg.VecVirtual{load(Mem{Base: b}), load(Mem{Base: b, Index: bDown, Scale: 4})}
	for i, row := range rows {
		x := load(row)
		for j, y := range pair {
			VADDPS(op(VMULPS, x, y), sums[2*i+j], sums[2*i+j])
		}
	}
	ADDQ(Imm(32), a)
	ADDQ(Imm(32), b)
	SUBQ(Imm(8), n)
	JNZ(LabelRef("loop"))
	for half := range 2 {
		s := sums[4*half:]
		total, high := YMM(), XMM()
		VHADDPS(s[1], s[0], s[0])
		VHADDPS(s[3], s[2], s[2])
		VHADDPS(s[2], s[0], total)
		VEXTRACTF128(Imm(1), total, high)
		VADDPS(high, total.AsX(), high)
		VMOVUPS(high, Mem{Base: out, Disp: 16 * half})
	}
	finish()
}

func gate() {
	function("gateSIMD", "func(out, in, x []float32, cut, side, base, slope float32)")
	cut, side := broadcast(argument("cut")), broadcast(argument("side"))
	height, slope := broadcast(argument("base")), broadcast(argument("slope"))
	none := zero()
	each([]string{"out", "in", "x"}, func(cells []Mem) {
		const less = 1
		d, open := op(VMULPS, side, op(VSUBPS, load(cells[2]), cut)), YMM()
		VCMPPS(Imm(less), d, none, open)
		VANDPS(op(VADDPS, height, op(VMULPS, slope, d)), open, open)
		VMOVUPS(op(VMULPS, open, cells[1]), cells[0])
	})
}

func squareplus() {
	function("squareplusSIMD", "func(z, slope []float32)")
	one, half := float(1), float(0.5)
	each([]string{"z", "slope"}, func(cells []Mem) {
		z := load(cells[0])
		root := sqrt(op(VADDPS, op(VMULPS, z, z), one))
		ramp := op(VMULPS, op(VADDPS, z, root), half)
		VMOVUPS(ramp, cells[0])
		VMOVUPS(op(VDIVPS, ramp, root), cells[1])
	})
}

func times() {
	function("timesSIMD", "func(out, x, y []float32)")
	each([]string{"out", "x", "y"}, func(cells []Mem) { VMOVUPS(op(VMULPS, load(cells[1]), cells[2]), cells[0]) })
}

func blend() {
	function("blendSIMD", "func(x, y []float32, keep, add float32)")
	keep, add := broadcast(argument("keep")), broadcast(argument("add"))
	each([]string{"x", "y"}, func(cells []Mem) { VMOVUPS(mix(keep, cells[0], add, cells[1]), cells[0]) })
}

func adam() {
	function("adamSIMD", "func(w, gradient, first, second []float32, rate float32)")
	rate, nudge, floor := broadcast(argument("rate")), float(1e-12), float(1e-6)
	keep1, add1, keep2, add2 := float(0.9), float(0.1), float(0.99), float(0.01)
	each([]string{"w", "gradient", "first", "second"}, func(cells []Mem) {
		g := op(VADDPS, nudge, cells[1])
		first, second := mix(keep1, cells[2], add1, g), mix(keep2, cells[3], add2, op(VMULPS, g, g))
		VMOVUPS(first, cells[2])
		VMOVUPS(second, cells[3])
		step := op(VDIVPS, op(VMULPS, rate, first), op(VADDPS, sqrt(second), floor))
		VMOVUPS(op(VSUBPS, load(cells[0]), step), cells[0])
	})
}

// each ends a function with a loop over the named slices, eight cells at a time.
func each(slices []string, body func(cells []Mem)) {
	n, starts := length(slices[0]), make([]reg.Register, len(slices))
	ANDQ(I8(-8), n)
	for k, name := range slices {
		starts[k] = base(name)
	}
	loop("next", n, 8, func(i reg.GPVirtual) {
		cells := make([]Mem, len(starts))
		for k, start := range starts {
			cells[k] = at(start, i, 4)
		}
		body(cells)
	})
	finish()
}

// fourRows addresses a cell and the three below it.
func fourRows(a, down reg.Register) []Mem {
	third := GP64()
	LEAQ(Mem{Base: down, Index: down, Scale: 2}, third)
	return []Mem{
		{Base: a},
		{Base: a, Index: down, Scale: 1},
		{Base: a, Index: down, Scale: 2},
		{Base: a, Index: third, Scale: 1},
	}
}

// strides loads a tile's strides, in bytes.
func strides() (cDown, aDown, aAcross, bDown reg.Register) {
	return bytes(value("cDown")), bytes(value("aDown")), bytes(value("aAcross")), bytes(value("bDown"))
}

// bytes turns a count of cells into one of bytes.
func bytes(cells reg.Register) reg.Register {
	SHLQ(Imm(2), cells)
	return cells
}

// mix returns a·x + b·y.
func mix(a reg.VecVirtual, x Op, b reg.VecVirtual, y Op) reg.VecVirtual {
	return op(VADDPS, op(VMULPS, a, x), op(VMULPS, b, y))
}

func sqrt(x reg.VecVirtual) reg.VecVirtual {
	out := YMM()
	VSQRTPS(x, out)
	return out
}
