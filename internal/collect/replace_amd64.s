//go:build !purego

#include "textflag.h"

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
