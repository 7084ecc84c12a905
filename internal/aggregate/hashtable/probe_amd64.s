//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func probeFirstSlotAVX2(rows, missed []uint32, data []byte, keys []expr.Span, slots, stored []byte, shift int, shapes *[17][4]uint64) (count int)
TEXT ·probeFirstSlotAVX2(SB), NOSPLIT, $0-168
	MOVQ    rows_base+0(FP), DI
	MOVQ    data_base+48(FP), SI
	MOVQ    keys_base+72(FP), BX
	MOVQ    slots_base+96(FP), R8
	MOVQ    stored_base+120(FP), R9
	MOVQ    shift+144(FP), R10
	MOVQ    shapes+152(FP), R11
	MOVQ    $const_goldenRatio, R12
	MOVL    $(const_shortKey+1), R13
	MOVL    $const_KeyWords, R14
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
