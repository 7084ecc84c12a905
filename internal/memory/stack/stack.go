// Package stack grows a goroutine's stack once, while it is shallow. Go doubles a stack as needed, and each time
// reads the tables of every function on it. In a short run, paging those in costs more than the work does.
//
// It imports nothing, so that it is initialized before the libraries are.
package stack

func init() { Grow() }

// Grow makes room for the calls of most runs.
//
//go:noinline
func Grow() { reserve(false) }

//go:noinline
func reserve(use bool) {
	if use { // the frame counts, and its pages stay untouched
		var frame [20 << 10]byte
		keep(&frame)
	}
}

//go:noinline
func keep(*[20 << 10]byte) {}
