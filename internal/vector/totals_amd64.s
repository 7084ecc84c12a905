//go:build !purego

#include "textflag.h"

// func totalsAVX512(each *[3][8]int64, values []int64)
TEXT ·totalsAVX512(SB), NOSPLIT, $0-32
	MOVQ      each+0(FP), DI
	MOVQ      values_base+8(FP), SI
	MOVQ      values_len+16(FP), CX
	VPXORQ    Z0, Z0, Z0
	VMOVDQU64 (SI), Z1
	VMOVDQA64 Z1, Z2

next:
	VMOVDQU64 (SI), Z3
	VPADDQ    Z3, Z0, Z0
	VPMINSQ   Z3, Z1, Z1
	VPMAXSQ   Z3, Z2, Z2
	ADDQ      $64, SI
	SUBQ      $8, CX
	JNZ       next
	VMOVDQU64 Z0, (DI)
	VMOVDQU64 Z1, 64(DI)
	VMOVDQU64 Z2, 128(DI)
	VZEROUPPER
	RET
