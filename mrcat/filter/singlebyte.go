package filter

import (
	"encoding/binary"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"
)

// newDecoder returns one whose output must have room for mostGrowth times its input, and a stepRoom more.
func newDecoder(from encoding.Encoding) transform.Transformer {
	characters, isSingleByte := from.(*charmap.Charmap)
	if !isSingleByte {
		return from.NewDecoder()
	}
	d := &byteDecoder{keepsASCII: true}
	for c := range d.table {
		var entry [4]byte
		r := characters.DecodeByte(byte(c))
		entry[3] = byte(utf8.EncodeRune(entry[:], r))
		d.table[c] = binary.LittleEndian.Uint32(entry[:])
		d.keepsASCII = d.keepsASCII && (c >= utf8.RuneSelf || r == rune(c))
	}
	return d
}

// byteDecoder converts an encoding with a byte for each character, several times faster than package charmap does.
type byteDecoder struct {
	transform.NopResetter
	table      [256]uint32 // up to three bytes of UTF-8, and then their number
	keepsASCII bool        // EBCDIC does not
}

// step is how many bytes are converted at once.
const step = 16

// stepRoom holds what they become. Its size lets a mask stand in for bounds checks.
type stepRoom [64 + 4]byte

func (d *byteDecoder) Transform(dst, src []byte, _ bool) (nDst, nSrc int, err error) {
	const highBits = 0x8080808080808080
	rest := src
	for ; len(rest) >= step; rest = rest[step:] {
		some, room := (*[step]byte)(rest), (*stepRoom)(dst[nDst:])
		if d.keepsASCII && (binary.LittleEndian.Uint64(some[:])|binary.LittleEndian.Uint64(some[8:]))&highBits == 0 {
			*(*[step]byte)(room[:]) = *some
			nDst += step
			continue
		}
		n := 0
		for i := 0; i < step; i += 4 {
			four := (*[4]byte)(some[i&(step-4):])
			n = d.put(room, d.put(room, d.put(room, d.put(room, n, four[0]), four[1]), four[2]), four[3])
		}
		nDst += n
	}
	n := 0
	for _, c := range rest {
		n = d.put((*stepRoom)(dst[nDst:]), n, c)
	}
	return nDst + n, len(src), nil
}

// put writes a character at an offset, and returns the next.
func (d *byteDecoder) put(room *stepRoom, at int, c byte) int {
	entry := d.table[c]
	binary.LittleEndian.PutUint32(room[at&63:], entry)
	return at + int(entry>>24)
}
