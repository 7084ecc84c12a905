// Package record holds blocks of lines, their fields and headers, and errors with a position.
package record

import (
	"bytes"
	"errors"
	"fmt"

	"mrtools/internal/memory"
	"mrtools/internal/schema"
	"mrtools/internal/vector"
)

// Limits on lines and blocks.
const (
	MaxLine   = 256 * memory.MiB
	BlockSize = 256 * memory.KiB // a block is about this large, or holds a longer line
)

// Format says how lines are cut into fields.
type Format struct {
	Separator  byte // what is written between fields, and read unless Blanks is set
	Blanks     bool // runs of blanks separate the fields that are read
	Terminator byte
}

// TSV is the default format.
var TSV = Format{Separator: '\t', Terminator: '\n'}

// Split returns the fields that Count counts. It allocates, so it is for headers and messages.
func (f Format) Split(line []byte) [][]byte {
	if f.Blanks {
		return bytes.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	}
	return bytes.SplitN(line, []byte{f.Separator}, f.Count(line))
}

// Count returns the number of fields in one line. Beyond MaxFields, the rest of it is one more.
func (f Format) Count(line []byte) int {
	if f.Blanks {
		return len(f.Split(line))
	}
	return min(bytes.Count(line, []byte{f.Separator}), schema.MaxFields) + 1
}

// Block is a run of whole lines from one input.
type Block struct {
	Origin *Origin
	Data   []byte // every line has its terminator; memory.Padding bytes beyond may be read
	Lines  int    // of the input, which may be more than Data has rows
	Mapped bool   // Data is part of a mapped file: read-only, and valid until the input is closed
	Stored []byte // the lines before they were converted to Data, if they were and Use asks for them
	Seq    int64  // the block's place among those of all inputs, from 0

	// Vectors, if not nil, has the records in place of Data. Only a tool that has asked for that gets such blocks.
	Vectors vector.Source

	// LastDirective is the last FieldsDirective before the block, in a format that has them.
	LastDirective []byte
	// FollowsBackslash says that the line before the block ends in one.
	FollowsBackslash bool

	// FirstLine is the number of the block's first line. Blocks are read in parallel, so it is known only
	// in the pipeline's ordered stage, unless Use asks for it.
	FirstLine int64

	// A block that was made from another reports its faults on that one. ParentRows holds the parent's
	// row for each of its own or, if there is no Parent, the line of the input, counted from FirstLine.
	Parent     *Block
	ParentRows []uint32

	skips        Skips
	firstSkipped int
}

// Error is a fault at a place in the input.
type Error struct {
	File string
	Line int64
	Err  error

	InHead bool // the line is the header or above it, and so not in a piece of the input that starts later

	relative bool // Line is still a row of its block
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Source returns the block that was read, and the line of it, from 0, that a row came from.
func (b *Block) Source(row int) (*Block, int) {
	for ; b.Parent != nil; b = b.Parent {
		row = int(b.ParentRows[row])
	}
	if row < len(b.ParentRows) {
		row = int(b.ParentRows[row])
	}
	return b, row
}

// Place returns the input and the line that a row came from, once FirstLine is known.
func (b *Block) Place(row int) (name string, line int64) {
	b, row = b.Source(row)
	return b.Origin.Name, b.FirstLine + int64(row)
}

// At places err on a row of the block. The pipeline turns the row into a line number.
func (b *Block) At(row int, err error) error {
	b, row = b.Source(row)
	return b.atLine(row, err)
}

func (b *Block) atLine(line int, err error) error {
	return &Error{File: b.Origin.Name, Line: int64(line), Err: err, relative: true}
}

// Reject reports a bad record. Under --skip-bad it is counted, and the result is nil.
func (b *Block) Reject(row int, err error) error {
	return b.RejectFunc(row, func() error { return err })
}

// RejectFunc is Reject for a message that is dear to make. Most skipped records need none.
func (b *Block) RejectFunc(row int, describe func() error) error {
	b, row = b.Source(row)
	if b.Origin.Skips == nil {
		return b.atLine(row, describe())
	}
	b.skips.Count++
	if b.skips.First == nil || row < b.firstSkipped {
		b.skips.First, b.firstSkipped = b.atLine(row, describe()), row
	}
	return nil
}

func (b *Block) skippedCount() int64 {
	for b.Parent != nil {
		b = b.Parent
	}
	return b.skips.Count
}

// Settle gives err, if it came from At, its line number, and passes on the block's skipped records.
// FirstLine must be set, and blocks must be settled in order.
func (b *Block) Settle(err error) error {
	if b.skips.Count > 0 {
		b.Origin.Skips.Add(Skips{b.skips.Count, b.locate(b.skips.First)})
		b.skips = Skips{}
	}
	return b.locate(err)
}

func (b *Block) locate(err error) error {
	if placed, ok := errors.AsType[*Error](err); ok && placed.relative {
		if b.opensInput(int(placed.Line)) {
			placed.Err = withoutSkipBad(placed.Err)
		}
		placed.Line += b.FirstLine
		placed.relative = false
	}
	return err
}

// Skips counts the records that --skip-bad left out. It is not safe for concurrent use.
type Skips struct {
	Count int64
	First error
}

// Add counts later records too.
func (s *Skips) Add(later Skips) {
	s.Count += later.Count
	if s.First == nil {
		s.First = later.First
	}
}

func (s *Skips) String() string {
	if s.Count == 1 {
		return fmt.Sprintf("skipped 1 bad record: %v", s.First)
	}
	return fmt.Sprintf("skipped %d bad records; the first: %v", s.Count, s.First)
}
