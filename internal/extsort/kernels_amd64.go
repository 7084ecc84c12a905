//go:build !purego

package extsort

import "golang.org/x/sys/cpu"

// AMD's processors before Zen 3 have PEXT only in microcode, which takes a hundred cycles. None of them has ERMS or AVX-512.
var hasFastPEXT = cpu.X86.HasBMI2 && (cpu.X86.HasERMS || cpu.X86.HasAVX512)

// extractDigits is extractDigitsPortable, in one instruction an entry where there is one.
func extractDigits(digits []uint16, entries []entry, mask uint64) {
	if hasFastPEXT {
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
