//go:build !purego

#include "textflag.h"

// Go fuses a product into a sum on arm64, as VFMLA does. Each lane here is one
// whole sum, taken in the plain loop's order, so the two give the same bits.

#define ZERO(a, b) VMOVI $0, a.B16; VMOVI $0, b.B16

// func combineFMA(out, x, coefficients []float64)
// It takes 16 rows at a time through all the features.
TEXT ·combineFMA(SB), NOSPLIT, $0-72
	MOVD out_base+0(FP), R0
	MOVD out_len+8(FP), R9
	MOVD x_base+24(FP), R1
	LSL  $3, R9, R2 // the bytes from one feature to the next

rows:
	MOVD coefficients_base+48(FP), R3
	MOVD coefficients_len+56(FP), R4
	MOVD R1, R5
	ADD  $64, R1, R6
	ZERO(V16, V17)
	ZERO(V18, V19)
	ZERO(V20, V21)
	ZERO(V22, V23)

feature:
	VLD1R.P 8(R3), [V8.D2]
	VLD1.P  (R5)(R2), [V0.D2, V1.D2, V2.D2, V3.D2]
	VLD1.P  (R6)(R2), [V4.D2, V5.D2, V6.D2, V7.D2]
	VFMLA   V8.D2, V0.D2, V16.D2
	VFMLA   V8.D2, V1.D2, V17.D2
	VFMLA   V8.D2, V2.D2, V18.D2
	VFMLA   V8.D2, V3.D2, V19.D2
	VFMLA   V8.D2, V4.D2, V20.D2
	VFMLA   V8.D2, V5.D2, V21.D2
	VFMLA   V8.D2, V6.D2, V22.D2
	VFMLA   V8.D2, V7.D2, V23.D2
	SUBS    $1, R4
	BNE     feature

	VST1.P [V16.D2, V17.D2, V18.D2, V19.D2], 64(R0)
	VST1.P [V20.D2, V21.D2, V22.D2, V23.D2], 64(R0)
	ADD    $128, R1
	SUBS   $16, R9
	BGT    rows
	RET

// PAIR loads the next two rows of two features of a: the first row into V2, and the second into V3.
#define PAIR(one, other) \
	VLD1.P 16(one), [V0.D2];    \
	VLD1.P 16(other), [V1.D2];  \
	VZIP1  V1.D2, V0.D2, V2.D2; \
	VZIP2  V1.D2, V0.D2, V3.D2

// MEET adds the products of that pair with a feature of b, whose two rows each fill a register.
#define MEET(first, second, sums) VFMLA first.D2, V2.D2, sums.D2; VFMLA second.D2, V3.D2, sums.D2

// func dots8x1FMA(out, a, b []float64, n int)
// It sets out[i] to the inner product of feature i of a with b.
TEXT ·dots8x1FMA(SB), NOSPLIT, $0-80
	MOVD out_base+0(FP), R0
	MOVD a_base+24(FP), R1
	MOVD b_base+48(FP), R10
	MOVD n+72(FP), R9
	ADD  R9<<3, R1, R2 // the other features of a
	ADD  R9<<3, R2, R3
	ADD  R9<<3, R3, R4
	ADD  R9<<3, R4, R5
	ADD  R9<<3, R5, R6
	ADD  R9<<3, R6, R7
	ADD  R9<<3, R7, R8
	ZERO(V16, V17)
	ZERO(V18, V19)

next:
	VLD2R.P 16(R10), [V4.D2, V5.D2]
	PAIR(R1, R2)
	MEET(V4, V5, V16)
	PAIR(R3, R4)
	MEET(V4, V5, V17)
	PAIR(R5, R6)
	MEET(V4, V5, V18)
	PAIR(R7, R8)
	MEET(V4, V5, V19)
	SUBS    $2, R9
	BGT     next

	VST1 [V16.D2, V17.D2, V18.D2, V19.D2], (R0)
	RET

// func dots4x3FMA(out, a, b []float64, n int)
// It sets out[4j+i] to the inner product of feature i of a with feature j of b.
TEXT ·dots4x3FMA(SB), NOSPLIT, $0-80
	MOVD out_base+0(FP), R0
	MOVD a_base+24(FP), R1
	MOVD b_base+48(FP), R5
	MOVD n+72(FP), R9
	ADD  R9<<3, R1, R2 // the other features of a
	ADD  R9<<3, R2, R3
	ADD  R9<<3, R3, R4
	ADD  R9<<3, R5, R6 // and of b
	ADD  R9<<3, R6, R7
	ZERO(V16, V17)
	ZERO(V18, V19)
	ZERO(V20, V21)

next:
	VLD2R.P 16(R5), [V4.D2, V5.D2]
	VLD2R.P 16(R6), [V6.D2, V7.D2]
	VLD2R.P 16(R7), [V8.D2, V9.D2]
	PAIR(R1, R2)
	MEET(V4, V5, V16)
	MEET(V6, V7, V18)
	MEET(V8, V9, V20)
	PAIR(R3, R4)
	MEET(V4, V5, V17)
	MEET(V6, V7, V19)
	MEET(V8, V9, V21)
	SUBS    $2, R9
	BGT     next

	VST1.P [V16.D2, V17.D2, V18.D2, V19.D2], 64(R0)
	VST1   [V20.D2, V21.D2], (R0)
	RET
