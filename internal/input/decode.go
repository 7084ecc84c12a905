package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mrtools/internal/record"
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
		return gzip.NewReader(buffered)
	}
	// zstd --long=31 makes the largest windows. Memory is taken only for the window that a file names.
	decoder, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(1<<31), zstd.WithDecoderLowmem(false))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

// decode puts a decompressor and a UTF-16 decoder in front of the stream, as its first bytes ask.
func (s *source) decode() error {
	if err := s.fillMagic(); err != nil {
		return err
	}
	if codec := Sniff(s.pending); codec != store.Plain {
		s.wrap(func(compressed io.Reader) io.Reader { return decompressAhead(codec, compressed, s.stop) })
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

// aheadReader receives chunks from a goroutine that does nothing but decompress, the slowest serial step.
type aheadReader struct {
	full, empty chan []byte
	chunk, rest []byte
	err         error // valid once full is closed
}

func decompressAhead(codec store.Codec, compressed io.Reader, stop <-chan struct{}) io.Reader {
	const chunks = 4
	r := &aheadReader{full: make(chan []byte, chunks), empty: make(chan []byte, chunks)}
	for range chunks {
		r.empty <- nil
	}
	go func() {
		defer close(r.full)
		switch r.err = r.produce(codec, compressed, stop); {
		case errors.Is(r.err, io.ErrUnexpectedEOF):
			r.err = fmt.Errorf("the %s data is truncated", codec)
		case !errors.Is(r.err, io.EOF):
			r.err = fmt.Errorf("damaged %s data: %w", codec, r.err)
		}
	}()
	return r
}

func (r *aheadReader) produce(codec store.Codec, compressed io.Reader, stop <-chan struct{}) error {
	content, err := Decompress(codec, compressed)
	if err != nil {
		return err
	}
	defer content.Close()
	for err == nil {
		var chunk []byte
		select {
		case chunk = <-r.empty:
		case <-stop:
			return io.ErrClosedPipe
		}
		if chunk == nil {
			chunk = make([]byte, record.BlockSize)
		}
		var n int
		n, err = content.Read(chunk[:cap(chunk)])
		r.full <- chunk[:n]
	}
	return err
}

// Read returns all that is ready, and waits only if nothing is.
func (r *aheadReader) Read(p []byte) (total int, err error) {
	for total < len(p) && (total == 0 || len(r.rest) > 0 || len(r.full) > 0) {
		if r.chunk == nil {
			var open bool
			if r.chunk, open = <-r.full; !open {
				return total, r.err
			}
			r.rest = r.chunk
		}
		n := copy(p[total:], r.rest)
		if r.rest, total = r.rest[n:], total+n; len(r.rest) == 0 {
			r.empty <- r.chunk
			r.chunk = nil
		}
	}
	return total, nil
}
