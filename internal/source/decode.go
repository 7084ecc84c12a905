package source

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"

	"mrtools/internal/codec"
	"mrtools/internal/delegate"
	"mrtools/internal/hint"
)

// Decoding says how stored bytes are to become text.
type Decoding struct {
	Name       string // of the input
	Terminator byte   // of its lines
	Encoding   string // of its text, unless a byte order mark says otherwise; "" for UTF-8 or any bytes
	Live       bool   // it may pause, so what has come cannot wait for more

	// Sheet, if not nil, makes lines of TSV of a workbook. MustBeWorkbook refuses all else.
	Sheet          *delegate.Sheet
	MustBeWorkbook bool

	// Ahead is how many chunks of 256 KiB a goroutine may decompress before they are asked for.
	// With 0 there is no goroutine.
	Ahead int

	// Threads is how many members may be decompressed side by side, each at a cost of up to MemberCost.
	Threads int
}

// Text is the text of an input.
type Text struct {
	io.Reader
	Codec codec.Codec

	// Verbatim says that the text is the stored bytes themselves, from the offset Start on.
	Verbatim bool
	Start    int64

	Marked bool // a byte order mark has settled its encoding

	decoders []func() // each frees one
}

// Close frees the decoders. It leaves the stored bytes open.
func (t *Text) Close() {
	for _, stop := range t.decoders {
		stop()
	}
}

// Decode puts decoders in front of stored bytes, as their first ones ask, and drops a byte order mark. It refuses
// binary formats. It waits for those bytes, but not for more than a line, which may be all that a live stream has.
// Damage in compressed data is a *DamageError, here or from Read.
func Decode(stored io.Reader, d Decoding) (*Text, error) {
	t := &Text{Verbatim: true}
	start, err := t.unpack(stored, d)
	if err == nil {
		err = t.interpret(start, d)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// interpret makes text of unpacked content.
func (t *Text) interpret(start *peeked, d Decoding) error {
	if d.Sheet != nil && (codec.IsWorkbook(d.Name, start.head) || d.MustBeWorkbook && codec.IsZip(start.head)) {
		return t.continueWith(d.Sheet.Read(start))
	}
	switch err := codec.Refuse(d.Name, start.head); {
	case err != nil && t.Codec != codec.Plain && codec.IsParquet(start.head):
		return refusal{hint.With(err, "use --from parquet, and pipe it in, from "+string(t.Codec)+" -dc")}
	case err != nil:
		return refusal{err}
	case d.MustBeWorkbook:
		return refusal{hint.Errorf("if it is text, read it with --csv or as TSV", "this is not an xlsx workbook")}
	}
	return t.convert(start, d.Encoding)
}

// continueWith makes the text what mrcat has made of it.
func (t *Text) continueWith(converted io.ReadCloser, err error) error {
	if err == nil {
		t.Reader = converted
		t.Verbatim = false
		t.decoders = append(t.decoders, func() { _ = converted.Close() })
	}
	return err
}

// Convert is Decode for a piece from the middle of a text: it only makes it UTF-8.
func Convert(piece io.Reader, encoding string) (*Text, error) {
	t := &Text{Verbatim: true}
	return t, t.convert(&peeked{rest: piece}, encoding)
}

// unpack returns the content of stored bytes. A file may have been compressed twice, as by a download.
func (t *Text) unpack(stored io.Reader, d Decoding) (*peeked, error) {
	const mostLayers = 4
	start, err := peek(stored, d.Terminator)
	for err == nil {
		layer := codec.Sniff(start.head)
		if len(t.decoders) == 0 {
			layer = outerCodec(start, d)
		}
		switch {
		case layer == codec.Plain:
			return start, nil
		case len(start.head) == 0:
			return nil, &DamageError{cmp.Or(codec.OfName(d.Name), layer), io.ErrUnexpectedEOF}
		case len(t.decoders) == mostLayers:
			return nil, errors.New("the data is compressed more than four times over")
		}
		content, stop := decompress(layer, start, d)
		t.Codec = cmp.Or(t.Codec, layer)
		t.Verbatim = false
		t.decoders = append(t.decoders, stop)
		start, err = peek(content, d.Terminator)
	}
	return nil, err
}

// outerCodec asks the name of a file where its first bytes do not tell.
func outerCodec(start *peeked, d Decoding) codec.Codec {
	switch sniffed := codec.Sniff(start.head); {
	case codec.StartsSkippable(start.head) && codec.OfName(d.Name) == codec.Lz4:
		return codec.Lz4
	case sniffed != codec.Plain || codec.Refuse(d.Name, start.head) != nil:
		return sniffed
	}
	return codec.Promised(d.Name, start.head, start.ended, d.Encoding == "")
}

// convert makes the content UTF-8.
func (t *Text) convert(start *peeked, encoding string) error {
	t.Reader = start
	rest, isUTF8 := bytes.CutPrefix(start.head, []byte("\xef\xbb\xbf"))
	switch {
	case isUTF8:
		t.Start = int64(len(start.head) - len(rest))
		start.head = rest
		t.Marked = true
	case bytes.HasPrefix(start.head, []byte("\xff\xfe")):
		t.fromUTF16(start, unicode.LittleEndian)
	case bytes.HasPrefix(start.head, []byte("\xfe\xff")):
		t.fromUTF16(start, unicode.BigEndian)
	case NeedsConverting(encoding):
		return t.transcode(start, encoding)
	}
	return nil
}

// NeedsConverting reports whether the value of --encoding names another encoding than UTF-8.
func NeedsConverting(encoding string) bool {
	return encoding != "" && !strings.EqualFold(encoding, "utf-8") && !strings.EqualFold(encoding, "utf8")
}

// HoldsMark reports whether text has bytes that would be taken for a byte order mark, if they came first.
func HoldsMark(text []byte) bool {
	return bytes.Contains(text, []byte("\xef\xbb\xbf")) || bytes.Contains(text, []byte("\xff\xfe")) || bytes.Contains(text, []byte("\xfe\xff"))
}

// peeked is a stream whose first bytes have been read.
type peeked struct {
	head   []byte
	buffer *[peekSize]byte // holds head, until that has been read
	rest   io.Reader
	ended  bool // rest is empty
}

const peekSize = 4 << 10

// With many small files, these would be most of the garbage.
var peekBuffers = sync.Pool{New: func() any { return new([peekSize]byte) }}

func peek(stream io.Reader, terminator byte) (*peeked, error) {
	buffer, _ := peekBuffers.Get().(*[peekSize]byte)
	p := &peeked{head: buffer[:0], buffer: buffer, rest: stream}
	for !codec.Enough(p.head) && !p.ended && bytes.IndexByte(p.head, terminator) < 0 {
		n, err := stream.Read(buffer[len(p.head):])
		p.head, p.ended = p.head[:len(p.head)+n], errors.Is(err, io.EOF)
		if err != nil && !p.ended {
			return nil, err
		}
	}
	return p, nil
}

func (p *peeked) Read(data []byte) (int, error) {
	if len(p.head) == 0 && !p.ended {
		return p.rest.Read(data)
	}
	n := copy(data, p.head)
	p.head = p.head[n:]
	if len(p.head) == 0 && p.buffer != nil {
		peekBuffers.Put(p.buffer)
		p.head, p.buffer = nil, nil
	}
	if len(p.head) == 0 && p.ended {
		return n, io.EOF
	}
	return n, nil
}
