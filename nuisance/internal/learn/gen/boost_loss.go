package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func pack() {
	function("packSIMD", "func(pairs []int64, scales int64, phases *[10]uint32)")
	pairs, n, scales := base("pairs"), length("pairs"), spread(value("scales"))
	phases, step, unit := Mem{Base: value("phases")}, YMM(), float(0x1p-32)
	phase := load(phases)
	VPBROADCASTQ(phases.Offset(32), step)
	loop("next", n, 4, func(i reg.GPVirtual) {
		dither := YMM()
		VCVTDQ2PS(phase, dither)
		VPADDD(step, phase, phase)
		v := op(VADDPS, op(VMULPS, scales, at(pairs, i, 8)), op(VMULPS, dither, unit))
		VCVTPS2DQ(v, v)
		VMOVDQU(v, at(pairs, i, 8))
	})
	finish()
}

func squared() {
	function("squaredAVX2", "func(pairs []int64, residuals []float64, weights []float32, leaves []uint8, "+
		"steps *[256]float64, sums *[2][4]float64)")
	pairs, n, residuals, weights := base("pairs"), length("pairs"), base("residuals"), base("weights")
	leaves, steps, magnitude := base("leaves"), value("steps"), constant(1<<63-1)
	absolute, squares := zero(), zero()
	loop("next", n, 4, func(i reg.GPVirtual) {
		var step reg.VecVirtual
		for lane := range 4 {
			leaf := GP64()
			MOVBQZX(at(leaves, i, 1).Offset(lane), leaf)
			if own := broadcast64(at(steps, leaf, 8)); lane == 0 {
				step = own
			} else {
				VBLENDPD(U8(1<<lane), own, step, step)
			}
		}
		r := op(VSUBPD, load(at(residuals, i, 8)), step)
		VMOVUPD(r, at(residuals, i, 8))
		w, narrow, high, low := YMM(), XMM(), YMM(), YMM()
		VCVTPS2PD(at(weights, i, 4), w)
		g := op(VMULPD, w, r)
		VADDPD(op(VANDPD, g, magnitude), absolute, absolute)
		VADDPD(op(VMULPD, g, g), squares, squares)

		VCVTPD2PSY(g, narrow)
		VPMOVZXDQ(narrow, high)
		VPSLLQ(U8(32), high, high)
		VPMOVZXDQ(at(weights, i, 4), low)
		VMOVDQU(op(VPOR, high, low), at(pairs, i, 8))
	})
	sums := Mem{Base: value("sums")}
	VMOVUPD(absolute, sums)
	VMOVUPD(squares, sums.Offset(32))
	finish()
}

func logistic() {
	const maxOdds = 1e12 // as in the kernel package
	function("logisticSIMD",
		"func(pairs []int64, odds, weights []float32, leaves []uint8, factors *[256]float32, sums *[2][8]float32)")
	pairs, n, odds, weights := base("pairs"), length("pairs"), base("odds"), base("weights")
	leaves, factors := base("leaves"), value("factors")
	least, most, one, magnitude := float(1/maxOdds), float(maxOdds), float(1), constant32(1<<31-1)
	gradients, hessians := zero(), zero()
	loop("next", n, 8, func(i reg.GPVirtual) {
		// Single loads, since a gather is slower than these on many processors.
		var factor reg.VecVirtual
		for lane := range 8 {
			leaf := GP64()
			MOVBQZX(at(leaves, i, 1).Offset(lane), leaf)
			f := broadcast(at(factors, leaf, 4))
			if lane == 0 {
				factor = f
			} else {
				VPBLENDD(U8(1<<lane), f, factor, factor)
			}
		}
		e := op(VMINPS, op(VMAXPS, op(VMULPS, factor, at(odds, i, 4)), least), most)
		VMOVUPS(e, at(odds, i, 4))
		p := op(VDIVPS, one, op(VADDPS, one, e))
		w := load(at(weights, i, 4))
		g := op(VMULPS, w, op(VMULPS, e, p))
		h := op(VANDPS, op(VMULPS, g, p), magnitude)
		VBLENDVPS(w, op(VMULPS, w, p), g, g)
		VADDPS(op(VANDPS, g, magnitude), gradients, gradients)
		VADDPS(h, hessians, hessians)

		low, high, out := op(VUNPCKLPS, h, g), op(VUNPCKHPS, h, g), YMM()
		VPERM2F128(U8(0x20), high, low, out)
		VMOVUPS(out, at(pairs, i, 8))
		VPERM2F128(U8(0x31), high, low, out)
		VMOVUPS(out, at(pairs, i, 8).Offset(32))
	})
	sums := Mem{Base: value("sums")}
	VMOVUPS(gradients, sums)
	VMOVUPS(hessians, sums.Offset(32))
	finish()
}
