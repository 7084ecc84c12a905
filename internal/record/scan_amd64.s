//go:build !purego

#include "textflag.h"

// Both lists are written in groups, whether or not that many bits are set: surplus entries are
// overwritten by the next round, and cost less than a mispredicted branch.

// ROW stores the index of the field after the lowest terminator in AX.
#define ROW(offset) \
	BLSMSKQ AX, R13;         \
	ANDQ    BX, R13;         \
	POPCNTQ R13, R13;        \
	LEAL    -1(R13)(R9*1), R13; \
	MOVL    R13, offset(R12); \
	BLSRQ   AX, AX

// START stores the offset after the lowest delimiter in BX.
#define START(offset) \
	TZCNTQ BX, R13;          \
	LEAL   1(R13)(CX*1), R13; \
	MOVL   R13, offset(R12); \
	BLSRQ  BX, BX

// func findDelimitersAVX2(data []byte, from int, separator, terminator byte, starts, rows []uint32) (startCount, rowCount int)
TEXT ·findDelimitersAVX2(SB), NOSPLIT, $0-104
	MOVQ         data_base+0(FP), SI
	MOVQ         data_len+8(FP), DX
	MOVQ         from+24(FP), CX
	MOVBLZX      separator+32(FP), AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0
	MOVBLZX      terminator+33(FP), AX
	VMOVD        AX, X1
	VPBROADCASTB X1, Y1
	MOVQ         starts_base+40(FP), R8
	MOVQ         starts_len+48(FP), R9
	MOVQ         rows_base+64(FP), R10
	MOVQ         rows_len+72(FP), R11

chunk:
	VMOVDQU   (SI)(CX*1), Y2
	VMOVDQU   32(SI)(CX*1), Y3
	VPCMPEQB  Y1, Y2, Y4
	VPCMPEQB  Y1, Y3, Y5
	VPCMPEQB  Y0, Y2, Y2
	VPCMPEQB  Y0, Y3, Y3
	VPMOVMSKB Y4, AX
	VPMOVMSKB Y5, R13
	SHLQ      $32, R13
	ORQ       R13, AX      // terminators
	VPMOVMSKB Y2, BX
	VPMOVMSKB Y3, R13
	SHLQ      $32, R13
	ORQ       R13, BX
	ORQ       AX, BX       // all delimiters

	LEAQ    (R10)(R11*4), R12
	POPCNTQ AX, DI
	ADDQ    DI, R11
	ROW(0)
	ROW(4)
	JZ      fields

moreRows:
	ROW(8)
	ROW(12)
	ROW(16)
	ROW(20)
	ROW(24)
	ROW(28)
	ROW(32)
	ROW(36)
	LEAQ 32(R12), R12
	JNZ  moreRows

fields:
	LEAQ    (R8)(R9*4), R12
	POPCNTQ BX, DI
	ADDQ    DI, R9

moreFields:
	START(0)
	START(4)
	START(8)
	START(12)
	START(16)
	START(20)
	START(24)
	START(28)
	START(32)
	START(36)
	LEAQ 40(R12), R12
	JNZ  moreFields

	ADDQ $64, CX
	CMPQ CX, DX
	JB   chunk

	VZEROUPPER
	MOVQ R9, startCount+88(FP)
	MOVQ R11, rowCount+96(FP)
	RET

// func markChunksAVX2(bitmap []uint64, data []byte, low, span byte)
TEXT ·markChunksAVX2(SB), NOSPLIT, $0-50
	MOVQ         bitmap_base+0(FP), DI
	MOVQ         bitmap_len+8(FP), CX
	MOVQ         data_base+24(FP), SI
	MOVBLZX      low+48(FP), AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0
	MOVBLZX      span+49(FP), AX
	VMOVD        AX, X1
	VPBROADCASTB X1, Y1

chunk:
	VMOVDQU   (SI), Y2
	VMOVDQU   32(SI), Y3
	VPSUBB    Y0, Y2, Y2
	VPSUBB    Y0, Y3, Y3
	VPMINUB   Y1, Y2, Y4
	VPMINUB   Y1, Y3, Y5
	VPCMPEQB  Y2, Y4, Y4
	VPCMPEQB  Y3, Y5, Y5
	VPMOVMSKB Y4, AX
	VPMOVMSKB Y5, BX
	MOVL      AX, (DI)
	MOVL      BX, 4(DI)
	ADDQ      $64, SI
	ADDQ      $8, DI
	DECQ      CX
	JNZ       chunk

	VZEROUPPER
	RET

// COUNT adds the terminators of 32 bytes to Y5, and their CRs to Y3.
#define COUNT(offset) \
	VMOVDQU  offset(SI), Y6; \
	VPCMPEQB Y6, Y0, Y7;     \
	VPCMPEQB Y6, Y1, Y6;     \
	VPSUBB   Y7, Y5, Y5;     \
	VPOR     Y6, Y3, Y3

// func countAVX2(data []byte, terminator byte) (lines int, hasCR bool)
TEXT ·countAVX2(SB), NOSPLIT, $0-41
	MOVQ         data_base+0(FP), SI
	MOVQ         data_len+8(FP), CX
	MOVBLZX      terminator+24(FP), AX
	VMOVD        AX, X0
	VPBROADCASTB X0, Y0
	MOVL         $13, AX
	VMOVD        AX, X1
	VPBROADCASTB X1, Y1
	VPXOR        Y2, Y2, Y2 // four sums
	VPXOR        Y3, Y3, Y3
	VPXOR        Y4, Y4, Y4

chunk:
	VPXOR   Y5, Y5, Y5
	COUNT(0)
	COUNT(32)
	COUNT(64)
	COUNT(96)
	VPSADBW Y4, Y5, Y5
	VPADDQ  Y5, Y2, Y2
	ADDQ    $128, SI
	SUBQ    $128, CX
	JNZ     chunk

	VEXTRACTI128 $1, Y2, X5
	VPADDQ       X5, X2, X2
	VMOVQ        X2, AX
	VPEXTRQ      $1, X2, BX
	ADDQ         BX, AX
	MOVQ         AX, lines+32(FP)
	VPTEST       Y3, Y3
	SETNE        hasCR+40(FP)
	VZEROUPPER
	RET

// The numbers from 0 to 63.
DATA places<>+0(SB)/8, $0x0706050403020100
DATA places<>+8(SB)/8, $0x0f0e0d0c0b0a0908
DATA places<>+16(SB)/8, $0x1716151413121110
DATA places<>+24(SB)/8, $0x1f1e1d1c1b1a1918
DATA places<>+32(SB)/8, $0x2726252423222120
DATA places<>+40(SB)/8, $0x2f2e2d2c2b2a2928
DATA places<>+48(SB)/8, $0x3736353433323130
DATA places<>+56(SB)/8, $0x3f3e3d3c3b3a3938
GLOBL places<>(SB), RODATA|NOPTR, $64

// SIXTEEN stores, at R12, the lowest 16 bytes of Z4 as words plus Z5, and moves on by as many.
// DI counts down those that are left.
#define SIXTEEN \
	VPMOVZXBD X4, Z6;         \
	VPADDD    Z5, Z6, Z6;     \
	VMOVDQU32 Z6, (R12);      \
	VALIGND   $4, Z4, Z4, Z4; \
	ADDQ      $64, R12;       \
	SUBQ      $16, DI

// func findDelimitersAVX512(data []byte, from int, separator, terminator byte, starts, rows []uint32) (startCount, rowCount int)
TEXT ·findDelimitersAVX512(SB), NOSPLIT, $0-104
	MOVQ         data_base+0(FP), SI
	MOVQ         data_len+8(FP), DX
	MOVQ         from+24(FP), CX
	MOVBLZX      separator+32(FP), AX
	VPBROADCASTB AX, Z0
	MOVBLZX      terminator+33(FP), AX
	VPBROADCASTB AX, Z1
	MOVQ         starts_base+40(FP), R8
	MOVQ         starts_len+48(FP), R9
	MOVQ         rows_base+64(FP), R10
	MOVQ         rows_len+72(FP), R11
	VMOVDQU8     places<>(SB), Z3

	// A chunk with nothing for a list skips it only where that has been the rule, or the branch would be mispredicted.
	// R14 and R15 are 0 if there has been at most one row, and one field, in 512 bytes.
	MOVQ  CX, AX
	SHRQ  $9, AX
	CMPQ  AX, R11
	SBBQ  R14, R14
	CMPQ  AX, R9
	SBBQ  R15, R15

chunk:
	VMOVDQU8 (SI)(CX*1), Z2
	VPCMPEQB Z1, Z2, K1
	VPCMPEQB Z0, Z2, K2
	KORQ     K1, K2, K2
	KMOVQ    K2, BX
	MOVQ     R15, DI
	ORQ      BX, DI
	JZ       next
	KMOVQ    K1, AX
	MOVQ     R14, DI
	ORQ      AX, DI
	JZ       fields
	PEXTQ    BX, AX, AX // which of the delimiters are terminators
	KMOVQ    AX, K1

	// Merging into a copy, where zeroing would do, avoids a false dependency on some processors.
	VMOVDQA64    Z3, Z4
	VPCOMPRESSB  Z3, K1, Z4
	VPBROADCASTD R9, Z5
	LEAQ         (R10)(R11*4), R12
	POPCNTQ      AX, DI
	ADDQ         DI, R11

moreRows:
	SIXTEEN
	JG moreRows

fields:
	VMOVDQA64    Z3, Z4
	VPCOMPRESSB  Z3, K2, Z4
	LEAL         1(CX), AX
	VPBROADCASTD AX, Z5
	LEAQ         (R8)(R9*4), R12
	POPCNTQ      BX, DI
	ADDQ         DI, R9

moreFields:
	SIXTEEN
	JG moreFields

next:
	ADDQ $64, CX
	CMPQ CX, DX
	JB   chunk

	VZEROUPPER
	MOVQ R9, startCount+88(FP)
	MOVQ R11, rowCount+96(FP)
	RET
