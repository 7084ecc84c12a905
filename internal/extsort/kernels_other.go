//go:build !amd64 || purego

package extsort

import "runtime"

func extractDigits(digits []uint16, entries []entry, mask uint64) {
	extractDigitsPortable(digits, entries, mask)
}

// Go has no prefetch, but loads that nothing waits for overlap nearly as well.

func prefetchAt(entries []entry, s side, first, last int) {
	var sum byte
	for i := range entries {
		if text := entries[i].spans[s].Bytes(); first < len(text) {
			sum += text[first] + text[min(last, len(text)-1)]
		}
	}
	runtime.KeepAlive(sum)
}
