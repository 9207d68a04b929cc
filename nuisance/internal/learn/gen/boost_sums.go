package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const maxStrip = 24 // as in the kernel package

const histogramStart = "func(sums [][256]int64, matrix []uint8, stride int, rows []int32, "

func histogram() {
	function("histogramAVX2", histogramStart+"packed []int64)")
	addRows(base("packed"), nil)
}

func histogramKeep() {
	function("histogramKeepAVX2", histogramStart+"packed []int64, kept []uint8)")
	addRows(base("packed"), base("kept"))
}

func histogramKept() {
	function("histogramKeptAVX2", histogramStart+"kept []uint8)")
	addRows(nil, base("kept"))
}

// addRows ends a function with one unrolled loop for each number of columns.
// A row's value comes from packed and goes to any kept, or else comes from kept.
func addRows(packed, kept reg.Register) {
	sums, width, matrix, stride := base("sums"), length("sums"), base("matrix"), value("stride")
	rows, n := base("rows"), length("rows")
	ahead := 32 // rows between a prefetch and its use; at most kernel.Slack
	if packed == nil {
		ahead = 64 // A row is then one fetch, so more of them can be under way.
	}
	for columns := 1; columns <= maxStrip; columns++ {
		name := fmt.Sprintf("columns%d", columns)
		CMPQ(width, U8(columns))
		JNE(LabelRef(name + "_not"))
		loop(name, n, 1, func(i reg.GPVirtual) {
			row, v := GP64(), GP64()
			MOVL(at(rows, i, 4).Offset(4*ahead), row.As32())
			if packed != nil {
				PREFETCHT0(at(packed, row, 8))
			}
			IMULQ(stride, row)
			PREFETCHT0(at(matrix, row, 1))
			if kept != nil {
				PREFETCHT0(at(kept, row, 1))
			} else {
				PREFETCHT0(at(matrix, row, 1).Offset(columns - 1))
			}
			MOVL(at(rows, i, 4), row.As32())
			if packed != nil {
				MOVQ(at(packed, row, 8), v)
			}
			IMULQ(stride, row)
			if packed == nil {
				MOVQ(at(kept, row, 1), v)
			} else if kept != nil {
				MOVQ(v, at(kept, row, 1))
			}
			// Four codes come in one load, into a register whose second byte has a name.
			for c := range columns {
				switch c % 4 {
				case 0:
					MOVL(at(matrix, row, 1).Offset(c), reg.EAX)
				case 2:
					SHRL(U8(16), reg.EAX)
				}
				MOVBLZX([]reg.Register{reg.AL, reg.AH}[c%2], reg.EBX)
				ADDQ(v, at(sums, reg.RBX, 8).Offset(c*256*8))
			}
		})
		RET()
		Label(name + "_not")
	}
	RET()
}

func accumulate() {
	function("accumulateAVX2", "func(out, bins []int64)")
	out, bins, n := base("out"), base("bins"), length("bins")
	none, carry := zero(), zero()
	loop("next", n, 4, func(i reg.GPVirtual) {
		v, t := load(at(bins, i, 8)), YMM()
		PREFETCHT0(at(out, i, 8).Offset(1024))
		VMOVDQU(none, at(bins, i, 8))
		VPSLLDQ(U8(8), v, t)
		VPADDQ(t, v, v) // a, a+b, c, c+d
		VPERMQ(U8(0b01010101), v, t)
		VPBLENDD(U8(0x0f), none, t, t)
		VPADDQ(t, v, v)
		VMOVDQU(op(VPADDQ, v, carry), at(out, i, 8))
		VPERMQ(U8(0xff), v, t)
		VPADDQ(t, carry, carry)
	})
	finish()
}

func subtract() {
	function("subtractSIMD", "func(whole, part []int64)")
	whole, part, n := base("whole"), base("part"), length("whole")
	loop("next", n, 4, func(i reg.GPVirtual) {
		PREFETCHT0(at(whole, i, 8).Offset(1024))
		VMOVDQU(op(VPSUBQ, load(at(whole, i, 8)), at(part, i, 8)), at(whole, i, 8))
	})
	finish()
}

func addShifted() {
	function("addShiftedAVX2", "func(sums, part []int64, mask, step int64)")
	sums, part, n := base("sums"), base("part"), length("sums")
	mask, low := spread(value("mask")), spread(value("step"))
	high := op(VPSRLQ, low, U8(32))
	loop("next", n, 4, func(i reg.GPVirtual) {
		v := load(at(part, i, 8))
		PREFETCHT0(at(part, i, 8).Offset(1024))
		count := op(VPAND, v, mask)
		lost := op(VPADDQ, op(VPMULUDQ, count, low), op(VPSLLQ, op(VPMULUDQ, count, high), U8(32)))
		VMOVDQU(op(VPADDQ, op(VPSUBQ, v, lost), at(sums, i, 8)), at(sums, i, 8))
	})
	finish()
}

// bestCut leaves, for each of eight lanes, its best score and where the block of eight with that score starts.
// The lanes hold the entries 0, 1, 4, 5, 2, 3, 6 and 7 of a block.
func bestCut() {
	function("bestCutSIMD", "func(left []int64, node *[5]uint32, scores *[8]float32, blocks *[8]int32)")
	left, n, node := base("left"), length("left"), Mem{Base: value("node")}
	gradient, hessian, penalty := broadcast(node), broadcast(node.Offset(4)), broadcast(node.Offset(8))
	floor, mask := broadcast(node.Offset(12)), broadcast(node.Offset(16))
	best, where, block, eight := zero(), zero(), zero(), constant32(8)
	loop("next", n, 8, func(i reg.GPVirtual) {
		first, second := load(at(left, i, 8)), load(at(left, i, 8).Offset(32))
		g, h, allowed, better := YMM(), YMM(), YMM(), YMM()
		VSHUFPS(U8(0b11011101), second, first, g)
		VSHUFPS(U8(0b10001000), second, first, h)
		VCVTDQ2PS(g, g)
		VCVTDQ2PS(op(VPAND, h, mask), h)
		a := op(VADDPS, h, penalty)
		b := op(VSUBPS, hessian, a)
		d := op(VSUBPS, op(VMULPS, g, hessian), op(VMULPS, gradient, a))
		score := op(VMULPS, op(VDIVPS, d, op(VMULPS, a, b)), d)
		const greaterOrEqual, greater = 0x1d, 0x1e
		VCMPPS(U8(greaterOrEqual), floor, op(VMINPS, a, b), allowed)
		VANDPS(allowed, score, score)
		VCMPPS(U8(greater), best, score, better)
		VMAXPS(best, score, best)
		VPMAXSD(op(VPAND, better, block), where, where)
		VPADDD(eight, block, block)
	})
	VMOVDQU(best, Mem{Base: value("scores")})
	VMOVDQU(where, Mem{Base: value("blocks")})
	finish()
}
