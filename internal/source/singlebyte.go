package source

import (
	"encoding/binary"
	"io"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"mrtools/internal/memory"
)

// byteReader reads an encoding with a byte for each character as UTF-8.
type byteReader struct {
	source  io.Reader
	decoder transform.Transformer

	in     [decodedAtOnce]byte
	out    [3*decodedAtOnce + len(stepRoom{})]byte
	unread []byte
	err    error
}

// decodedAtOnce keeps both buffers in a core's cache.
const decodedAtOnce = 128 * memory.KiB

func newByteReader(source io.Reader, characters []rune, encoding string) *byteReader {
	return &byteReader{source: source, decoder: &strictDecoder{Transformer: newByteDecoder(characters), name: encoding}}
}

func (r *byteReader) Read(p []byte) (n int, err error) {
	if len(r.unread) == 0 && r.err == nil {
		n, r.err = r.source.Read(r.in[:])
		size, _, fault := r.decoder.Transform(r.out[:], r.in[:n], false)
		if fault != nil {
			size, r.err = 0, fault
		}
		r.unread = r.out[:size]
	}
	if len(r.unread) == 0 {
		return 0, r.err
	}
	n = copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// byteDecoder converts such an encoding several times faster than package charmap does.
type byteDecoder struct {
	transform.NopResetter
	table      [256]uint32 // up to three bytes of UTF-8, and then their number
	keepsASCII bool        // EBCDIC does not
}

// step is how many bytes are converted without a test between them.
const step = 16

// stepRoom holds what they become. Its size lets a mask stand in for bounds checks.
type stepRoom [64 + 4]byte

// newByteDecoder is given the character of each byte, in order.
func newByteDecoder(characters []rune) *byteDecoder {
	d := &byteDecoder{keepsASCII: true}
	for c, r := range characters {
		var entry [4]byte
		entry[3] = byte(utf8.EncodeRune(entry[:], r))
		d.table[c] = binary.LittleEndian.Uint32(entry[:])
		d.keepsASCII = d.keepsASCII && (c >= utf8.RuneSelf || r == rune(c))
	}
	return d
}

// Transform takes all of src. dst must have room for three times as much, and a stepRoom more.
func (d *byteDecoder) Transform(dst, src []byte, _ bool) (size, used int, err error) {
	const highBits = 0x8080808080808080
	for used = len(src); len(src) >= step; src = src[step:] {
		some, room := (*[step]byte)(src), (*stepRoom)(dst[size:])
		if d.keepsASCII && (binary.LittleEndian.Uint64(some[:])|binary.LittleEndian.Uint64(some[8:]))&highBits == 0 {
			*(*[step]byte)(room[:]) = *some
			size += step
			continue
		}
		n := 0
		for i := 0; i < step; i += 4 {
			four := (*[4]byte)(some[i&(step-4):])
			n = d.put(room, d.put(room, d.put(room, d.put(room, n, four[0]), four[1]), four[2]), four[3])
		}
		size += n
	}
	n := 0
	for _, c := range src {
		n = d.put((*stepRoom)(dst[size:]), n, c)
	}
	return size + n, used, nil
}

// put writes a character at an offset, and returns the next.
func (d *byteDecoder) put(room *stepRoom, at int, c byte) int {
	entry := d.table[c]
	binary.LittleEndian.PutUint32(room[at&63:], entry)
	return at + int(entry>>24)
}
