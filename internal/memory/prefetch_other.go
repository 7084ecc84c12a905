//go:build !amd64 || purego

package memory

import "runtime"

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
