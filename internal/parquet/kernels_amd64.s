//go:build !purego

#include "textflag.h"

#define EQUAL $0
#define AT_MOST $2

// func countAtLeastAVX512(numbers []uint32, least uint32) (count int)
TEXT ·countAtLeastAVX512(SB), NOSPLIT, $0-40
	MOVQ         numbers_base+0(FP), SI
	MOVQ         numbers_len+8(FP), CX
	MOVL         least+24(FP), AX
	VPBROADCASTD AX, Z0
	XORL         AX, AX

next:
	VPCMPUD AT_MOST, (SI), Z0, K1
	KMOVW   K1, DX
	POPCNTL DX, DX
	ADDQ    DX, AX
	ADDQ    $64, SI
	SUBQ    $16, CX
	JNZ     next
	MOVQ    AX, count+32(FP)
	VZEROUPPER
	RET

// func spreadAVX512(out, codes, defs []uint32, greatest, null uint32) (used int)
TEXT ·spreadAVX512(SB), NOSPLIT, $0-88
	MOVQ         out_base+0(FP), DI
	MOVQ         out_len+8(FP), CX
	MOVQ         codes_base+24(FP), BX
	MOVQ         defs_base+48(FP), SI
	MOVL         greatest+72(FP), AX
	VPBROADCASTD AX, Z0
	MOVL         null+76(FP), AX
	VPBROADCASTD AX, Z1
	XORL         AX, AX

next:
	VPCMPUD   EQUAL, (SI), Z0, K1
	VMOVDQA32 Z1, Z2
	VPEXPANDD (BX)(AX*4), K1, Z2 // it reads only the codes that it uses
	VMOVDQU32 Z2, (DI)
	KMOVW     K1, DX
	POPCNTL   DX, DX
	ADDQ      DX, AX
	ADDQ      $64, SI
	ADDQ      $64, DI
	SUBQ      $16, CX
	JNZ       next
	MOVQ      AX, used+80(FP)
	VZEROUPPER
	RET

// func keepWithinAVX512(out, rows []uint32, values []int64, low, span uint64) (kept int)
TEXT ·keepWithinAVX512(SB), NOSPLIT, $0-96
	MOVQ         out_base+0(FP), DI
	MOVQ         rows_base+24(FP), BX
	MOVQ         rows_len+32(FP), CX
	MOVQ         values_base+48(FP), SI
	VPBROADCASTQ low+72(FP), Z0
	VPBROADCASTQ span+80(FP), Z1
	XORL         AX, AX

next:
	VMOVDQU64     (SI), Z2
	VPSUBQ        Z0, Z2, Z2
	VPCMPUQ       AT_MOST, Z1, Z2, K1
	VMOVDQU32     (BX), Y3
	VPCOMPRESSD.Z Y3, K1, Y3
	VMOVDQU32     Y3, (DI)(AX*4)
	KMOVW         K1, DX
	POPCNTL       DX, DX
	ADDQ          DX, AX
	ADDQ          $64, SI
	ADDQ          $32, BX
	SUBQ          $8, CX
	JNZ           next
	MOVQ          AX, kept+88(FP)
	VZEROUPPER
	RET
