package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func routeRange() {
	function("routeRangeSIMD", "func(moved []uint64, leaves, codes []uint8, from, change, shift, end uint64)")
	shift, end := spread(value("shift")), spread(value("end"))
	route(func(codes Mem) reg.VecVirtual { return op(VPCMPGTB, end, op(VPADDB, shift, codes)) })
}

func routeTable() {
	function("routeTableSIMD", "func(moved []uint64, leaves, codes []uint8, from, change uint64, table *[32]uint8)")
	table, below, above := Mem{Base: value("table")}, YMM(), YMM()
	VBROADCASTI128(table, below)
	VBROADCASTI128(table.Offset(16), above)
	top, nibble, bitOf := constant32(0x80808080), constant32(0x0f0f0f0f), constant(0x8040201008040201)
	route(func(codes Mem) reg.VecVirtual {
		code := load(codes)
		// A shuffle gives zero where the index has its top bit set.
		entry := op(VPOR, op(VPSHUFB, below, code), op(VPSHUFB, above, op(VPXOR, code, top)))
		bit := op(VPSHUFB, bitOf, op(VPAND, op(VPSRLW, code, U8(4)), nibble))
		return op(VPCMPEQB, op(VPAND, entry, bit), bit)
	})
}

// route ends a function, given its test of 32 codes.
func route(inSet func(codes Mem) reg.VecVirtual) {
	moved, words, leaves, codes := base("moved"), length("moved"), base("leaves"), base("codes")
	from, change := spread(value("from")), spread(value("change"))
	loop("next", words, 1, func(w reg.GPVirtual) {
		PREFETCHT0(Mem{Base: codes, Disp: 4096})
		PREFETCHT0(Mem{Base: leaves, Disp: 4096})
		for half := range 2 {
			leaf := load(Mem{Base: leaves, Disp: 32 * half})
			moves := op(VPAND, inSet(Mem{Base: codes, Disp: 32 * half}), op(VPCMPEQB, leaf, from))
			VMOVDQU(op(VPXOR, leaf, op(VPAND, moves, change)), Mem{Base: leaves, Disp: 32 * half})
			marks := GP32()
			VPMOVMSKB(moves, marks)
			MOVL(marks, at(moved, w, 8).Offset(4*half))
		}
		ADDQ(U8(64), codes)
		ADDQ(U8(64), leaves)
	})
	finish()
}

// rows writes more entries than a word has bits, and keeps the right number: a branch for each bit would cost more.
func rows() {
	function("rowsAVX2", "func(out []int32, a, b []uint64, expected int, positions *[256][8]uint8) int")
	out, a, b, words, positions := base("out"), base("a"), base("b"), length("b"), value("positions")
	n, first, eight := GP64(), GP64(), constant32(8)
	XORQ(n, n)
	XORQ(first, first)
	list := func(name string, few int) {
		loop(name, words, 1, func(w reg.GPVirtual) {
			word, count, bit := GP64(), GP64(), GP64()
			MOVQ(at(a, w, 8), word)
			ANDQ(at(b, w, 8), word)
			POPCNTQ(word, count)
			CMPQ(count, U8(few))
			JGT(LabelRef(name + "_many"))
			for k := range few {
				TZCNTQ(word, bit)
				ADDQ(first, bit)
				MOVL(bit.As32(), at(out, n, 4).Offset(4*k))
				BLSRQ(word, word)
			}
			ADDQ(count, n)
			JMP(LabelRef(name + "_listed"))

			Label(name + "_many")
			offset, listed := YMM(), YMM()
			VMOVD(first.As32(), offset.AsX())
			VPBROADCASTD(offset.AsX(), offset)
			for range 8 {
				MOVBQZX(word.As8(), bit)
				VPMOVZXBD(at(positions, bit, 8), listed)
				VMOVDQU(op(VPADDD, listed, offset), at(out, n, 4))
				POPCNTQ(bit, bit)
				ADDQ(bit, n)
				VPADDD(eight, offset, offset)
				SHRQ(U8(8), word)
			}
			Label(name + "_listed")
			ADDQ(U8(64), first)
		})
		Store(n, ReturnIndex(0))
		finish()
	}
	CMPQ(value("expected"), words)
	JGT(LabelRef("not_sparse"))
	list("sparse", 2)
	Label("not_sparse")
	list("dense", 6)
}
