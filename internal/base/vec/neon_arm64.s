//go:build !purego

#include "textflag.h"

// Go's assembler lacks these instructions on four floats. They take the numbers of
// vector registers, in Go's order: FSUB4(m, n, d) sets Vd to Vn - Vm.
#define ENCODE(opcode, m, n, d) WORD $(opcode | (m)<<16 | (n)<<5 | (d))
#define FADD4(m, n, d)  ENCODE(0x4e20d400, m, n, d)
#define FSUB4(m, n, d)  ENCODE(0x4ea0d400, m, n, d)
#define FMUL4(m, n, d)  ENCODE(0x6e20dc00, m, n, d)
#define FDIV4(m, n, d)  ENCODE(0x6e20fc00, m, n, d)
#define FADDP4(m, n, d) ENCODE(0x6e20d400, m, n, d) // the sums of neighbours, in Vn and then in Vm
#define FSQRT4(n, d)    ENCODE(0x6ea1f800, 0, n, d)
#define FCMGTZ4(n, d)   ENCODE(0x4ea0c800, 0, n, d) // all ones where Vn > 0

#define ZERO(a, b, c, d) VMOVI $0, a.B16; VMOVI $0, b.B16; VMOVI $0, c.B16; VMOVI $0, d.B16

// SPREAD puts a constant or an argument in each lane of v.
#define SPREAD(value, v) FMOVS value, F0; VDUP V0.S[0], v.S4

// ADD_PRODUCT adds Vx·Vy to Vsum. It rounds the product first, as the plain Go does, so it cannot be VFMLA.
#define ADD_PRODUCT(x, y, sum) FMUL4(x, y, 15); FADD4(15, sum, sum)

// ADD_ROW adds Vfactor times the 16 cells in V0 to V3 to the four registers from Vsums on.
#define ADD_ROW(factor, sums) \
	ADD_PRODUCT(factor, 0, sums);   \
	ADD_PRODUCT(factor, 1, sums+1); \
	ADD_PRODUCT(factor, 2, sums+2); \
	ADD_PRODUCT(factor, 3, sums+3)

// func tile4(c, a, b *float32, cDown, aDown, aAcross, bDown, inner int)
TEXT ·tile4(SB), NOSPLIT, $0-64
	MOVD c+0(FP), R0
	MOVD a+8(FP), R1
	MOVD b+16(FP), R2
	MOVD cDown+24(FP), R3
	MOVD aDown+32(FP), R4
	MOVD aAcross+40(FP), R5
	MOVD bDown+48(FP), R6
	MOVD inner+56(FP), R7
	LSL  $2, R3
	LSL  $2, R5
	LSL  $2, R6
	ADD  R4<<2, R1, R8 // the other three rows of a
	ADD  R4<<2, R8, R9
	ADD  R4<<2, R9, R10
	ZERO(V16, V17, V18, V19)
	ZERO(V20, V21, V22, V23)
	ZERO(V24, V25, V26, V27)
	ZERO(V28, V29, V30, V31)

next:
	VLD1.P  (R2)(R6), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1R.P (R1)(R5), [V4.S4]
	VLD1R.P (R8)(R5), [V5.S4]
	VLD1R.P (R9)(R5), [V6.S4]
	VLD1R.P (R10)(R5), [V7.S4]
	ADD_ROW(4, 16)
	ADD_ROW(5, 20)
	ADD_ROW(6, 24)
	ADD_ROW(7, 28)
	SUBS    $1, R7
	BNE     next

	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], (R0)(R3)
	VST1.P [V20.S4, V21.S4, V22.S4, V23.S4], (R0)(R3)
	VST1.P [V24.S4, V25.S4, V26.S4, V27.S4], (R0)(R3)
	VST1   [V28.S4, V29.S4, V30.S4, V31.S4], (R0)
	RET

// func tile1(c, a, b *float32, cDown, aDown, aAcross, bDown, inner int)
TEXT ·tile1(SB), NOSPLIT, $0-64
	MOVD c+0(FP), R0
	MOVD a+8(FP), R1
	MOVD b+16(FP), R2
	MOVD aAcross+40(FP), R5
	MOVD bDown+48(FP), R6
	MOVD inner+56(FP), R7
	LSL  $2, R5
	LSL  $2, R6
	ZERO(V16, V17, V18, V19)

next:
	VLD1.P  (R2)(R6), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1R.P (R1)(R5), [V4.S4]
	ADD_ROW(4, 16)
	SUBS    $1, R7
	BNE     next

	VST1 [V16.S4, V17.S4, V18.S4, V19.S4], (R0)
	RET

// MEET multiplies the next eight cells of a row of a by those of b's rows, in V0 to V3.
// Each of the two inner products has its eight lanes in two registers, from Vsums on.
#define MEET(row, sums) \
	VLD1.P 32(row), [V4.S4, V5.S4]; \
	ADD_PRODUCT(4, 0, sums);        \
	ADD_PRODUCT(5, 1, sums+1);      \
	ADD_PRODUCT(4, 2, sums+2);      \
	ADD_PRODUCT(5, 3, sums+3)

// TOTAL adds in pairs the lanes of the four inner products from Vsums on, and leaves one in each lane of Vd.
#define TOTAL(sums, d) \
	FADDP4(sums+1, sums, 4);   \
	FADDP4(sums+3, sums+2, 5); \
	FADDP4(sums+5, sums+4, 6); \
	FADDP4(sums+7, sums+6, 7); \
	FADDP4(5, 4, 4);           \
	FADDP4(7, 6, 6);           \
	FADDP4(6, 4, d)

// func dotsSIMD(out, a, b *float32, aDown, bDown, n int)
TEXT ·dotsSIMD(SB), NOSPLIT, $0-48
	MOVD out+0(FP), R0
	MOVD a+8(FP), R1
	MOVD b+16(FP), R5
	MOVD aDown+24(FP), R7
	MOVD bDown+32(FP), R8
	MOVD n+40(FP), R9
	ADD  R7<<2, R1, R2 // the other rows of a
	ADD  R7<<2, R2, R3
	ADD  R7<<2, R3, R4
	ADD  R8<<2, R5, R6 // and of b
	ZERO(V16, V17, V18, V19)
	ZERO(V20, V21, V22, V23)
	ZERO(V24, V25, V26, V27)
	ZERO(V28, V29, V30, V31)

next:
	VLD1.P 32(R5), [V0.S4, V1.S4]
	VLD1.P 32(R6), [V2.S4, V3.S4]
	MEET(R1, 16)
	MEET(R2, 20)
	MEET(R3, 24)
	MEET(R4, 28)
	SUBS   $8, R9
	BGT    next

	TOTAL(16, 0)
	TOTAL(24, 1)
	VST1 [V0.S4, V1.S4], (R0)
	RET

// The rest go through their slices eight cells at a time, and count down the cells left in R9.
#define EACH_EIGHT B test; next:
#define END_EACH   test: SUBS $8, R9; BGE next

// HEIGHT turns x into base + slope·d, where d = side·(x - cut), and sets Vopen where d is positive.
#define HEIGHT(x, open) \
	FSUB4(16, x, x);  \
	FMUL4(17, x, x);  \
	FCMGTZ4(x, open); \
	FMUL4(19, x, x);  \
	FADD4(18, x, x)

// func gateSIMD(out, in, x []float32, cut, side, base, slope float32)
TEXT ·gateSIMD(SB), NOSPLIT, $0-88
	MOVD out_base+0(FP), R0
	MOVD out_len+8(FP), R9
	MOVD in_base+24(FP), R1
	MOVD x_base+48(FP), R2
	SPREAD(cut+72(FP), V16)
	SPREAD(side+76(FP), V17)
	SPREAD(base+80(FP), V18)
	SPREAD(slope+84(FP), V19)
	EACH_EIGHT
	VLD1.P 32(R2), [V0.S4, V1.S4]
	VLD1.P 32(R1), [V2.S4, V3.S4]
	HEIGHT(0, 4)
	HEIGHT(1, 5)
	VAND   V4.B16, V0.B16, V0.B16
	VAND   V5.B16, V1.B16, V1.B16
	FMUL4(2, 0, 0)
	FMUL4(3, 1, 1)
	VST1.P [V0.S4, V1.S4], 32(R0)
	END_EACH
	RET

// RAMP turns z into (z + root)/2, where root = √(z²+1), and sets slope to that over root.
#define RAMP(z, slope) \
	FMUL4(z, z, 4);  \
	FADD4(16, 4, 4); \
	FSQRT4(4, 4);    \
	FADD4(4, z, z);  \
	FMUL4(17, z, z); \
	FDIV4(4, z, slope)

// func squareplusSIMD(z, slope []float32)
TEXT ·squareplusSIMD(SB), NOSPLIT, $0-48
	MOVD z_base+0(FP), R0
	MOVD z_len+8(FP), R9
	MOVD slope_base+24(FP), R1
	SPREAD($1.0, V16)
	SPREAD($0.5, V17)
	EACH_EIGHT
	VLD1   (R0), [V0.S4, V1.S4]
	RAMP(0, 2)
	RAMP(1, 3)
	VST1.P [V0.S4, V1.S4], 32(R0)
	VST1.P [V2.S4, V3.S4], 32(R1)
	END_EACH
	RET

// func timesSIMD(out, x, y []float32)
TEXT ·timesSIMD(SB), NOSPLIT, $0-72
	MOVD out_base+0(FP), R0
	MOVD out_len+8(FP), R9
	MOVD x_base+24(FP), R1
	MOVD y_base+48(FP), R2
	EACH_EIGHT
	VLD1.P 32(R1), [V0.S4, V1.S4]
	VLD1.P 32(R2), [V2.S4, V3.S4]
	FMUL4(2, 0, 0)
	FMUL4(3, 1, 1)
	VST1.P [V0.S4, V1.S4], 32(R0)
	END_EACH
	RET

// MIX sets x to keep·x + add·y.
#define MIX(keep, x, add, y) FMUL4(keep, x, x); ADD_PRODUCT(add, y, x)

// func blendSIMD(x, y []float32, keep, add float32)
TEXT ·blendSIMD(SB), NOSPLIT, $0-56
	MOVD x_base+0(FP), R0
	MOVD x_len+8(FP), R9
	MOVD y_base+24(FP), R1
	SPREAD(keep+48(FP), V16)
	SPREAD(add+52(FP), V17)
	EACH_EIGHT
	VLD1   (R0), [V0.S4, V1.S4]
	VLD1.P 32(R1), [V2.S4, V3.S4]
	MIX(16, 0, 17, 2)
	MIX(16, 1, 17, 3)
	VST1.P [V0.S4, V1.S4], 32(R0)
	END_EACH
	RET

// STEP updates the moments of the gradient g, and takes rate·first/(√second + floor) from w.
#define STEP(w, g, first, second) \
	FADD4(17, g, g);        \
	MIX(19, first, 20, g);  \
	FMUL4(g, g, g);         \
	MIX(21, second, 22, g); \
	FSQRT4(second, 8);      \
	FADD4(18, 8, 8);        \
	FMUL4(16, first, 9);    \
	FDIV4(8, 9, 9);         \
	FSUB4(9, w, w)

// func adamSIMD(w, gradient, first, second []float32, rate float32)
TEXT ·adamSIMD(SB), NOSPLIT, $0-100
	MOVD w_base+0(FP), R0
	MOVD w_len+8(FP), R9
	MOVD gradient_base+24(FP), R1
	MOVD first_base+48(FP), R2
	MOVD second_base+72(FP), R3
	SPREAD(rate+96(FP), V16)
	SPREAD($1e-12, V17) // nudge
	SPREAD($1e-6, V18)  // floor
	SPREAD($0.9, V19)   // FirstDecay
	SPREAD($0.1, V20)
	SPREAD($0.99, V21)  // SecondDecay
	SPREAD($0.01, V22)
	EACH_EIGHT
	VLD1   (R0), [V0.S4, V1.S4]
	VLD1.P 32(R1), [V2.S4, V3.S4]
	VLD1   (R2), [V4.S4, V5.S4]
	VLD1   (R3), [V6.S4, V7.S4]
	STEP(0, 2, 4, 6)
	STEP(1, 3, 5, 7)
	VST1.P [V0.S4, V1.S4], 32(R0)
	VST1.P [V4.S4, V5.S4], 32(R2)
	VST1.P [V6.S4, V7.S4], 32(R3)
	END_EACH
	RET
