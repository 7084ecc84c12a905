//go:build !purego

#include "textflag.h"

// An entry is 24 bytes: the prefix, then two spans, each an address above a 16-bit length.

// func extractDigitsBMI2(digits []uint16, entries []entry, mask uint64)
TEXT ·extractDigitsBMI2(SB), NOSPLIT, $0-56
	MOVQ digits_base+0(FP), DI
	MOVQ entries_base+24(FP), SI
	MOVQ entries_len+32(FP), CX
	MOVQ mask+48(FP), BX
	JMP  test

next:
	MOVQ  (SI), AX
	PEXTQ BX, AX, AX
	MOVW  AX, (DI)
	ADDQ  $24, SI
	ADDQ  $2, DI

test:
	DECQ CX
	JGE  next
	RET

// func prefetchAt(entries []entry, s side, first, last int)
TEXT ·prefetchAt(SB), NOSPLIT, $0-48
	MOVQ    entries_base+0(FP), SI
	MOVQ    entries_len+8(FP), CX
	MOVBLZX s+24(FP), BX
	MOVQ    first+32(FP), DX
	MOVQ    last+40(FP), DI
	JMP     test

next:
	MOVQ       8(SI)(BX*8), AX
	SHRQ       $16, AX
	PREFETCHT0 (AX)(DX*1)
	PREFETCHT0 (AX)(DI*1)
	ADDQ       $24, SI

test:
	DECQ CX
	JGE  next
	RET
