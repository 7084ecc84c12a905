package pipe

import "os"

// Peek returns 0: here the bytes of a pipe cannot be seen without taking them.
func Peek(*os.File, []byte) int { return 0 }
