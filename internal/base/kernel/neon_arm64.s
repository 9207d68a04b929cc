//go:build !purego

#include "textflag.h"

// Go's assembler lacks these instructions, on four lanes or on sixteen. They take the numbers of vector
// registers, in Go's order: FSUB4(m, n, d) sets Vd to Vn - Vm. A comparison gives all ones where it holds.
#define ENCODE(opcode, m, n, d) WORD $(opcode | (m)<<16 | (n)<<5 | (d))
#define FADD4(m, n, d)  ENCODE(0x4e20d400, m, n, d)
#define FSUB4(m, n, d)  ENCODE(0x4ea0d400, m, n, d)
#define FMUL4(m, n, d)  ENCODE(0x6e20dc00, m, n, d)
#define FDIV4(m, n, d)  ENCODE(0x6e20fc00, m, n, d)
#define FMAX4(m, n, d)  ENCODE(0x4e20f400, m, n, d)
#define FMIN4(m, n, d)  ENCODE(0x4ea0f400, m, n, d)
#define FCMGT4(m, n, d) ENCODE(0x6ea0e400, m, n, d) // Vn > Vm
#define FCMGE4(m, n, d) ENCODE(0x6e20e400, m, n, d) // Vn ≥ Vm
#define FABS4(n, d)     ENCODE(0x4ea0f800, 0, n, d)
#define SCVTF4(n, d)    ENCODE(0x4e21d800, 0, n, d) // integers to floats
#define FCVTNS4(n, d)   ENCODE(0x4e21a800, 0, n, d) // floats to the nearest integers, ties to even
#define CMLTZ4(n, d)    ENCODE(0x4ea0a800, 0, n, d) // the sign bit is set
#define CMGT16(m, n, d) ENCODE(0x4e203400, m, n, d) // Vn > Vm, as signed bytes

// SPREAD puts a float in each lane of v, and SPREAD64 a word in each half.
#define SPREAD(value, v)   FMOVS value, F0; VDUP V0.S[0], v.S4
#define SPREAD64(value, v) MOVD value, R8; VDUP R8, v.D2

// A loop counts down the elements left in R9.
#define EACH           B test; next:
#define END_EACH(step) test: SUBS $step, R9; BGE next

// func subtractSIMD(whole, part []int64)
TEXT ·subtractSIMD(SB), NOSPLIT, $0-48
	MOVD whole_base+0(FP), R0
	MOVD whole_len+8(FP), R9
	MOVD part_base+24(FP), R1
	EACH
	VLD1   (R0), [V0.D2, V1.D2]
	VLD1.P 32(R1), [V2.D2, V3.D2]
	VSUB   V2.D2, V0.D2, V0.D2
	VSUB   V3.D2, V1.D2, V1.D2
	VST1.P [V0.D2, V1.D2], 32(R0)
	END_EACH(4)
	RET

// SCORE leaves in V5 the scores of the packed sums in two registers, or zero where a side is too light.
// On the way, V4 and V6 are the hessians of the sides, a and b, and V5 is d.
#define SCORE(first, second) \
	VUZP1 second.S4, first.S4, V4.S4; \
	VUZP2 second.S4, first.S4, V5.S4; \
	VAND  V20.B16, V4.B16, V4.B16;    \
	SCVTF4(4, 4);                     \
	SCVTF4(5, 5);                     \
	FADD4(18, 4, 4);                  \
	FSUB4(4, 17, 6);                  \
	FMUL4(17, 5, 5);                  \
	FMUL4(16, 4, 7);                  \
	FSUB4(7, 5, 5);                   \
	FMUL4(6, 4, 7);                   \
	FDIV4(7, 5, 7);                   \
	FMUL4(7, 5, 5);                   \
	FMIN4(6, 4, 4);                   \
	FCMGE4(19, 4, 4);                 \
	VAND  V4.B16, V5.B16, V5.B16

// func bestCutSIMD(left []int64, node *[5]uint32, scores *[8]float32, blocks *[8]int32)
// It leaves, for each of eight lanes, its best score and where the block of eight with that score starts.
// The lanes hold the entries 0, 1, 4, 5, 2, 3, 6 and 7 of a block.
TEXT ·bestCutSIMD(SB), NOSPLIT, $0-48
	MOVD    left_base+0(FP), R0
	MOVD    left_len+8(FP), R9
	MOVD    node+24(FP), R1
	VLD4R.P 16(R1), [V16.S4, V17.S4, V18.S4, V19.S4] // gradient, hessian, penalty, floor
	VLD1R   (R1), [V20.S4]                           // mask
	MOVD    $8, R8
	VDUP    R8, V21.S4
	VMOVI   $0, V22.B16                              // where this block starts
	VMOVI   $0, V24.B16                              // the best scores
	VMOVI   $0, V25.B16
	VMOVI   $0, V26.B16                              // and their blocks
	VMOVI   $0, V27.B16
	EACH
	VLD1.P 64(R0), [V0.D2, V1.D2, V2.D2, V3.D2]
	SCORE(V0, V2)
	FCMGT4(24, 5, 4)
	VBIT   V4.B16, V5.B16, V24.B16
	VBIT   V4.B16, V22.B16, V26.B16
	SCORE(V1, V3)
	FCMGT4(25, 5, 4)
	VBIT   V4.B16, V5.B16, V25.B16
	VBIT   V4.B16, V22.B16, V27.B16
	VADD   V21.S4, V22.S4, V22.S4
	END_EACH(8)
	MOVD scores+32(FP), R2
	MOVD blocks+40(FP), R3
	VST1 [V24.S4, V25.S4], (R2)
	VST1 [V26.S4, V27.S4], (R3)
	RET

// BITS has bit i set in byte i.
#define BITS $0x8040201008040201

// MOVE changes those of 16 leaves that are V16 and in the set by V17, and leaves their BITS, from V18, in inSet.
#define MOVE(inSet, leaves) \
	VCMEQ V16.B16, leaves.B16, V8.B16;    \
	VAND  V8.B16, inSet.B16, inSet.B16;   \
	VAND  V17.B16, inSet.B16, V8.B16;     \
	VEOR  V8.B16, leaves.B16, leaves.B16; \
	VAND  V18.B16, inSet.B16, inSet.B16

// ROUTE moves the next 64 leaves, at R1, given in V0 to V3 whose codes are in the set. It writes their marks at R0.
#define ROUTE \
	VLD1    (R1), [V4.B16, V5.B16, V6.B16, V7.B16];   \
	MOVE(V0, V4);                                     \
	MOVE(V1, V5);                                     \
	MOVE(V2, V6);                                     \
	MOVE(V3, V7);                                     \
	VST1.P  [V4.B16, V5.B16, V6.B16, V7.B16], 64(R1); \
	VADDP   V1.B16, V0.B16, V0.B16;                   \
	VADDP   V3.B16, V2.B16, V2.B16;                   \
	VADDP   V2.B16, V0.B16, V0.B16;                   \
	VADDP   V0.B16, V0.B16, V0.B16;                   \
	FMOVD.P F0, 8(R0)

// func routeRangeSIMD(moved []uint64, leaves, codes []uint8, from, change, shift, end uint64)
TEXT ·routeRangeSIMD(SB), NOSPLIT, $0-104
	MOVD moved_base+0(FP), R0
	MOVD moved_len+8(FP), R9
	MOVD leaves_base+24(FP), R1
	MOVD codes_base+48(FP), R2
	SPREAD64(from+72(FP), V16)
	SPREAD64(change+80(FP), V17)
	SPREAD64(BITS, V18)
	SPREAD64(shift+88(FP), V19)
	SPREAD64(end+96(FP), V20)
	EACH
	VLD1.P 64(R2), [V0.B16, V1.B16, V2.B16, V3.B16]
	VADD   V19.B16, V0.B16, V0.B16
	VADD   V19.B16, V1.B16, V1.B16
	VADD   V19.B16, V2.B16, V2.B16
	VADD   V19.B16, V3.B16, V3.B16
	CMGT16(0, 20, 0)
	CMGT16(1, 20, 1)
	CMGT16(2, 20, 2)
	CMGT16(3, 20, 3)
	ROUTE
	END_EACH(1)
	RET

// LOOK_UP turns 16 codes into whether the table, in V19 and V20, has them. See place.
#define LOOK_UP(codes) \
	VUSHR  $4, codes.B16, V8.B16;                    \
	VTBL   V8.B16, [V18.B16], V8.B16;                \
	VUSHR  $7, codes.B16, V9.B16;                    \
	VSLI   $4, V9.B16, codes.B16;                    \
	VTBL   codes.B16, [V19.B16, V20.B16], codes.B16; \
	VCMTST V8.B16, codes.B16, codes.B16

// func routeTableSIMD(moved []uint64, leaves, codes []uint8, from, change uint64, table *[32]uint8)
TEXT ·routeTableSIMD(SB), NOSPLIT, $0-96
	MOVD moved_base+0(FP), R0
	MOVD moved_len+8(FP), R9
	MOVD leaves_base+24(FP), R1
	MOVD codes_base+48(FP), R2
	MOVD table+88(FP), R3
	SPREAD64(from+72(FP), V16)
	SPREAD64(change+80(FP), V17)
	SPREAD64(BITS, V18)
	VLD1 (R3), [V19.B16, V20.B16]
	EACH
	VLD1.P 64(R2), [V0.B16, V1.B16, V2.B16, V3.B16]
	LOOK_UP(V0)
	LOOK_UP(V1)
	LOOK_UP(V2)
	LOOK_UP(V3)
	ROUTE
	END_EACH(1)
	RET

// ROUND scales two pairs, adds the dither of their phases, and rounds them.
#define ROUND(pairs, phases) \
	SCVTF4(phases, 2);       \
	FMUL4(17, 2, 2);         \
	FMUL4(16, pairs, pairs); \
	FADD4(2, pairs, pairs);  \
	FCVTNS4(pairs, pairs)

// func packSIMD(pairs []int64, scales int64, phases *[10]uint32)
TEXT ·packSIMD(SB), NOSPLIT, $0-40
	MOVD   pairs_base+0(FP), R0
	MOVD   pairs_len+8(FP), R9
	MOVD   phases+32(FP), R1
	SPREAD64(scales+24(FP), V16)
	SPREAD($2.3283064365386963e-10, V17) // 2^-32
	VLD1.P 32(R1), [V18.S4, V19.S4]      // the phases of four rows
	VLD1R  (R1), [V20.D2]                // and their step
	EACH
	VLD1   (R0), [V0.S4, V1.S4]
	ROUND(0, 18)
	ROUND(1, 19)
	VST1.P [V0.S4, V1.S4], 32(R0)
	VADD   V20.S4, V18.S4, V18.S4
	VADD   V20.S4, V19.S4, V19.S4
	END_EACH(4)
	RET

// FACTOR loads the factor of the next row's leaf.
#define FACTOR(register) MOVBU.P 1(R3), R8; FMOVS (R4)(R8<<2), register

// LOSS takes the next four rows, and adds to two registers of sums. V0 is their odds, V1 their weights,
// V2 the chance of a 1 and V3 that of a 0. V4 is the hessian, and V5 the gradient.
#define LOSS(gradients, hessians) \
	FACTOR(F0);                     \
	FACTOR(F1);                     \
	FACTOR(F2);                     \
	FACTOR(F3);                     \
	VZIP1  V1.S4, V0.S4, V0.S4;     \
	VZIP1  V3.S4, V2.S4, V2.S4;     \
	VZIP1  V2.D2, V0.D2, V2.D2;     \
	VLD1   (R1), [V0.S4];           \
	VLD1.P 16(R2), [V1.S4];         \
	FMUL4(2, 0, 0);                 \
	FMAX4(16, 0, 0);                \
	FMIN4(17, 0, 0);                \
	VST1.P [V0.S4], 16(R1);         \
	FADD4(18, 0, 2);                \
	FDIV4(2, 18, 2);                \
	FMUL4(2, 0, 3);                 \
	FMUL4(3, 1, 5);                 \
	FMUL4(2, 5, 4);                 \
	FABS4(4, 4);                    \
	FMUL4(2, 1, 6);                 \
	CMLTZ4(1, 7);                   \
	VBIT   V7.B16, V6.B16, V5.B16;  \
	VST2.P [V4.S4, V5.S4], 32(R0);  \
	FABS4(5, 5);                    \
	FADD4(5, gradients, gradients); \
	FADD4(4, hessians, hessians)

// func logisticSIMD(pairs []int64, odds, weights []float32, leaves []uint8, factors *[256]float32, sums *[2][8]float32)
TEXT ·logisticSIMD(SB), NOSPLIT, $0-112
	MOVD pairs_base+0(FP), R0
	MOVD pairs_len+8(FP), R9
	MOVD odds_base+24(FP), R1
	MOVD weights_base+48(FP), R2
	MOVD leaves_base+72(FP), R3
	MOVD factors+96(FP), R4
	MOVD sums+104(FP), R5
	SPREAD($1e-12, V16)
	SPREAD($1e12, V17) // maxOdds
	SPREAD($1.0, V18)
	VLD1 (R5), [V20.S4, V21.S4, V22.S4, V23.S4]
	EACH
	LOSS(20, 22)
	LOSS(21, 23)
	END_EACH(8)
	VST1 [V20.S4, V21.S4, V22.S4, V23.S4], (R5)
	RET
