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

// func probeAVX2(rows, places []uint32, hashed []HashedKey, slots, stored []uint64, bucketSize uint32)
TEXT ·probeAVX2(SB), NOSPLIT, $0-124
	MOVQ rows_base+0(FP), DI
	MOVQ rows_len+8(FP), R12
	MOVQ places_base+24(FP), SI
	MOVQ hashed_base+48(FP), BX
	MOVQ slots_base+72(FP), R8
	MOVQ stored_base+96(FP), R9
	MOVL bucketSize+120(FP), R10
	NEGL R10
	MOVL $const_KeyWords, R11
	XORL CX, CX

first:
	MOVL       (SI)(CX*4), AX
	PREFETCHT0 (R8)(AX*8)
	INCL       CX
	CMPL       CX, $const_probeAhead
	JLT        first
	XORL       CX, CX
	JMP        more

	// The halves of each slot are compared with a row of 0, and with the hash bits.
key:
	MOVL         (4*const_probeAhead)(SI)(CX*4), AX
	PREFETCHT0   (R8)(AX*8)
	VPBROADCASTD (HashedKey_Hash+4)(BX), Y0
	VPSLLQ       $32, Y0, Y0
	MOVL         (SI)(CX*4), AX
	ANDL         R10, AX
	VPCMPEQD     (R8)(AX*8), Y0, Y1
	VPCMPEQD     32(R8)(AX*8), Y0, Y2
	VMOVMSKPS    Y1, DX
	VMOVMSKPS    Y2, R13
	SHLL         $8, R13
	ORL          DX, R13
	ORL          $0x8000, R13
	TZCNTL       R13, DX
	SHRL         $1, DX
	ADDL         DX, AX
	MOVL         AX, (SI)(CX*4)
	MOVL         (R8)(AX*8), AX
	TESTL        AX, AX
	CMOVLEQ      R11, AX
	MOVL         AX, (DI)(CX*4)
	PREFETCHT0   -16(R9)(AX*8)
	ADDQ         $HashedKey__size, BX
	INCQ         CX

more:
	CMPQ CX, R12
	JLT  key
	VZEROUPPER
	RET
