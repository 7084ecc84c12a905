package input

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"time"

	"mrtools/internal/format"
	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
	"mrtools/internal/source"
)

// HeadSize is how much of an input a Shape's Head should hold, rounded up to whole lines.
const HeadSize = 64 << 10

// Shape is what is known of an input, for a tool that gets only a piece of it: a split or a batch. With it the
// tool reads the piece as it would have read those lines in the whole. It settles the lines to skip, the header, the
// number of columns and the fields of JSON from Head, and with its own options, so the caller need not know them.
type Shape struct {
	Name sealed.Text // of the input
	Size int64       // of the piece, or ToEnd

	// Decoded says that the piece is text already: its first bytes are not taken for those of compressed
	// data, or for a byte order mark.
	Decoded bool `json:",omitempty"`

	// Unconverted says that such text is nonetheless in the encoding that the tool's --encoding names, as is Head.
	Unconverted bool `json:",omitempty"`

	// Head is the start of the input's text, in whole lines. It is nil if the piece is all of the input.
	Head []byte `json:",omitempty"`
	// Offset is where the piece starts in that text. It need only be exact within Head.
	Offset int64 `json:",omitempty"`
	// Line is how many lines come before the piece. With 0, faults count the piece's own lines.
	Line int64 `json:",omitempty"`
	// Repeated is how many lines the caller has put in front of the piece, to repeat the header.
	// Size counts them, but Offset and Line do not.
	Repeated int `json:",omitempty"`

	// Directive is the last record.FieldsDirective before the piece. It may be left out if it is the one that Head starts with.
	Directive sealed.Text `json:",omitempty"`

	// Changed is when the input, if it is a regular file, was last written.
	Changed time.Time `json:",omitzero"`

	Partition source.Partition `json:",omitempty"`

	// Parquet, if not nil, is the piece. Line then counts rows.
	Parquet *RowGroups `json:",omitempty"`

	// Open says that the input may go on after the piece. A last record that is unfinished is then no fault,
	// but a finding.
	Open bool `json:",omitempty"`
}

// ToEnd is the Size of a piece that runs to the end of the stream.
const ToEnd = -1

// Lead returns an empty piece of an input. Put first, it has later inputs read as they would be after that one:
// under its header, or with the fields of its first record.
func Lead(name string, head []byte) Shape {
	return Shape{Name: sealed.Text(name), Decoded: true, Head: head, Offset: int64(len(head))}
}

// Pieces is a stream of pieces, each of which is read as an input of its own.
type Pieces struct {
	Shapes []Shape
	Findings
}

// Findings is what a reader of pieces has found that only their caller can judge, who sees all of them.
type Findings struct {
	TookHeader bool `json:",omitempty"` // a line of the input was taken for its header

	// Of records that name their own fields: whether there was any, the fields that were looked up but are in
	// none, and those of the input's first. A field that every piece with records lacks is a format.UnseenError.
	AnyRecord         bool     `json:",omitempty"`
	Unseen, FirstKeys []string `json:",omitempty"`

	Unfinished []Unfinished `json:",omitempty"`
}

// Unfinished is the start of a record at the end of an Open piece. It has not been read.
type Unfinished struct {
	Piece int // its index among the Shapes
	Lines int64
}

// pieceInputs returns an input for each piece of a stream.
func pieceInputs(stream io.Reader, shapes []Shape) (inputs []entry) {
	for i, shape := range shapes {
		stored := stream
		if shape.Size != ToEnd {
			stored = &pieceReader{stream, shape.Size}
		}
		inputs = append(inputs, entry{Input: source.Input{Name: string(shape.Name)}, stream: stored, shape: &shape, piece: i})
	}
	return inputs
}

// pieceReader is an io.LimitedReader that demands all of its bytes.
type pieceReader struct {
	stream io.Reader
	left   int64
}

func (p *pieceReader) Read(data []byte) (int, error) {
	if p.left == 0 {
		return 0, io.EOF
	}
	n, err := p.stream.Read(data[:min(int64(len(data)), p.left)])
	p.left -= int64(n)
	if errors.Is(err, io.EOF) && p.left > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// readPieceHead is readHead for a piece: it settles the origin from the Head, and passes over what the piece has of that.
func (f *file) readPieceHead(r *Reader) error {
	shape, terminator := f.shape, []byte{f.origin.Format.Terminator}
	head := &file{origin: f.origin, shape: shape, isHead: true, lines: lines{pending: shape.Head, read: int64(len(shape.Head)), atEOF: true}}
	if err := head.readHead(r); err != nil {
		return err
	}
	before, inHead := f.origin.Skipped, shape.Offset <= int64(len(shape.Head))
	if inHead {
		before = min(before, int64(bytes.Count(shape.Head[:shape.Offset], terminator)))
	} else if f.origin.First == nil && f.origin.Skipped < int64(r.Skip) {
		return hint.Errorf("give --skip to mrrun or mrtail instead", "%s: the lines to skip reach beyond the first %d KiB", shape.Name, HeadSize>>10)
	}
	f.origin.Gap = shape.Line - before
	if shape.Offset >= head.firstEnd {
		f.origin.FirstAt = 0
	}
	skip := f.origin.Skipped - before
	if f.origin.Skipped > 0 {
		skip += int64(shape.Repeated)
	} else { // the header is a record like any other
		f.origin.Gap -= int64(shape.Repeated)
	}
	if _, err := f.skipLines(skip); err != nil {
		return err
	}
	if documents, _ := r.parser.(format.Documents); head.document != nil {
		f.readAsDocument(documents, format.Place{IsPiece: true, Open: shape.Open})
	}
	if f.origin.First != nil {
		return nil
	}
	return f.readFirst(r) // the Head has no record
}

// Start is how a stored input begins.
type Start struct {
	Origin  *record.Origin
	Head    []byte // for its Shapes; nil if the input is neither Verbatim nor a document
	Text    int64  // the offset at which the text starts, after any byte order mark
	Records int64  // the offset of the line after the header

	// Verbatim says that the text is the stored bytes, and so can be cut.
	Verbatim bool

	// LeftOpen returns the records that are open after some whole lines, given those that were before them.
	// It is nil if each line is a record.
	LeftOpen func(lines []byte, open format.Open) format.Open
}

// ReadStart reads the start of an input's stored bytes.
func ReadStart(name string, stored io.Reader, options Options) (*Start, error) {
	var read bytes.Buffer
	options.Needs, options.Union = ChosenFields, false
	r := FromStream(name, io.TeeReader(stored, &read), options)
	defer r.Close() //nolint:errcheck // it fails only for mapped files
	r.synchronous = true
	if err := r.advance(); err != nil {
		return nil, err
	}
	f := r.current
	start := &Start{Origin: f.origin, Verbatim: f.text.Verbatim, Text: f.text.Start, Records: f.text.Start + f.textOffset()}
	if r.parser == nil { // a command may read the lines as records, and a cut that is passed over does no harm
		r.syntax = format.SyntaxShownBy(f.origin.First)
	}
	if r.syntax != nil {
		start.LeftOpen = func(lines []byte, open format.Open) format.Open {
			_, open = r.wholeRecords(f.origin, lines, open)
			return open
		}
	}
	if f.document != nil && f.origin.First != nil { // it cannot be cut, but can lead others
		start.Head = append(slices.Repeat([]byte{'\n'}, r.Skip), append(f.origin.First, '\n')...)
		start.Text = 0
		start.Records = 0
	}
	if !start.Verbatim {
		return start, nil
	}
	// The Head depends only on the input, not on how its reads fell.
	size := max(f.textOffset(), f.firstEnd)
	for size < HeadSize {
		_, next, err := f.peekLine(int(size - f.textOffset()))
		if err != nil {
			return nil, err
		} else if f.textOffset()+int64(next) == size {
			break
		}
		size = f.textOffset() + int64(next)
	}
	start.Head = append([]byte{}, read.Bytes()[start.Text:start.Text+size]...)
	return start, nil
}
