//go:build !purego

package extsort

import "golang.org/x/sys/cpu"

// extractDigits is extractDigitsPortable, in one instruction an entry where there is one.
func extractDigits(digits []uint16, entries []entry, mask uint64) {
	if cpu.X86.HasBMI2 {
		extractDigitsBMI2(digits[:len(entries)], entries, mask)
	} else {
		extractDigitsPortable(digits, entries, mask)
	}
}

//go:noescape
func extractDigitsBMI2(digits []uint16, entries []entry, mask uint64)

// prefetchAt starts to fetch the bytes at two depths of each entry's key or value.
//
//go:noescape
func prefetchAt(entries []entry, s side, first, last int)
