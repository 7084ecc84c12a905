//go:build !purego

#include "textflag.h"

#define SPREAD(x, y) VMOVD AX, x; VPBROADCASTB x, y

// func replaceAVX2(data []byte, from, to byte)
TEXT ·replaceAVX2(SB), NOSPLIT, $0-26
	MOVQ    data_base+0(FP), SI
	MOVQ    data_len+8(FP), DX
	ADDQ    SI, DX
	MOVBLZX from+24(FP), AX
	SPREAD(X0, Y0)
	MOVBLZX to+25(FP), AX
	SPREAD(X1, Y1)
	VPXOR   Y0, Y1, Y1

chunk:
	VMOVDQU  (SI), Y2
	VPCMPEQB Y0, Y2, Y3
	VPAND    Y1, Y3, Y3
	VPXOR    Y3, Y2, Y2
	VMOVDQU  Y2, (SI)
	ADDQ     $32, SI
	CMPQ     SI, DX
	JB       chunk

	VZEROUPPER
	RET

// func isPlainAVX2(data []byte, separator byte) bool
TEXT ·isPlainAVX2(SB), NOSPLIT, $0-33
	MOVQ    data_base+0(FP), SI
	MOVQ    data_len+8(FP), DX
	ADDQ    SI, DX
	MOVBLZX separator+24(FP), AX
	SPREAD(X0, Y0)
	MOVL    $0x22, AX
	SPREAD(X1, Y1)
	MOVL    $0x09, AX
	SPREAD(X2, Y2)
	MOVL    $0x0d, AX
	SPREAD(X3, Y3)
	MOVL    $0x0a, AX
	SPREAD(X4, Y4)
	MOVL    $0x20, AX
	SPREAD(X5, Y5)

chunk:
	VMOVDQU  (SI), Y6
	VMOVDQU  1(SI), Y7
	VPMINUB  Y5, Y7, Y8
	VPCMPEQB Y7, Y8, Y8 // the next byte is at most a space
	VPCMPEQB Y0, Y7, Y7
	VPOR     Y8, Y7, Y7
	VPCMPEQB Y4, Y6, Y8
	VPAND    Y8, Y7, Y7 // and starts a line
	VPCMPEQB Y1, Y6, Y8
	VPCMPEQB Y2, Y6, Y9
	VPCMPEQB Y3, Y6, Y6
	VPOR     Y8, Y7, Y7
	VPOR     Y9, Y6, Y6
	VPOR     Y7, Y6, Y6
	VPTEST   Y6, Y6
	JNZ      done
	ADDQ     $32, SI
	CMPQ     SI, DX
	JB       chunk

done:
	CMPQ  SI, DX
	SETCC ret+32(FP)
	VZEROUPPER
	RET
