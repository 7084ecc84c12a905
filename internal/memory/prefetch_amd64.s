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
