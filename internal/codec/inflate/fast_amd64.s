//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// LOAD puts in a register the input from bit R8 on.
#define LOAD(into) \
	MOVQ  R8, R12;  \
	SHRQ  $3, R12;  \
	MOVL  R8, R13;  \
	ANDL  $7, R13;  \
	SHRXQ R13, (SI)(R12*1), into

// func decodeStepsAVX2(t *tables, in []byte, bit int, window []byte, out int) (newBit, newOut int)
TEXT ·decodeStepsAVX2(SB), NOSPLIT, $0-88
	MOVQ t+0(FP), R9
	MOVQ in_base+8(FP), SI
	MOVQ bit+32(FP), R8
	MOVQ window_base+40(FP), R10
	MOVQ out+64(FP), DI
	LOAD(DX)
	PCALIGN $32

round:
	ANDL $((1<<const_stepBits)-1), DX
	MOVL tables_steps(R9)(DX*4), AX // the step
	LOAD(BX)
	CMPQ R12, in_len+16(FP)
	JAE  done
	CMPQ DI, window_len+48(FP)
	JAE  done

	SHRXQ   AX, BX, DX
	LEAQ    (4<<const_reachBits)(R9), R11
	TESTL   AX, AX
	JZ      done
	CMOVQPL R9, R11
	MOVL    $((1<<const_reachBits)-1), CX
	ANDL    DX, CX
	MOVLQSX tables_reaches(R11)(CX*4), CX // the reach
	TESTL   CX, CX
	JZ      done

	BZHIQ   CX, DX, R11
	SHRXQ   CX, DX, DX
	RORXL   $8, CX, R12
	SHRXL   R12, R11, R11
	MOVBLZX CX, R15
	SARQ    $16, CX
	ADDQ    R11, CX       // the distance

	MOVL    AX, R13
	ANDL    $63, R13
	ADDL    R13, R15      // the bits of this round
	BZHIL   R13, BX, BX
	RORXL   $24, AX, R12
	ANDL    $15, R12
	SHRXL   R12, BX, BX
	RORXL   $16, AX, R12
	MOVBLZX R12, R12
	LEAL    3(BX)(R12*1), BX
	MOVL    AX, R12
	SARL    $31, R12
	ANDL    R12, BX       // the length

	MOVBLZX AX, R11
	SHRL    $6, R11
	ADDQ    DI, R11 // where the match goes
	MOVQ    R11, R12
	SUBQ    CX, R12 // and where it comes from
	JL      done

	SHRL    $8, AX
	MOVW    AX, (R10)(DI*1)
	ADDQ    R15, R8
	LEAQ    (R11)(BX*1), DI
	VMOVDQU (R10)(R12*1), Y0
	VMOVDQU 32(R10)(R12*1), Y1
	VMOVDQU Y0, (R10)(R11*1)
	VMOVDQU Y1, 32(R10)(R11*1)
	CMPQ    CX, BX
	JB      copyMatch
	CMPL    BX, $64
	JBE     round

copyMatch:
	VMOVDQU (R10)(R12*1), Y0
	VMOVDQU Y0, (R10)(R11*1)
	CMPQ    CX, $32
	JAE     apart
	ADDQ    CX, R11
	ADDQ    CX, CX
	JMP     moved

apart:
	ADDQ $32, R11
	ADDQ $32, R12

moved:
	CMPQ R11, DI
	JB   copyMatch
	JMP  round

done:
	VZEROUPPER
	MOVQ R8, newBit+72(FP)
	MOVQ DI, newOut+80(FP)
	RET
