package codec

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"

	"mrtools/internal/delegate"
)

// MagicSize is how many bytes Sniff needs.
const MagicSize = 10

// Sniff returns the codec of data that starts with head.
func Sniff(head []byte) Codec {
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return Gzip
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")):
		return Zstd
	case StartsSkippable(head):
		if len(head) >= 8 {
			end := min(8+int64(binary.LittleEndian.Uint32(head[4:])), int64(len(head)))
			return cmp.Or(Sniff(head[end:]), Zstd)
		}
		return Zstd
	case bytes.HasPrefix(head, []byte("\xff\x06\x00\x00sNaPpY")):
		return Snappy
	case bytes.HasPrefix(head, []byte("\xfd7zX")):
		return Xz
	case bytes.HasPrefix(head, []byte("\x04\x22\x4d\x18")), bytes.HasPrefix(head, []byte("\x02\x21\x4c\x18")): // the second is lz4 -l
		return Lz4
	case len(head) >= 4 && string(head[:3]) == "BZh" && head[3]-'1' < 9:
		// Text may start that way, so the mark of a block or of the end must follow, as far as the data goes.
		mark := string(head[4:min(len(head), MagicSize)])
		if mark == "1AY&SY"[:len(mark)] || mark == "\x17rE8P\x90"[:len(mark)] {
			return Bzip2
		}
	}
	return Plain
}

// StartsSkippable reports whether data starts with a frame that has no content. Both zstd and lz4 have those, and
// Sniff takes it for zstd's unless it sees what follows.
func StartsSkippable(head []byte) bool {
	return len(head) >= 4 && head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18"
}

// Mark returns the bytes with which a writer is likely to start every member, given the start of its first.
// It is nil for a codec that DecompressMembers does not know.
func (c Codec) Mark(head []byte) []byte {
	size := map[Codec]int{Gzip: 10, Zstd: 5}[c] // up to the first field that depends on the content
	if size == 0 || len(head) < size {
		return nil
	}
	return bytes.Clone(head[:size])
}

// Decompress returns the content of all members of a compressed stream. A truncated one is an error.
func (c Codec) Decompress(compressed io.Reader) (io.ReadCloser, error) {
	return c.DecompressOn(1, compressed)
}

// DecompressOn is Decompress with so many threads for the blocks of xz and bzip2.
func (c Codec) DecompressOn(threads int, compressed io.Reader) (io.ReadCloser, error) {
	if c.Delegated() {
		return delegate.DecompressOn(threads, compressed, string(c))
	}
	buffered := bufio.NewReaderSize(compressed, 64<<10)
	if c == Gzip {
		return borrowGzip(buffered, true)
	}
	return borrowZstd(&zstdDecoders, buffered)
}

// DecompressMembers is Decompress for some members from amid a stream, beside others. So it takes one
// thread and little memory, and refuses both padding and large windows.
func (c Codec) DecompressMembers(members []byte) (io.ReadCloser, error) {
	if c == Gzip {
		return borrowGzip(bufio.NewReaderSize(bytes.NewReader(members), 16<<10), false)
	}
	return borrowZstd(&zstdMemberDecoders, bytes.NewReader(members))
}

func borrowGzip(stream *bufio.Reader, padded bool) (io.ReadCloser, error) {
	members, _ := gzipDecoders.Get().(*gzipMembers)
	members.stream, members.padded = stream, padded
	return &borrowed{members, func() { gzipDecoders.Put(members) }}, members.next()
}

func borrowZstd(pool *sync.Pool, stream io.Reader) (io.ReadCloser, error) {
	decoder, _ := pool.Get().(*zstd.Decoder)
	return &borrowed{decoder, func() {
		if decoder.Reset(nil) == nil {
			pool.Put(decoder)
		}
	}}, decoder.Reset(stream)
}

// Making a decoder costs more than reading a small file does.
var (
	gzipDecoders = sync.Pool{New: func() any { return new(gzipMembers) }}

	// zstd --long=31 makes the largest windows. Memory is taken only for the window that a file names.
	zstdDecoders       = sync.Pool{New: func() any { return newZstdDecoder(1<<31, 4) }}
	zstdMemberDecoders = sync.Pool{New: func() any { return newZstdDecoder(2*MemberSize, 1) }}
)

func newZstdDecoder(window uint64, threads int) *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxWindow(window), zstd.WithDecoderLowmem(false),
		zstd.WithDecoderConcurrency(threads)) // the options are valid
	return decoder
}

// borrowed is a decoder that Close gives back.
type borrowed struct {
	io.Reader
	giveBack func()
}

func (b *borrowed) Close() error {
	if b.Reader != nil {
		b.Reader = nil
		b.giveBack()
	}
	return nil
}
