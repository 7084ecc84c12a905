package decimal

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// AppendDecimals is Append, but keeps or adds zeros so that there are at least so many decimals.
func (n Number) AppendDecimals(dst []byte, least int) []byte {
	if n.wide == nil && Printable(magnitude(n.units), n.scale, least) {
		dst = slices.Grow(dst, PrintRoom)
		return dst[:len(dst)+Print((*[PrintRoom]byte)(dst[len(dst):cap(dst)]), n.units, n.scale, least)]
	}
	start := len(dst)
	dst = n.appendAny(dst)
	if least <= 0 {
		return dst
	}
	point := bytes.IndexByte(dst[start:], '.')
	if point < 0 {
		point, dst = len(dst)-start, append(dst, '.')
	}
	for len(dst) <= start+point+least {
		dst = append(dst, '0')
	}
	return dst
}

// PrintRoom is how many bytes Print may scribble on.
const PrintRoom = 48

// Printable reports whether Print can take units up to this size.
func Printable(size uint64, scale, least int) bool {
	return size < 1e16 && scale < 16 && uint(least) <= 8
}

// Print is AppendDecimals for units / 10^scale, with no loop. It returns the length.
func Print(dst *[PrintRoom]byte, units int64, scale, least int) int {
	const zeros = 0x3030303030303030
	put := func(at int, digits uint64) { binary.LittleEndian.PutUint64(dst[at&31:], digits|zeros) }
	dst[0] = '-'
	size, at := magnitude(units), int(uint64(units)>>63)
	var low, high uint64
	if size < 1e8 && scale < 8 {
		low = EightDigits(size)
		leading := min(bits.TrailingZeros64(low)/8, 7-scale)
		put(at, low>>(8*leading&63))
		at += 8 - leading
	} else {
		high, low = EightDigits(size/1e8), EightDigits(size%1e8)
		leading := min(bits.TrailingZeros64(high)/8, 15-scale)
		put(at, high>>(8*leading&63))
		put(at+8-leading, low)
		at += 16 - leading
	}
	if scale|least == 0 {
		return at
	}
	point, trailing := at-scale, bits.LeadingZeros64(low)/8
	dst[point&31] = '.'
	if scale <= 8 {
		put(point+1, low>>uint(64-8*scale))
	} else {
		put(point+1, high>>(8*(16-scale)&63))
		put(at-7, low)
		if low == 0 {
			trailing += bits.LeadingZeros64(high) / 8
		}
	}
	decimals := max(scale-trailing, least)
	return point + decimals + min(decimals, 1)
}

// EightDigits returns the eight digits of a number below 10^8, the first in the lowest byte.
func EightDigits(n uint64) uint64 {
	fours := n/10000 | n%10000<<32
	hundreds := fours * 10486 >> 20 & 0x0000007f0000007f
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000f000f000f000f
	return tens | (twos-10*tens)<<8
}
