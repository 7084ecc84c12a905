#include "textflag.h"

// The linker's -E makes this the first code to run. See closed.go.
TEXT mrtools_entry(SB), NOSPLIT|NOFRAME, $0-0
	MOVL $1, SI  // F_GETFD
	MOVL $0, DI
	MOVL $72, AX // fcntl
	SYSCALL
	MOVQ AX, ·flagsAtStart+0(SB)
	MOVL $1, DI
	MOVL $72, AX
	SYSCALL
	MOVQ AX, ·flagsAtStart+8(SB)
	JMP  _rt0_amd64_linux(SB)
