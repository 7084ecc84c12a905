//go:build !amd64 || purego

package memory

import (
	"runtime"
	"unsafe"
)

// Prefetch starts to fetch words[i+offset] for each i in indexes. Those out of range do no harm.
// Go has no prefetch, but loads that nothing waits for overlap nearly as well.
func Prefetch(words []uint64, indexes []uint32, offset int) {
	var sum uint64
	for _, i := range indexes {
		if at := uint(int(i) + offset); at < uint(len(words)) {
			sum += words[at]
		}
	}
	runtime.KeepAlive(sum)
}

// PrefetchSpans starts to fetch, up to three cache lines each, so many spans that lie stride bytes apart.
func PrefetchSpans(first *Span, count, stride int) {
	var sum byte
	for i := range count {
		if text := (*Span)(unsafe.Add(unsafe.Pointer(first), i*stride)).Bytes(); len(text) > 0 {
			last := min(len(text)-1, 128)
			sum += text[0] + text[last/2] + text[last]
		}
	}
	runtime.KeepAlive(sum)
}
