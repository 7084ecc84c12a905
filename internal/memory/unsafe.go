package memory

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// MapFile maps the first size bytes of file, followed by at least Padding readable bytes.
func MapFile(file *os.File, size int) ([]byte, error) {
	region, err := unix.Mmap(-1, 0, size+2*HugePage, unix.PROT_READ, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, err
	}
	_, err = unix.MmapPtr(int(file.Fd()), 0, unsafe.Pointer(&region[0]), uintptr(size), unix.PROT_READ, unix.MAP_SHARED|unix.MAP_FIXED)
	if err != nil {
		Release(region)
		return nil, err
	}
	return region[:size], nil
}

// View reinterprets aligned memory as values of T, which must hold no pointers.
func View[T any](region []byte) []T {
	var value T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(region))), len(region)/int(unsafe.Sizeof(value)))
}

// Bytes undoes View.
func Bytes[T any](values []T) []byte {
	var value T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(value)))
}

// String views b as a string, for as long as b does not change.
func String(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Span is a byte slice in one word: a 48-bit address and a 16-bit length. It does not keep its bytes
// alive; whoever made it does, and they must be followed by Padding.
type Span uint64

// LongSpan in place of the length means that the address is that of a slice header.
const LongSpan = 1<<16 - 1

// Spans makes spans, and owns the slice headers of the long ones.
type Spans struct{ long []*[]byte }

// Of returns the span of n bytes at an offset of buffer, which must not be on a goroutine's stack.
func (s *Spans) Of(buffer []byte, offset, n uint32) Span {
	if checksBounds {
		CheckPadding(buffer[offset:][:n])
	}
	if n >= LongSpan {
		return s.ofLong(buffer[offset:][:n])
	}
	return Span((uintptr(unsafe.Pointer(unsafe.SliceData(buffer)))+uintptr(offset))<<16) | Span(n)
}

// ShortSpan returns the span of fewer than LongSpan bytes, which must not be on a goroutine's stack.
func ShortSpan(b []byte) Span {
	CheckPadding(b)
	return Span(uintptr(unsafe.Pointer(unsafe.SliceData(b)))<<16) | Span(len(b))
}

func (s *Spans) ofLong(b []byte) Span {
	s.long = append(s.long, &b)
	return Span(uintptr(unsafe.Pointer(&b))<<16) | LongSpan
}

// Reset invalidates the spans made so far.
func (s *Spans) Reset() { s.long = nil }

// Bytes returns the bytes that s stands for.
//
//go:nocheckptr
func (s Span) Bytes() []byte {
	address := unsafe.Add(nil, s>>16)
	if uint16(s) == LongSpan {
		return *(*[]byte)(address)
	}
	if checksBounds { // the padding was checked when the span was made
		return (*[LongSpan + Padding]byte)(address)[: uint16(s) : int(uint16(s))+Padding]
	}
	return (*[LongSpan]byte)(address)[:uint16(s):uint16(s)]
}

// CheckPadding panics under the build tag "bounds", unless Padding bytes follow b.
func CheckPadding(b []byte) {
	if checksBounds && len(b) > 0 {
		_ = b[:len(b)+Padding]
	}
}

// Word returns the 8 bytes at an offset of b, little-endian, with no bounds check. Those past the end
// of b must lie within Padding.
//
//go:nocheckptr
func Word(b []byte, offset int) uint64 {
	if checksBounds {
		_ = b[offset : offset+8]
	}
	return *(*uint64)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(b)), offset))
}

// Within returns where inner starts in outer, if it is a part of outer's own memory.
func Within(outer, inner []byte) (offset int, ok bool) {
	distance := uintptr(unsafe.Pointer(unsafe.SliceData(inner))) - uintptr(unsafe.Pointer(unsafe.SliceData(outer)))
	return int(distance), distance <= uintptr(len(outer)) && int(distance)+len(inner) <= len(outer)
}

// Move32 copies 32 bytes between offsets of two slices, with no bounds check. Those past the end of either
// must lie within Padding.
//
//go:nocheckptr
func Move32(dst []byte, to int, src []byte, from int) {
	if checksBounds {
		_, _ = dst[to:to+32], src[from:from+32]
	}
	target := (*[2][16]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(dst)), to))
	source := (*[2][16]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(src)), from))
	target[0] = source[0]
	target[1] = source[1]
}
