#include "textflag.h"

// The linker's -E makes this the first code to run. See closed.go.
TEXT mrtools_entry(SB), NOSPLIT|NOFRAME, $0-0
	MOVD $1, R1  // F_GETFD
	MOVD $25, R8 // fcntl
	MOVD $0, R0
	SVC
	MOVD R0, ·flagsAtStart+0(SB)
	MOVD $1, R0
	SVC
	MOVD R0, ·flagsAtStart+8(SB)
	JMP  _rt0_arm64_linux(SB)
