package input

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"math"
	"strings"

	"mrtools/internal/codec"
)

// Split is a run of whole lines of one input, as stored, that can be read without the rest.
type Split struct {
	From, To int64
	Header   []byte // the input's header, for a split that does not start with it
}

// Content is an input's stored bytes. Those of a pipe arrive as they are asked for.
type Content interface {
	io.ReaderAt
	// Length waits for the end.
	Length() (int64, error)
}

// Cut yields the splits of an input. One starts at the first line at or after each multiple of block,
// so a file and a pipe are cut alike. Compressed and UTF-16 inputs, and any if block is 0, stay whole.
func Cut(name string, content Content, block int64, options Options) iter.Seq2[Split, error] {
	return func(yield func(Split, error) bool) {
		var split Split
		header, after, err := probe(name, content, block, options)
		for err == nil && after >= 0 {
			if split.To, err = nextLine(content, (after/block+1)*block); err != nil {
				break
			}
			if !yield(split, nil) {
				return
			}
			split, after = Split{From: split.To, Header: header}, split.To
		}
		if err == nil || errors.Is(err, io.EOF) {
			split.To, err = content.Length()
		}
		yield(split, err)
	}
}

// probe returns an input's header and the offset of the line after it, or -1 if it is not to be cut.
func probe(name string, content Content, block int64, options Options) (header []byte, start int64, err error) {
	if block == 0 {
		return nil, -1, nil
	}
	magic := make([]byte, codec.MagicSize)
	if _, err := content.ReadAt(magic[:1], block); err != nil {
		return nil, -1, err
	}
	if _, err := content.ReadAt(magic, 0); err != nil && !errors.Is(err, io.EOF) || !options.Raw && codec.Sniff(magic) != codec.Plain {
		return nil, -1, err
	}
	r := FromStream(name, io.NewSectionReader(content, 0, math.MaxInt64), options)
	defer r.Close() //nolint:errcheck // it fails only for mapped files
	if err := r.advance(); err != nil || !r.current.text.Verbatim {
		return nil, -1, err
	}
	f := r.current
	return f.origin.Header, f.text.Start + f.textOffset(), nil
}

// nextLine finds the first line that starts at or after offset and can start a split. A blank one
// cannot, nor one with no LF: how these are read depends on what comes before. If there is none,
// the error is io.EOF.
func nextLine(content Content, offset int64) (int64, error) {
	offset--
	lines := bufio.NewReader(io.NewSectionReader(content, offset, math.MaxInt64-offset))
	for start, blank := int64(-1), true; ; {
		text, err := lines.ReadSlice('\n')
		offset, blank = offset+int64(len(text)), blank && len(bytes.Trim(text, " \r\n")) == 0
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil:
			return 0, err
		case start >= 0 && !blank:
			return start, nil
		default:
			start, blank = offset, true
		}
	}
}

// Mark starts text that has been decoded already: whatever bytes follow a UTF-8 byte order mark,
// no reader takes them for compressed data or for another mark.
const Mark = "\xef\xbb\xbf"

// Open returns the reader of a split's stored bytes.
func (s Split) Open(name string, stored io.Reader, options Options) *Reader {
	if s.From > 0 {
		options.Skip, options.Header = 0, false
		if !options.Raw {
			stored = io.MultiReader(strings.NewReader(Mark), stored)
		}
	}
	return FromStream(name, stored, options)
}

// PlainStart returns where the records of a split start in its file, once First has been called on its
// reader. ok is false if they are not stored as plain lines.
func (s Split) PlainStart(r *Reader) (offset int64, ok bool) {
	if r.current == nil || !r.current.text.Verbatim {
		return 0, false
	} else if s.From > 0 {
		return s.From, true
	}
	return r.current.text.Start + r.current.textOffset(), true
}
