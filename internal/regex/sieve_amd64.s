//go:build !purego

#include "textflag.h"

// ALLOWED leaves in out the buckets that allow each of 32 bytes, by the tables low and high.
#define ALLOWED(offset, low, high, out) \
	VMOVDQU offset(SI)(AX*1), out; \
	VPSRLW  $4, out, Y11;          \
	VPAND   Y8, out, out;          \
	VPAND   Y8, Y11, Y11;          \
	VPSHUFB out, low, out;         \
	VPSHUFB Y11, high, Y11;        \
	VPAND   Y11, out, out

// func siftAVX2(tables *[runLength][2][16]uint8, text []byte) int
TEXT ·siftAVX2(SB), NOSPLIT, $0-40
	MOVQ           tables+0(FP), DI
	MOVQ           text_base+8(FP), SI
	MOVQ           text_len+16(FP), DX
	VBROADCASTI128 0(DI), Y0
	VBROADCASTI128 16(DI), Y1
	VBROADCASTI128 32(DI), Y2
	VBROADCASTI128 48(DI), Y3
	VBROADCASTI128 64(DI), Y4
	VBROADCASTI128 80(DI), Y5
	VBROADCASTI128 96(DI), Y6
	VBROADCASTI128 112(DI), Y7
	MOVL           $15, AX
	VMOVD          AX, X8
	VPBROADCASTB   X8, Y8
	VPXOR          Y12, Y12, Y12
	XORQ           AX, AX
	JMP            check

chunk:
	ALLOWED(0, Y0, Y1, Y9)
	ALLOWED(1, Y2, Y3, Y10)
	VPAND     Y10, Y9, Y9
	ALLOWED(2, Y4, Y5, Y10)
	VPAND     Y10, Y9, Y9
	ALLOWED(3, Y6, Y7, Y10)
	VPAND     Y10, Y9, Y9
	VPCMPEQB  Y12, Y9, Y9
	VPMOVMSKB Y9, BX
	XORL      $-1, BX
	JNZ       passed
	ADDQ      $32, AX

check:
	CMPQ AX, DX
	JLT  chunk
	JMP  done

passed:
	BSFL BX, BX
	ADDQ BX, AX

done:
	VZEROUPPER
	MOVQ AX, ret+32(FP)
	RET
