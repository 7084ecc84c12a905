//go:build !purego

#include "textflag.h"

// func Prefetch(words []uint64, indexes []uint32, offset int)
TEXT ·Prefetch(SB), NOSPLIT, $0-56
	MOVQ  words_base+0(FP), DI
	MOVQ  indexes_base+24(FP), SI
	MOVQ  indexes_len+32(FP), CX
	MOVQ  offset+48(FP), AX
	LEAQ  (DI)(AX*8), DI
	TESTQ CX, CX
	JZ    done

next:
	MOVL       (SI), AX
	PREFETCHT0 (DI)(AX*8)
	ADDQ       $4, SI
	DECQ       CX
	JNZ        next

done:
	RET

// func PrefetchSpans(first *Span, count, stride int)
TEXT ·PrefetchSpans(SB), NOSPLIT, $0-24
	MOVQ first+0(FP), SI
	MOVQ count+8(FP), CX
	MOVQ stride+16(FP), BX
	MOVQ $128, R8
	JMP  test

next:
	MOVQ       (SI), AX
	MOVWLZX    AX, DX
	SHRQ       $16, AX
	ADDQ       $31, DX // Move32 reads that far beyond the end
	CMPQ       DX, R8
	CMOVQGT    R8, DX
	PREFETCHT0 (AX)
	PREFETCHT0 (AX)(DX*1)
	SHRQ       $1, DX
	PREFETCHT0 (AX)(DX*1)
	ADDQ       BX, SI

test:
	DECQ CX
	JGE  next
	RET
