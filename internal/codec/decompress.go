package codec

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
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
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")),
		len(head) >= 4 && head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18": // a skippable frame, as pzstd writes
		return Zstd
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

// Decompress returns the content of all members of a compressed stream. A truncated one is an error.
func (c Codec) Decompress(compressed io.Reader) (io.ReadCloser, error) {
	if c.Delegated() {
		return delegate.Decompress(compressed, string(c))
	}
	buffered := bufio.NewReaderSize(compressed, 64<<10)
	switch c {
	case Gzip:
		decoder, _ := gzipDecoders.Get().(*gzip.Reader)
		members := &gzipMembers{decoder, buffered}
		return &borrowed{members, func() { gzipDecoders.Put(decoder) }}, members.next()
	case Bzip2:
		return io.NopCloser(bzip2.NewReader(buffered)), nil
	}
	decoder, _ := zstdDecoders.Get().(*zstd.Decoder)
	return &borrowed{decoder, func() {
		if decoder.Reset(nil) == nil {
			zstdDecoders.Put(decoder)
		}
	}}, decoder.Reset(buffered)
}

// Making a decoder costs more than reading a small file does.
var (
	gzipDecoders = sync.Pool{New: func() any { return new(gzip.Reader) }}
	zstdDecoders = sync.Pool{New: func() any {
		// zstd --long=31 makes the largest windows. Memory is taken only for the window that a file names.
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxWindow(1<<31), zstd.WithDecoderLowmem(false),
			zstd.WithDecoderConcurrency(4)) // the options are valid
		return decoder
	}}
)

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
