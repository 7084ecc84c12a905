package memory

import "unsafe"

// Move32 copies 32 bytes between offsets of two slices, with no bounds check. Those past the end of either
// must lie within Padding.
//
//go:nocheckptr
func Move32(dst []byte, to int, src []byte, from int) {
	target := (*[2][16]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(dst)), to))
	source := (*[2][16]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(src)), from))
	target[0] = source[0]
	target[1] = source[1]
}
