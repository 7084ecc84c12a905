package codec

import (
	"bufio"
	"bytes"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// MagicSize is how many bytes Sniff needs.
const MagicSize = 4

// Sniff returns the codec of data that starts with head.
func Sniff(head []byte) Codec {
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return Gzip
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")),
		len(head) >= MagicSize && head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18": // a skippable frame, as pzstd writes
		return Zstd
	}
	return Plain
}

// Decompress returns the content of all members of a compressed stream. A truncated one is an error.
func (c Codec) Decompress(compressed io.Reader) (io.ReadCloser, error) {
	buffered := bufio.NewReaderSize(compressed, 64<<10)
	if c == Gzip {
		decoder, _ := gzipDecoders.Get().(*gzip.Reader)
		return &borrowed{decoder, func() { gzipDecoders.Put(decoder) }}, decoder.Reset(buffered)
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
