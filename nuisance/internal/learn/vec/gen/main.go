// Command gen writes the vector kernels of package vec. It is a module of its
// own so that the product does not depend on the assembler.
package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	tallTile()
	tile(4)
	tile(1)
	dots()
	gate()
	squareplus()
	times()
	blend()
	adam()
	Generate()
}

const tileSignature = "func(c, a, b *float32, cDown, aDown, aAcross, bDown, inner int)"

// tile sets rows by 16 cells of a product, which stay in registers throughout.
func tile(rows int) {
	TEXT(fmt.Sprint("tile", rows), NOSPLIT, tileSignature)
	Pragma("noescape")
	c, a, b, inner := integer("c"), integer("a"), integer("b"), integer("inner")
	cDown, aDown, aAcross, bDown := bytes(integer("cDown")), bytes(integer("aDown")), bytes(integer("aAcross")), bytes(integer("bDown"))
	factors, sums := fourRows(a, aDown), zeros(2*rows)
	Label("loop")
	halves := []reg.VecVirtual{load(Mem{Base: b}), load(Mem{Base: b, Disp: 32})}
	for i := range rows {
		factor := YMM()
		VBROADCASTSS(factors[i], factor)
		for h, half := range halves {
			VADDPS(apply(VMULPS, factor, half), sums[2*i+h], sums[2*i+h])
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
	VZEROUPPER()
	RET()
}

// tallTile is tile for eight rows, in AVX-512.
func tallTile() {
	TEXT("tile8", NOSPLIT, tileSignature)
	Pragma("noescape")
	c, a, b, inner := integer("c"), integer("a"), integer("b"), integer("inner")
	cDown, aDown, aAcross, bDown := bytes(integer("cDown")), bytes(integer("aDown")), bytes(integer("aAcross")), bytes(integer("bDown"))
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
	VZEROUPPER()
	RET()
}

// dots keeps eight lanes for each of eight inner products, and adds them in pairs at the end.
func dots() {
	TEXT("dotsAVX2", NOSPLIT, "func(out, a, b *float32, aDown, bDown, n int)")
	Pragma("noescape")
	out, a, b, aDown, bDown, n := integer("out"), integer("a"), integer("b"), integer("aDown"), integer("bDown"), integer("n")
	rows, sums := fourRows(a, bytes(aDown)), zeros(8)
	Label("loop")
	pair := []reg.VecVirtual{load(Mem{Base: b}), load(Mem{Base: b, Index: bDown, Scale: 4})}
	for i, row := range rows {
		x := load(row)
		for j, y := range pair {
			VADDPS(apply(VMULPS, x, y), sums[2*i+j], sums[2*i+j])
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
	VZEROUPPER()
	RET()
}

func gate() {
	TEXT("gateAVX2", NOSPLIT, "func(out, in, x []float32, cut, side, base, slope float32)")
	cut, side, base, slope, zero := scalar("cut"), scalar("side"), scalar("base"), scalar("slope"), zeros(1)[0]
	each([]string{"out", "in", "x"}, func(at []Mem) {
		const less = 1
		d, open := apply(VMULPS, side, apply(VSUBPS, load(at[2]), cut)), YMM()
		VCMPPS(Imm(less), d, zero, open)
		VANDPS(apply(VADDPS, base, apply(VMULPS, slope, d)), open, open)
		VMOVUPS(apply(VMULPS, open, at[1]), at[0])
	})
}

func squareplus() {
	TEXT("squareplusAVX2", NOSPLIT, "func(z, slope []float32)")
	one, half := constant(1), constant(0.5)
	each([]string{"z", "slope"}, func(at []Mem) {
		z := load(at[0])
		root := sqrt(apply(VADDPS, apply(VMULPS, z, z), one))
		ramp := apply(VMULPS, apply(VADDPS, z, root), half)
		VMOVUPS(ramp, at[0])
		VMOVUPS(apply(VDIVPS, ramp, root), at[1])
	})
}

func times() {
	TEXT("timesAVX2", NOSPLIT, "func(out, x, y []float32)")
	each([]string{"out", "x", "y"}, func(at []Mem) { VMOVUPS(apply(VMULPS, load(at[1]), at[2]), at[0]) })
}

func blend() {
	TEXT("blendAVX2", NOSPLIT, "func(x, y []float32, keep, add float32)")
	keep, add := scalar("keep"), scalar("add")
	each([]string{"x", "y"}, func(at []Mem) { VMOVUPS(mix(keep, at[0], add, at[1]), at[0]) })
}

func adam() {
	TEXT("adamAVX2", NOSPLIT, "func(w, gradient, first, second []float32, rate float32)")
	rate, nudge, floor := scalar("rate"), constant(1e-12), constant(1e-6)
	keep1, add1, keep2, add2 := constant(0.9), constant(0.1), constant(0.99), constant(0.01)
	each([]string{"w", "gradient", "first", "second"}, func(at []Mem) {
		g := apply(VADDPS, nudge, at[1])
		first, second := mix(keep1, at[2], add1, g), mix(keep2, at[3], add2, apply(VMULPS, g, g))
		VMOVUPS(first, at[2])
		VMOVUPS(second, at[3])
		step := apply(VDIVPS, apply(VMULPS, rate, first), apply(VADDPS, sqrt(second), floor))
		VMOVUPS(apply(VSUBPS, load(at[0]), step), at[0])
	})
}

// each ends a function with a loop over the named slices, eight cells at a time.
func each(slices []string, body func(at []Mem)) {
	Pragma("noescape")
	i, n := GP64(), Load(Param(slices[0]).Len(), GP64())
	var at []Mem
	for _, name := range slices {
		at = append(at, Mem{Base: Load(Param(name).Base(), GP64()), Index: i, Scale: 4})
	}
	XORQ(i, i)
	SUBQ(Imm(8), n)
	JL(LabelRef("done"))
	Label("loop")
	body(at)
	ADDQ(Imm(8), i)
	CMPQ(i, n)
	JLE(LabelRef("loop"))
	Label("done")
	VZEROUPPER()
	RET()
}

// fourRows addresses a cell and the three below it.
func fourRows(a, down reg.Register) []Mem {
	third := GP64()
	LEAQ(Mem{Base: down, Index: down, Scale: 2}, third)
	return []Mem{{Base: a}, {Base: a, Index: down, Scale: 1}, {Base: a, Index: down, Scale: 2}, {Base: a, Index: third, Scale: 1}}
}

func zeros(n int) []reg.VecVirtual {
	out := make([]reg.VecVirtual, n)
	for i := range out {
		out[i] = YMM()
		VXORPS(out[i], out[i], out[i])
	}
	return out
}

// bytes turns a count of cells into one of bytes.
func bytes(cells reg.Register) reg.Register {
	SHLQ(Imm(2), cells)
	return cells
}

// apply returns x op y.
func apply(op func(...Op), x reg.VecVirtual, y Op) reg.VecVirtual {
	out := YMM()
	op(y, x, out)
	return out
}

// mix returns a·x + b·y.
func mix(a reg.VecVirtual, x Op, b reg.VecVirtual, y Op) reg.VecVirtual {
	return apply(VADDPS, apply(VMULPS, a, x), apply(VMULPS, b, y))
}

func sqrt(x reg.VecVirtual) reg.VecVirtual {
	out := YMM()
	VSQRTPS(x, out)
	return out
}

func load(from Mem) reg.VecVirtual {
	out := YMM()
	VMOVUPS(from, out)
	return out
}

func integer(name string) reg.Register { return Load(Param(name), GP64()) }

func scalar(name string) reg.VecVirtual {
	address, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	out := YMM()
	VBROADCASTSS(address.Addr, out)
	return out
}

func constant(value float32) reg.VecVirtual {
	bits, out := GP32(), YMM()
	MOVL(U32(math.Float32bits(value)), bits)
	VMOVD(bits, out.AsX())
	VBROADCASTSS(out.AsX(), out)
	return out
}
