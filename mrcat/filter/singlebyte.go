package filter

import (
	"encoding/binary"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"
)

// newDecoder returns one whose output must have room for mostGrowth times its input, and a byte more.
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

func (d *byteDecoder) Transform(dst, src []byte, _ bool) (nDst, nSrc int, err error) {
	const step, highBits = 16, 0x8080808080808080
	for rest := src; len(rest) > 0; {
		for d.keepsASCII && len(rest) >= step {
			low, high := binary.LittleEndian.Uint64(rest), binary.LittleEndian.Uint64(rest[8:])
			if (low|high)&highBits != 0 {
				break
			}
			*(*[step]byte)(dst[nDst:]) = [step]byte(rest)
			nDst, rest = nDst+step, rest[step:]
		}
		some := rest[:min(step, len(rest))]
		for _, c := range some {
			binary.LittleEndian.PutUint32(dst[nDst:], d.table[c])
			nDst += int(d.table[c] >> 24)
		}
		rest = rest[len(some):]
	}
	return nDst, len(src), nil
}
