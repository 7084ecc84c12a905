package input

import (
	"bufio"
	"bytes"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mrtools/internal/store"
)

// MagicSize is how many bytes Sniff needs.
const MagicSize = 4

// Sniff returns the codec of data that starts with head.
func Sniff(head []byte) store.Codec {
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return store.Gzip
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")),
		len(head) >= MagicSize && head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18": // a skippable frame, as pzstd writes
		return store.Zstd
	}
	return store.Plain
}

// Decompress returns the content of all members of a compressed stream. A truncated one is an error.
func Decompress(codec store.Codec, compressed io.Reader) (io.ReadCloser, error) {
	buffered := bufio.NewReaderSize(compressed, headSize)
	if codec == store.Gzip {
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

// decode puts a decompressor and a UTF-16 decoder in front of the stream, as its first bytes ask.
func (s *source) decode() error {
	s.sniffed = true
	if err := s.fillMagic(); err != nil {
		return err
	}
	if codec := Sniff(s.pending); codec != store.Plain {
		s.wrap(func(compressed io.Reader) io.Reader { return s.decompressAhead(codec, compressed) })
		if err := s.fillMagic(); err != nil {
			return err
		}
	}
	// The UTF-8 mark is stepped over here, which keeps such a file on the parallel path.
	if rest, marked := bytes.CutPrefix(s.pending, []byte("\xef\xbb\xbf")); marked {
		s.pending = rest
	} else if bytes.HasPrefix(s.pending, []byte("\xff\xfe")) || bytes.HasPrefix(s.pending, []byte("\xfe\xff")) {
		s.wrap(func(utf16 io.Reader) io.Reader { return transform.NewReader(utf16, unicode.BOMOverride(transform.Nop)) })
	}
	return nil
}

// fillMagic does not wait for more than a line, which may be all that a live stream has.
func (s *source) fillMagic() error {
	for len(s.pending) < MagicSize && !s.atEOF && bytes.IndexByte(s.pending, s.origin.Format.Terminator) < 0 {
		if err := s.fill(); err != nil {
			return err
		}
	}
	return nil
}

func (s *source) wrap(decoder func(io.Reader) io.Reader) {
	rest := io.Reader(bytes.NewReader(bytes.Clone(s.pending)))
	if !s.atEOF {
		rest = io.MultiReader(rest, s.stream)
	}
	s.stream, s.pending, s.atEOF, s.decoded = decoder(rest), nil, false, true
}
