//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func glanceAVX2(rows, missed []uint32, data []byte, keys []expr.Span, slots, stored []byte, shift int, shapes *[17][4]uint64) (count int)
TEXT ·glanceAVX2(SB), NOSPLIT, $0-168
	MOVQ    rows_base+0(FP), DI
	MOVQ    data_base+48(FP), SI
	MOVQ    keys_base+72(FP), BX
	MOVQ    slots_base+96(FP), R8
	MOVQ    stored_base+120(FP), R9
	MOVQ    shift+144(FP), R10
	MOVQ    shapes+152(FP), R11
	MOVQ    $const_goldenRatio, R12
	MOVL    $(const_shortKey+1), R13
	MOVL    $const_keyWords, R14
	VMOVQ   ·lowSeed(SB), X3
	VPINSRQ $1, ·highSeed(SB), X3, X3
	XORL    R15, R15
	XORL    CX, CX
	JMP     more

	// A row of 0 marks a miss. Listing those here would make each store wait for the key before.
key:
	MOVL    (BX)(CX*8), AX
	MOVL    4(BX)(CX*8), DX
	SUBL    AX, DX
	CMPL    DX, R13
	CMOVLCC R13, DX
	SHLL    $5, DX
	VMOVDQU (SI)(AX*1), X0
	VPAND   (R11)(DX*1), X0, X0
	VPOR    16(R11)(DX*1), X0, X0
	VPXOR   X3, X0, X1
	VMOVQ   X1, DX
	VPEXTRQ $1, X1, AX
	MULXQ   AX, AX, DX
	XORQ    DX, AX
	IMULQ   R12, AX
	SHRXQ   R10, AX, AX
	MOVL    (R8)(AX*8), AX
	TESTL   AX, AX
	CMOVLEQ R14, AX
	VPXOR   -16(R9)(AX*8), X0, X0
	VPTEST  X0, X0
	CMOVLNE R15, AX
	MOVL    AX, (DI)(CX*4)
	INCQ    CX

more:
	CMPQ CX, keys_len+80(FP)
	JLT  key

	MOVQ missed_base+24(FP), SI
	XORL AX, AX
	XORL DX, DX
	JMP  rest

row:
	MOVL DX, (SI)(AX*4)
	CMPL (DI)(DX*4), $1
	ADCQ $0, AX
	INCQ DX

rest:
	CMPQ DX, CX
	JLT  row
	MOVQ AX, count+160(FP)
	RET

// REPLACE changes the bytes in X0, and notes in X6 those that are below the limit.
#define REPLACE \
	MOVO    X0, X5 \
	PXOR    X3, X5 \
	MOVO    X4, X7 \
	PSUBUSB X5, X7 \
	POR     X7, X6 \
	MOVO    X0, X5 \
	PCMPEQB X1, X5 \
	PAND    X2, X5 \
	PXOR    X5, X0

// func replace(out, text []byte, r replacement) (ok bool)
TEXT ·replace(SB), NOSPLIT, $0-57
	MOVQ      out_base+0(FP), DI
	MOVQ      text_base+24(FP), SI
	MOVQ      text_len+32(FP), CX
	MOVL      r+48(FP), AX
	MOVQ      AX, X4
	PUNPCKLBW X4, X4
	PUNPCKLWL X4, X4
	PSHUFD    $0x00, X4, X1
	PSHUFD    $0x55, X4, X2
	PSHUFD    $0xaa, X4, X3
	PSHUFD    $0xff, X4, X4
	PXOR      X1, X2
	PXOR      X6, X6
	XORL      AX, AX
	SUBQ      $16, CX
	JGE       next

	// The two halves overlap, as the last vector of a longer text does the one before.
	MOVQ   (SI), X0
	MOVHPS 8(SI)(CX*1), X0
	REPLACE
	MOVQ   X0, (DI)
	MOVHPS X0, 8(DI)(CX*1)
	JMP    done

next:
	CMPQ    AX, CX
	CMOVQGT CX, AX
	MOVOU   (SI)(AX*1), X0
	REPLACE
	MOVOU   X0, (DI)(AX*1)
	LEAQ    16(AX), AX
	JLT     next

done:
	PXOR     X0, X0
	PCMPEQB  X0, X6
	PMOVMSKB X6, AX
	CMPL     AX, $0xffff
	SETEQ    ok+56(FP)
	RET
