package pipe

// Go's runtime opens /dev/null in place of a closed stdin or stdout, so "tool >&-" would lose its output and
// succeed. Afterwards that looks just like a /dev/null that was meant. So on Linux the binaries are linked to start
// at entry, which asks the system first, and leaves its answers here: negative for a closed descriptor.
var flagsAtStart [2]int64

// WasClosed reports whether the process was started without descriptor 0 or 1.
func WasClosed(fd int) bool { return flagsAtStart[fd] < 0 }
