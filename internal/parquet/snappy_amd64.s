//go:build !purego

#include "textflag.h"

// SI and R8 are the input and its end; DI, R9 and R10 the output, its end and its start. AX is the element's tag.
//
// func unsnapSSSE3(dst, elements []byte, masks *[17][16]byte) (ok bool)
TEXT ·unsnapSSSE3(SB), NOSPLIT, $0-57
	MOVQ    dst_base+0(FP), DI
	MOVQ    DI, R10
	MOVQ    dst_len+8(FP), R9
	ADDQ    DI, R9
	MOVQ    elements_base+24(FP), SI
	MOVQ    elements_len+32(FP), R8
	ADDQ    SI, R8
	MOVQ    masks+48(FP), R11
	MOVBLZX (SI), AX

next:
	CMPQ SI, R8
	JAE  end
	MOVL AX, CX
	SHRL $2, CX  // the length less 1, but for a copy with one byte of distance
	MOVL AX, R12
	ANDL $3, R12 // the kind
	CMPL R12, $3
	JEQ  fail

	// DX becomes the distance and BX the length less 1, as if it were a copy.
	MOVWLZX 1(SI), DX
	MOVL    AX, R13
	SHRL    $5, R13
	SHLL    $8, R13
	MOVBLZX DX, BX
	ORL     BX, R13
	MOVL    CX, BX
	ANDL    $7, BX
	ADDL    $3, BX
	CMPL    R12, $1
	CMOVLEQ R13, DX
	CMOVLNE CX, BX

	// R13 becomes the source, and R14 the last byte of the element. A literal counts as far away.
	MOVQ    DI, R13
	SUBQ    DX, R13
	MOVQ    R13, R15
	LEAQ    1(SI), AX
	LEAQ    1(SI)(CX*1), R14
	ADDQ    R12, SI
	TESTL   R12, R12
	CMOVQEQ AX, R13
	CMOVQNE SI, R14
	CMOVQEQ R10, R15
	MOVL    $16, AX
	CMOVLEQ AX, DX
	CMPQ    R15, R10
	JB      fail
	TESTL   DX, DX
	JEQ     fail
	CMPL    DX, AX
	CMOVLHI AX, DX
	SHLL    $4, DX

	MOVOU  (R13), X0
	MOVOU  (R11)(DX*1), X1
	PSHUFB X1, X0
	MOVOU  X0, (DI)
	CMPL   BX, $16
	JAE    long

advance:
	LEAQ    1(DI)(BX*1), DI
	LEAQ    1(R14), SI
	MOVBLZX 1(R14), AX
	CMPQ    DI, R9
	JBE     next

fail:
	MOVB $0, ok+56(FP)
	RET

end:
	JNE   fail
	CMPQ  DI, R9
	SETEQ ok+56(FP)
	RET

long:
	CMPL  DX, $256
	JNE   overlapping
	CMPL  BX, $60
	JAE   longest

rest:
	MOVOU 16(R13), X0
	MOVOU X0, 16(DI)
	MOVOU 32(R13), X0
	MOVOU X0, 32(DI)
	MOVOU 48(R13), X0
	MOVOU X0, 48(DI)
	JMP   advance

overlapping:
	// Each further step repeats the bytes just before it.
	MOVOU  16(R13), X0
	PSHUFB X1, X0
	MOVOU  X0, 16(DI)
	MOVOU  32(R13), X0
	PSHUFB X1, X0
	MOVOU  X0, 32(DI)
	MOVOU  48(R13), X0
	PSHUFB X1, X0
	MOVOU  X0, 48(DI)
	JMP    advance

longest:
	TESTL R12, R12
	JNE   rest

	// The length of this literal is in the next 1 to 4 bytes.
	LEAL  -59(BX), CX
	LEAQ  (R13)(CX*1), SI
	SHLL  $3, CX
	MOVQ  $-1, DX
	SHLQ  CX, DX
	NOTQ  DX
	ANDQ  (R13), DX
	LEAQ  1(DX), CX
	LEAQ  (SI)(CX*1), AX
	CMPQ  AX, R8
	JA    fail
	LEAQ  (DI)(CX*1), AX
	CMPQ  AX, R9
	JA    fail
	REP; MOVSB
	MOVBLZX (SI), AX
	JMP   next
