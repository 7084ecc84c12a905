package input

import (
	"bytes"
	"io"

	"mrtools/internal/codec"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decode puts a decompressor and a UTF-16 decoder in front of the stream, as its first bytes ask.
func (s *source) decode() error {
	s.sniffed = true
	if err := s.fillMagic(); err != nil {
		return err
	}
	if compression := codec.Sniff(s.pending); compression != codec.Plain {
		s.wrap(func(compressed io.Reader) io.Reader { return s.decompressAhead(compression, compressed) })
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
	for len(s.pending) < codec.MagicSize && !s.atEOF && bytes.IndexByte(s.pending, s.origin.Format.Terminator) < 0 {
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
