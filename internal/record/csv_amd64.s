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

// func regularCSVAVX512(dst *byte, keep int, src []byte, separator byte) (size, lines int)
//
// Each chunk has a mask for each kind of byte. What the byte after one must be is checked on the mask shifted by one,
// with the bit from the chunk before in R8 to R11.
TEXT ·regularCSVAVX512(SB), NOSPLIT, $0-64
	MOVQ         dst+0(FP), DI
	MOVQ         src_base+16(FP), SI
	MOVQ         src_len+24(FP), R12
	MOVBLZX      separator+40(FP), AX
	VPBROADCASTB AX, Z0
	MOVL         $0x22, AX
	VPBROADCASTB AX, Z1
	MOVL         $0x0a, AX
	VPBROADCASTB AX, Z2
	MOVL         $0x0d, AX
	VPBROADCASTB AX, Z3
	MOVL         $0x09, AX
	VPBROADCASTB AX, Z4
	MOVL         $0x20, AX
	VPBROADCASTB AX, Z5
	VPCMPEQB     X6, X6, X6
	XORL         R8, R8      // follows a closing quote
	XORL         R9, R9      // follows a separator
	MOVL         $1, R10     // follows an LF
	XORL         R11, R11    // follows a CR
	XORL         R13, R13    // all ones inside quotes
	MOVQ         $0, lines+56(FP)

chunk:
	MOVQ $-1, AX
	CMPQ R12, $64
	JAE  load
	BZHIQ R12, AX, AX

load:
	KMOVQ      AX, K7
	VMOVDQU8.Z (SI), K7, Z7
	VPCMPEQB   Z1, Z7, K7, K1 // quotes
	VPCMPEQB   Z0, Z7, K7, K2 // separators
	VPCMPEQB   Z2, Z7, K3     // LFs
	VPCMPEQB   Z3, Z7, K4     // CRs
	VPCMPEQB   Z4, Z7, K5     // TABs
	VPCMPUB    $2, Z5, Z7, K7, K6
	KORQ       K2, K6, K6     // what a blank row starts with

	// A product with all ones, and no carries, is the running parity.
	KMOVQ      K1, BX
	VMOVQ      BX, X8
	VPCLMULQDQ $0, X6, X8, X8
	VMOVQ      X8, CX
	XORQ       R13, CX     // inside
	MOVQ       CX, R13
	SARQ       $63, R13
	KMOVQ      K2, DX
	ANDNQ      DX, CX, DX  // the separators that count
	KMOVQ      DX, K2

	// R14 gathers what is irregular: first a TAB in a value, or a line's end inside quotes.
	KANDNQ K5, K2, K5
	KMOVQ  K5, R14
	KORQ   K3, K4, K5
	KMOVQ  K5, AX
	ANDQ   CX, AX
	ORQ    AX, R14

	// After a closing quote comes a quote, a separator or a line's end.
	ANDNQ BX, CX, AX
	LEAQ  (R8)(AX*2), R15
	SHRQ  $63, AX
	MOVQ  AX, R8
	KMOVQ K5, AX
	ORQ   BX, AX
	ORQ   DX, AX
	ANDNQ R15, AX, AX
	ORQ   AX, R14
	ANDNQ BX, R15, BX // the quotes to drop: all but the second of a pair
	ANDQ  BX, CX      // those of them that open

	// Those come only after a separator or an LF. No line starts as a blank row does.
	LEAQ    (R9)(DX*2), R15
	SHRQ    $63, DX
	MOVQ    DX, R9
	ANDNQ   CX, R15, CX
	KMOVQ   K3, DX
	LEAQ    (R10)(DX*2), R15
	MOVQ    DX, R10
	SHRQ    $63, R10
	ANDNQ   CX, R15, CX
	ORQ     CX, R14
	KMOVQ   K6, AX
	ANDQ    R15, AX
	ORQ     AX, R14
	POPCNTQ DX, AX
	ADDQ    AX, lines+56(FP)

	// After a CR comes an LF.
	KMOVQ K4, AX
	ORQ   AX, BX
	LEAQ  (R11)(AX*2), R15
	SHRQ  $63, AX
	MOVQ  AX, R11
	ANDNQ R15, DX, AX
	ORQ   AX, R14
	JNZ   irregular

	VMOVDQU8    Z4, K2, Z7
	KMOVQ       K7, AX
	ANDNQ       AX, BX, BX
	KMOVQ       BX, K1
	VPCOMPRESSB Z7, K1, Z7
	VMOVDQU8    Z7, (DI)
	POPCNTQ     BX, BX
	ANDQ        keep+8(FP), BX
	ADDQ        BX, DI
	ADDQ        $64, SI
	SUBQ        $64, R12
	JG          chunk

	SUBQ dst+0(FP), DI
	MOVQ DI, size+48(FP)
	VZEROUPPER
	RET

irregular:
	MOVQ $0, lines+56(FP)
	MOVQ $0, size+48(FP)
	VZEROUPPER
	RET
