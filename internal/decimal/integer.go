package decimal

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// AppendUnsigned is strconv.AppendUint, three times as fast.
func AppendUnsigned(dst []byte, n uint64) []byte {
	const zeros = 0x3030_3030_3030_3030
	var middle, last uint64
	whole := 0 // how many groups of eight digits follow the first
	if n >= 1e16 {
		n, middle, last, whole = n/1e16, EightDigits(n/1e8%1e8), EightDigits(n%1e8), 2
	} else if n >= 1e8 {
		n, middle, whole = n/1e8, EightDigits(n%1e8), 1
	}
	first := EightDigits(n)
	leading := bits.TrailingZeros64(first|1<<56) / 8
	dst = slices.Grow(dst, 32)
	room := (*[32]byte)(dst[len(dst):][:32])
	binary.LittleEndian.PutUint64(room[:], (first|zeros)>>(8*leading&63))
	binary.LittleEndian.PutUint64(room[(8-leading)&15:], middle|zeros)
	binary.LittleEndian.PutUint64(room[(8-leading)&15+8:], last|zeros)
	return dst[:len(dst)+8-leading+8*whole]
}

// AppendSigned is AppendUnsigned for strconv.AppendInt.
func AppendSigned(dst []byte, n int64) []byte {
	if n < 0 {
		return AppendUnsigned(append(dst, '-'), -uint64(n))
	}
	return AppendUnsigned(dst, uint64(n))
}
