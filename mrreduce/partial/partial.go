// Package partial reads and writes the lines of --partial and --merge.
package partial

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/aggregate"
	"mrtools/internal/hint"
	"mrtools/internal/memory"
)

// A partial line is the key's fields, if there are any, and then one field of base64:
//
//	3 bytes  partialMagic, whose last byte is the version
//	3 bytes  the start of the XXH64 of the options
//	8 bytes  the window's start, if there are windows
//	         a piece of a portable state or, in a header, the names of the aggregates
//	4 bytes  the CRC-32 of the key's fields and all of the above
//
// Users store this format: it must never change.
const (
	magic     = "\x9a\xba\x75" // "mrp1" in base64
	optionsAt = len(magic)
	payloadAt = optionsAt + 3
	headerTag = 0xff
)

var (
	errNotPartial = hint.Errorf("--merge reads what mrreduce --partial writes", "the line is not a partial result")
	errVersion    = hint.Errorf("upgrade mrtools", "the partial result has an unknown version")
	errChecksum   = errors.New("the partial result is damaged")
	errOptions    = hint.Errorf("give --merge the same -k, -a, --where, --set, --if, --window, --slide, --session and --tz as --partial, spelled the same way",
		"the partial result was made with other options")
	errHeader   = hint.Errorf("use -H, and give the files one by one", "the line is the header of a partial result")
	errNoHeader = hint.Errorf("give -H to both --partial and --merge, or to neither", "the partial result has no header")
)

// Format writes and reads partial lines.
type Format struct {
	keys     aggregate.Keys
	encoding *base64.Encoding
	prefix   []byte
}

// NewFormat returns the format of partials that were made with the options described.
func NewFormat(keys aggregate.Keys, options string) *Format {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	alphabet := strings.ReplaceAll(letters, string([]byte{keys.Separator}), "_")
	return &Format{
		keys: keys, encoding: base64.NewEncoding(alphabet).WithPadding(base64.NoPadding),
		prefix: binary.BigEndian.AppendUint64([]byte(magic), xxhash.Sum64String(options))[:payloadAt],
	}
}

// AppendLine is a Frame.
func (p *Format) AppendLine(dst, key, piece []byte) []byte {
	window, fields := p.keys.Cut(key)
	if p.keys.Keyed {
		dst = append(append(dst, fields...), p.keys.Separator)
	}
	// The bytes are put together beyond the place of their base64.
	size := payloadAt + len(window) + len(piece) + crc32.Size
	end := len(dst) + p.encoding.EncodedLen(size)
	dst = slices.Grow(dst, end-len(dst)+size)
	raw := append(append(append(dst[end:end], p.prefix...), window...), piece...)
	raw = binary.BigEndian.AppendUint32(raw, checksum(fields, raw))
	return append(p.encoding.AppendEncode(dst, raw), '\n')
}

func checksum(fields, raw []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(fields), crc32.IEEETable, raw)
}

// AppendHeader appends the header line, for the joined names of the key's fields and of the aggregates.
func (p *Format) AppendHeader(dst, keyNames, names []byte) []byte {
	if p.keys.Windowed {
		keyNames = append(make([]byte, aggregate.WindowSize), keyNames...)
	}
	return p.AppendLine(dst, keyNames, append([]byte{headerTag}, names...))
}

// Reader reads partial lines.
type Reader struct {
	*Format
	raw, key []byte
}

// NewReader returns a reader for one thread.
func (p *Format) NewReader() *Reader {
	return &Reader{Format: p, raw: memory.Scratch(), key: memory.Scratch()}
}

// Parse returns what AppendLine was given, valid until the next call.
func (r *Reader) Parse(line []byte) (key, piece []byte, err error) {
	if key, piece, err = r.parse(line); err == nil && piece[0] == headerTag {
		err = errHeader
	}
	return key, piece, err
}

// ParseHeader returns what AppendHeader was given, valid until the next call.
func (r *Reader) ParseHeader(line []byte) (keyNames, names []byte, err error) {
	key, piece, err := r.parse(line)
	if err != nil {
		return nil, nil, err
	}
	if piece[0] != headerTag {
		return nil, nil, errNoHeader
	}
	_, keyNames = r.keys.Cut(key)
	return keyNames, piece[1:], nil
}

func (r *Reader) parse(line []byte) (key, piece []byte, err error) {
	at := bytes.LastIndexByte(line, r.keys.Separator)
	fields := line[:max(at, 0)]
	r.raw, err = r.encoding.AppendDecode(r.raw[:0], line[at+1:])
	end := len(r.raw) - crc32.Size
	switch {
	case len(r.raw) < optionsAt || string(r.raw[:2]) != magic[:2]:
		return nil, nil, errNotPartial
	case r.raw[2] != magic[2]:
		return nil, nil, errVersion
	case err != nil || end <= payloadAt || checksum(fields, r.raw[:end]) != binary.BigEndian.Uint32(r.raw[end:]):
		return nil, nil, errChecksum
	case !bytes.HasPrefix(r.raw, r.prefix):
		return nil, nil, errOptions
	case !r.keys.Windowed:
		return fields, r.raw[payloadAt:end], nil
	case end <= payloadAt+aggregate.WindowSize:
		return nil, nil, errChecksum
	}
	r.key = append(append(r.key[:0], r.raw[payloadAt:payloadAt+aggregate.WindowSize]...), fields...)
	return r.key, r.raw[payloadAt+aggregate.WindowSize : end], nil
}
