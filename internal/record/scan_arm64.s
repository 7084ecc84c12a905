//go:build !purego

#include "textflag.h"

// NEON has no instruction that gathers a bit from each byte. So each match keeps its own bit of the eight
// in V31, and three rounds of pairwise sums make a word of 64.
#define BITS $0x8040201008040201

// GATHER does two of the rounds, from four vectors of matches to the first of them.
#define GATHER(a, b, c, d) \
	VAND  V31.B16, a, a; \
	VAND  V31.B16, b, b; \
	VAND  V31.B16, c, c; \
	VAND  V31.B16, d, d; \
	VADDP b, a, a;       \
	VADDP d, c, c;       \
	VADDP c, a, a

// Both lists are written in groups, whether or not that many bits are set: surplus entries are
// overwritten by the next round, and cost less than a mispredicted branch.

// ROW stores the index of the field after the lowest terminator in R7.
#define ROW \
	SUB     $1, R7, R10;     \
	BIC     R7, R10, R11;    \
	AND     R8, R11;         \
	FMOVD   R11, F0;         \
	VCNT    V0.B8, V0.B8;    \
	VUADDLV V0.B8, V0;       \
	FMOVD   F0, R11;         \
	ADD     R4, R11;         \
	MOVW.P  R11, 4(R9);      \
	AND     R10, R7

// START stores the offset after the lowest delimiter in R8.
#define START \
	RBIT   R8, R11;     \
	CLZ    R11, R11;    \
	ADD    R2, R11;     \
	MOVW.P R11, 4(R9);  \
	SUB    $1, R8, R10; \
	AND    R10, R8

// func findDelimitersNEON(data []byte, from int, separator, terminator byte, starts, rows []uint32) (startCount, rowCount int)
TEXT ·findDelimitersNEON(SB), NOSPLIT, $0-104
	MOVD  data_base+0(FP), R0
	MOVD  data_len+8(FP), R1
	MOVD  from+24(FP), R2
	MOVBU separator+32(FP), R10
	VDUP  R10, V29.B16
	MOVBU terminator+33(FP), R10
	VDUP  R10, V30.B16
	MOVD  BITS, R10
	VDUP  R10, V31.D2
	MOVD  starts_base+40(FP), R3
	MOVD  starts_len+48(FP), R4
	MOVD  rows_base+64(FP), R5
	MOVD  rows_len+72(FP), R6
	ADD   R2, R0
	ADD   $1, R2 // a field starts after its delimiter

chunk:
	VLD1.P 64(R0), [V0.B16, V1.B16, V2.B16, V3.B16]
	VCMEQ  V30.B16, V0.B16, V4.B16
	VCMEQ  V30.B16, V1.B16, V5.B16
	VCMEQ  V30.B16, V2.B16, V6.B16
	VCMEQ  V30.B16, V3.B16, V7.B16
	VCMEQ  V29.B16, V0.B16, V0.B16
	VCMEQ  V29.B16, V1.B16, V1.B16
	VCMEQ  V29.B16, V2.B16, V2.B16
	VCMEQ  V29.B16, V3.B16, V3.B16
	GATHER(V0.B16, V1.B16, V2.B16, V3.B16)
	GATHER(V4.B16, V5.B16, V6.B16, V7.B16)
	VORR   V4.B16, V0.B16, V0.B16
	VADDP  V0.B16, V4.B16, V4.B16
	VMOV   V4.D[0], R7            // terminators
	VMOV   V4.D[1], R8            // all delimiters

	// The halves of V4 become the numbers of their bits.
	VCNT  V4.B16, V4.B16
	VADDP V4.B16, V4.B16, V4.B16
	VADDP V4.B16, V4.B16, V4.B16
	VADDP V4.B16, V4.B16, V4.B16
	VMOV  V4.B[0], R12
	VMOV  V4.B[1], R13

	ADD R6<<2, R5, R9
	ADD R12, R6
	ROW
	CBZ R7, fields

moreRows:
	ROW
	ROW
	ROW
	ROW
	CBNZ R7, moreRows

fields:
	ADD R4<<2, R3, R9
	ADD R13, R4

moreFields:
	START
	START
	START
	START
	START
	START
	START
	START
	CBNZ R8, moreFields

	ADD $64, R2
	CMP R1, R2
	BLO chunk

	MOVD R4, startCount+88(FP)
	MOVD R6, rowCount+96(FP)
	RET

// func markChunksNEON(bitmap []uint64, data []byte, low, span byte)
TEXT ·markChunksNEON(SB), NOSPLIT, $0-50
	MOVD  bitmap_base+0(FP), R1
	MOVD  bitmap_len+8(FP), R2
	MOVD  data_base+24(FP), R0
	MOVBU low+48(FP), R10
	VDUP  R10, V29.B16
	MOVBU span+49(FP), R10
	VDUP  R10, V30.B16
	MOVD  BITS, R10
	VDUP  R10, V31.D2

#define IN_RANGE(v) \
	VSUB  V29.B16, v, v;      \
	VUMIN V30.B16, v, V4.B16; \
	VCMEQ V4.B16, v, v

chunk:
	VLD1.P  64(R0), [V0.B16, V1.B16, V2.B16, V3.B16]
	IN_RANGE(V0.B16)
	IN_RANGE(V1.B16)
	IN_RANGE(V2.B16)
	IN_RANGE(V3.B16)
	GATHER(V0.B16, V1.B16, V2.B16, V3.B16)
	VADDP   V0.B16, V0.B16, V0.B16
	FMOVD.P F0, 8(R1)
	SUB     $1, R2
	CBNZ    R2, chunk
	RET
