//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// AX holds the bits, and the low byte of BX their count. SI and DI walk the input and the output, up to
// R9 and R10; R11 is the floor. DX is the entry of the next symbol, looked up early to hide its latency.

#define SYMBOLS (Reader_codes+codes_symbols)
#define DISTANCES (Reader_codes+codes_distances)

#define REFILL \
	SHLXQ BX, (SI), CX; \
	ORQ   CX, AX;       \
	MOVL  BX, CX;       \
	NOTL  CX;           \
	ANDL  $56, CX;      \
	SHRL  $3, CX;       \
	ADDQ  CX, SI;       \
	ORL   $56, BX

#define NEXT_SYMBOL \
	MOVL AX, DX;                       \
	ANDL $((1<<const_symbolBits)-1), DX; \
	MOVL SYMBOLS(R8)(DX*4), DX

#define LITERAL \
	SHRXQ DX, AX, AX; \
	SUBL  DX, BX;     \
	SHRL  $16, DX;    \
	MOVB  DX, (DI);   \
	INCQ  DI;         \
	NEXT_SYMBOL

// FURTHER replaces a link to a further table by the entry there.
#define FURTHER(table, firstBits, input, entry) \
	MOVL input, CX;                     \
	ANDL $((1<<const_longestCode)-1), CX; \
	SHRL $firstBits, CX;                \
	SHRL $16, entry;                    \
	ADDL CX, entry;                     \
	MOVL table(R8)(entry*4), entry

// VALUE turns input into the length or distance of entry.
#define VALUE(entry, input) \
	BZHIQ entry, input, input; \
	RORXL $8, entry, CX;       \
	ANDL  $15, CX;             \
	SHRXQ CX, input, input;    \
	MOVL  entry, CX;           \
	SHRL  $16, CX;             \
	ADDQ  CX, input

// func decodeManyBMI2(r *Reader)
TEXT ·decodeManyBMI2(SB), NOSPLIT, $0-8
	MOVQ r+0(FP), R8
	MOVQ Reader_bits(R8), AX
	MOVQ Reader_count(R8), BX
	MOVQ Reader_inAt(R8), SI
	LEAQ Reader_in(R8)(SI*1), SI
	MOVQ Reader_inEnd(R8), R9
	LEAQ (Reader_in-16)(R8)(R9*1), R9
	MOVQ Reader_outAt(R8), DI
	LEAQ Reader_out(R8)(DI*1), DI
	LEAQ (Reader_out+const_outSize)(R8), R10
	MOVQ Reader_floor(R8), R11
	LEAQ Reader_out(R8)(R11*1), R11
	CMPQ SI, R9
	JAE  done
	REFILL
	NEXT_SYMBOL

	// A refill leaves 64 valid bits, and no round takes more than 48, so the early look-up is sound.
next:
	CMPQ SI, R9
	JAE  done
	CMPQ DI, R10
	JAE  done
	REFILL
	TESTL $const_isLiteral, DX
	JZ    notLiteral
	LITERAL
	TESTL $const_isLiteral, DX
	JZ    afterLiterals
	LITERAL
	TESTL $const_isLiteral, DX
	JZ    afterLiterals
	LITERAL
	JMP   next

afterLiterals:
	REFILL

notLiteral:
	TESTL $const_isMatch, DX
	JZ    rareSymbol

match:
	SHRXQ DX, AX, R12
	MOVL  R12, R13
	ANDL  $((1<<const_distanceBits)-1), R13
	MOVL  DISTANCES(R8)(R13*4), R13
	TESTL $const_isMatch, R13
	JZ    rareDistance

distance:
	SHRXQ R13, R12, R15
	VALUE(R13, R12)
	MOVQ  DI, R14
	SUBQ  R12, R14
	CMPQ  R14, R11
	JB    done
	SUBL  DX, BX
	SUBL  R13, BX
	VALUE(DX, AX)
	LEAQ  (DI)(AX*1), R13
	MOVQ  R15, AX
	NEXT_SYMBOL
	CMPQ  R12, $16
	JB    near

far:
	MOVOU (R14), X0
	MOVOU X0, (DI)
	MOVOU 16(R14), X0
	MOVOU X0, 16(DI)
	MOVOU 32(R14), X0
	MOVOU X0, 32(DI)
	ADDQ  $48, R14
	ADDQ  $48, DI
	CMPQ  DI, R13
	JB    far
	MOVQ  R13, DI
	JMP   next

	// Each move makes one more period right, and the distance can then double.
near:
	MOVOU (R14), X0
	MOVOU X0, (DI)
	ADDQ  R12, DI
	ADDQ  R12, R12
	CMPQ  DI, R13
	JAE   copied
	CMPQ  R12, $16
	JB    near
	JMP   far

copied:
	MOVQ R13, DI
	JMP  next

rareDistance:
	TESTL $const_isLonger, R13
	JZ    done
	FURTHER(DISTANCES, const_distanceBits, R12, R13)
	TESTL $const_isMatch, R13
	JNZ   distance
	JMP   done

rareSymbol:
	TESTL $const_isLonger, DX
	JZ    done
	FURTHER(SYMBOLS, const_symbolBits, AX, DX)
	TESTL $const_isMatch, DX
	JNZ   match
	TESTL $const_isLiteral, DX
	JZ    done
	LITERAL
	JMP   next

done:
	MOVQ AX, Reader_bits(R8)
	ANDL $63, BX
	MOVQ BX, Reader_count(R8)
	LEAQ Reader_in(R8), CX
	SUBQ CX, SI
	MOVQ SI, Reader_inAt(R8)
	LEAQ Reader_out(R8), CX
	SUBQ CX, DI
	MOVQ DI, Reader_outAt(R8)
	RET
