//go:build !purego

#include "textflag.h"

// CONSTANT puts a word in each lane of a vector on the stack.
#define CONSTANT(word, offset) \
	MOVQ         $word, AX; \
	VMOVQ        AX, X0;    \
	VPBROADCASTQ X0, Y0;    \
	VMOVDQU      Y0, offset(SP)

// func readShortAVX2(data []byte, spans []Span, units, scales []int64, lanes *[3][4]int64)
TEXT ·readShortAVX2(SB), NOSPLIT, $320-104
	MOVQ data_base+0(FP), SI
	MOVQ spans_base+24(FP), BX
	MOVQ spans_len+32(FP), DX
	MOVQ units_base+48(FP), DI
	MOVQ scales_base+72(FP), R8
	CONSTANT(0x00000000000000ff, 0)
	CONSTANT(0x000000000000002d, 32)  // a minus sign
	CONSTANT(0x3030303030303030, 64)
	CONSTANT(0x1e1e1e1e1e1e1e1e, 96)  // a point, less the bits of a zero
	CONSTANT(0x0909090909090909, 128)
	CONSTANT(0x0101010101010101, 160)
	CONSTANT(0x010a010a010a010a, 192)
	CONSTANT(0x0001006400010064, 224)
	CONSTANT(10000, 256)
	CONSTANT(8, 288)
	VPXOR    Y15, Y15, Y15            // 0
	VPCMPEQQ Y14, Y14, Y14            // -1
	VPXOR    Y13, Y13, Y13            // bound
	VPXOR    Y12, Y12, Y12            // anyScale
	VPCMPEQQ Y11, Y11, Y11            // everyScale
	VMOVDQU  288(SP), Y10
	XORQ     CX, CX

four:
	// Single loads beat a gather on most processors.
	MOVL        (BX)(CX*8), AX
	MOVL        8(BX)(CX*8), R9
	MOVL        16(BX)(CX*8), R10
	MOVL        24(BX)(CX*8), R11
	VMOVQ       (SI)(AX*1), X0
	VPINSRQ     $1, (SI)(R9*1), X0, X0
	VMOVQ       (SI)(R10*1), X1
	VPINSRQ     $1, (SI)(R11*1), X1, X1
	VINSERTI128 $1, X1, Y0, Y0
	VMOVDQU     (BX)(CX*8), Y1
	VPSLLQ      $32, Y1, Y2
	VPSUBQ      Y2, Y1, Y1
	VPSRLQ      $32, Y1, Y1           // length

	// A sign becomes a leading zero, and the text moves to the top, so that more zeros come in.
	VPAND    0(SP), Y0, Y2
	VPCMPEQQ 32(SP), Y2, Y2           // is negative
	VPXOR    64(SP), Y0, Y0
	VPAND    0(SP), Y2, Y3
	VPANDN   Y0, Y3, Y0
	VPSUBQ   Y1, Y10, Y3
	VPSLLQ   $3, Y3, Y3
	VPSLLVQ  Y3, Y0, Y0

	// The digits before a point move up over it.
	VPCMPEQB 96(SP), Y0, Y3           // the points
	VPANDN   Y0, Y3, Y0
	VPSUBUSB 128(SP), Y0, Y4          // junk
	VPCMPEQQ Y15, Y3, Y5              // has no point
	VPAND    160(SP), Y3, Y6
	VPADDQ   Y14, Y6, Y7              // the bytes before the first point, or all
	VPAND    Y7, Y6, Y6
	VPOR     Y6, Y4, Y4               // a second point is junk too
	VPOR     Y7, Y3, Y3
	VPANDN   160(SP), Y3, Y3
	VPSADBW  Y15, Y3, Y3              // scale
	VPANDN   Y7, Y5, Y7
	VPAND    Y7, Y0, Y6
	VPXOR    Y6, Y0, Y0
	VPSLLQ   $8, Y6, Y6
	VPOR     Y6, Y0, Y0

	// A number has no junk, at least one digit, and at most 8 bytes.
	VPCMPEQQ Y15, Y4, Y4
	VPXOR    Y14, Y5, Y5
	VPADDQ   Y1, Y5, Y5
	VPADDQ   Y2, Y5, Y5
	VPCMPGTQ Y15, Y5, Y5
	VPAND    Y5, Y4, Y4
	VPCMPGTQ Y10, Y1, Y1
	VPANDN   Y4, Y1, Y4               // is short
	VPAND    Y4, Y0, Y0
	VPXOR    Y14, Y4, Y4
	VPOR     Y4, Y3, Y3

	VPMADDUBSW 192(SP), Y0, Y0
	VPMADDWD   224(SP), Y0, Y0
	VPMULUDQ   256(SP), Y0, Y1
	VPSRLQ     $32, Y0, Y0
	VPADDQ     Y1, Y0, Y0
	VPOR       Y0, Y13, Y13
	VPOR       Y3, Y12, Y12
	VPAND      Y3, Y11, Y11
	VPXOR      Y2, Y0, Y0
	VPSUBQ     Y2, Y0, Y0
	VMOVDQU    Y0, (DI)(CX*8)
	VMOVDQU    Y3, (R8)(CX*8)
	ADDQ       $4, CX
	CMPQ       CX, DX
	JB         four

	MOVQ    lanes+96(FP), AX
	VMOVDQU Y13, (AX)
	VMOVDQU Y12, 32(AX)
	VMOVDQU Y11, 64(AX)
	VZEROUPPER
	RET

// The 32 bytes at an offset of n are a mask of their last n.
DATA lastBytes<>+32(SB)/8, $-1
DATA lastBytes<>+40(SB)/8, $-1
DATA lastBytes<>+48(SB)/8, $-1
DATA lastBytes<>+56(SB)/8, $-1
GLOBL lastBytes<>(SB), RODATA|NOPTR, $64

#define BROADCAST(word, x, y) \
	MOVQ         $word, AX; \
	VMOVQ        AX, x;     \
	VPBROADCASTQ x, y

// func readLongAVX2(data []byte, spans []Span, units, scales []int64) (bound uint64)
TEXT ·readLongAVX2(SB), NOSPLIT, $0-104
	MOVQ data_base+0(FP), SI
	MOVQ spans_base+24(FP), BX
	MOVQ spans_len+32(FP), CX
	MOVQ units_base+48(FP), DI
	MOVQ scales_base+72(FP), R8
	LEAQ lastBytes<>(SB), R13
	BROADCAST(0x2e2e2e2e2e2e2e2e, X15, Y15)
	BROADCAST(0x3030303030303030, X14, Y14)
	BROADCAST(0x0909090909090909, X13, Y13)
	BROADCAST(0x010a010a010a010a, X12, Y12)
	BROADCAST(0x0001006400010064, X11, Y11)
	BROADCAST(0x0001271000012710, X10, Y10)
	XORQ R14, R14

next:
	DECQ CX
	JLT  done
	CMPQ (R8)(CX*8), $0
	JGE  next
	MOVL (BX)(CX*8), R9
	MOVL 4(BX)(CX*8), R10
	MOVQ R10, DX
	SUBQ R9, DX                       // length
	LEAQ -9(DX), AX
	CMPQ AX, $23
	JHI  next
	CMPQ R10, $33                     // the loads below end where the text does
	JCS  next

	XORL      R11, R11
	CMPB      (SI)(R9*1), $0x2d
	SETEQ     R11                     // is negative
	SUBQ      R11, DX
	VMOVDQU   -32(SI)(R10*1), Y0
	VPCMPEQB  Y15, Y0, Y1
	VPMOVMSKB Y1, AX
	LZCNTL    AX, R12                 // the bytes after the last point
	VMOVDQU   (R13)(R12*1), Y1
	VMOVDQU   -33(SI)(R10*1), Y2
	VPBLENDVB Y1, Y0, Y2, Y0          // those before it move up
	CMPQ      R12, DX
	SBBQ      AX, AX                  // the point is in this text
	ANDQ      AX, R12                 // scale
	ADDQ      AX, DX                  // digits
	VPXOR     Y14, Y0, Y0
	VPAND     (R13)(DX*1), Y0, Y0
	VPSUBUSB  Y13, Y0, Y1
	VPTEST    Y1, Y1
	JNE       next

	VPMADDUBSW   Y12, Y0, Y0
	VPMADDWD     Y11, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPACKUSDW    X1, X0, X0
	VPMADDWD     X10, X0, X0          // four numbers of eight digits
	VMOVQ        X0, AX
	RORQ         $32, AX
	CMPQ         AX, $400             // more would pass the greatest bound
	JCC          next
	VPEXTRD      $2, X0, DX
	VPEXTRD      $3, X0, R9
	IMULQ        $100000000, AX
	ADDQ         DX, AX
	IMULQ        $100000000, AX
	ADDQ         R9, AX
	ORQ          AX, R14
	NEGQ         R11
	XORQ         R11, AX
	SUBQ         R11, AX
	MOVQ         AX, (DI)(CX*8)
	MOVQ         R12, (R8)(CX*8)
	JMP          next

done:
	VZEROUPPER
	MOVQ R14, bound+96(FP)
	RET
