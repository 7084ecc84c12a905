package key

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/record"
	"mrtools/internal/window"
)

// Encoder makes the keys of a block's lines, as sort reads them: a missing field is empty.
// Each thread needs its own.
type Encoder struct {
	parts    []Part
	fields   []fieldPart
	exact    bool
	format   record.Format
	block    *record.Block
	table    record.Table
	filtered []byte
	hash     xxhash.Digest
	times    []*window.Parser // by part
}

// NewEncoder returns an encoder of the given parts. If exact is set, a numeric part must be empty or
// a number as package decimal defines it. A part that is a time must always be empty or one.
func NewEncoder(parts []Part, exact bool) *Encoder {
	return &Encoder{parts: parts, exact: exact, times: make([]*window.Parser, len(parts))}
}

// Verbatim reports whether the key is a single stretch of the line, compared as it is. Such a key
// needs no encoding: Locate finds it.
func Verbatim(parts []Part) bool {
	flags := parts[0].Flags
	flags.Reverse = false
	flags.SkipStartBlanks = false
	flags.SkipEndBlanks = false
	return len(parts) == 1 && flags == Flags{}
}

// Scan turns to a block, and returns the table of its lines.
func (e *Encoder) Scan(block *record.Block) *record.Table {
	if e.block == nil || e.format != block.Origin.Format {
		e.fields = fieldParts(e.parts, block.Origin.Format)
	}
	e.block, e.format = block, block.Origin.Format
	e.prepareTimes()
	separator := e.format.Separator
	if e.format.Blanks || e.fields == nil && !slices.ContainsFunc(e.parts, func(p Part) bool { return p.StartField > 0 || p.EndField != LineEnd }) {
		separator = e.format.Terminator
	}
	e.table.Index(block.Data, separator, e.format.Terminator)
	return &e.table
}

// Locate returns where in the block's data a row's first part lies.
func (e *Encoder) Locate(row int) (start, end int) { return e.locate(&e.parts[0], row) }

func (e *Encoder) locate(p *Part, row int) (start, end int) {
	starts := e.table.Starts
	first := int(e.table.Rows[row])
	next := int(e.table.Rows[row+1])
	line := e.table.Data[:starts[next]-1]
	var lastStart int // of the key's last field
	if e.format.Blanks {
		start = skipFields(line, int(starts[first]), p.StartField)
		end = len(line)
		if p.EndField != LineEnd {
			lastStart = skipFields(line, int(starts[first]), p.EndField)
			end = skipFields(line, lastStart, 1)
		}
	} else {
		start = min(int(starts[min(first+p.StartField, next)]), len(line))
		end = len(line)
		if p.EndField != LineEnd && first+p.EndField < next {
			lastStart, end = int(starts[first+p.EndField]), int(starts[first+p.EndField+1])-1
		} else {
			lastStart = end
		}
	}
	if p.SkipStartBlanks {
		start = skipBlanks(line, start)
	}
	start = min(start+p.StartChar, len(line))
	if p.EndChar > 0 {
		if p.SkipEndBlanks {
			lastStart = skipBlanks(line, lastStart)
		}
		end = min(lastStart+p.EndChar, len(line))
	}
	return start, start + len(e.block.Origin.Unmarked(line[start:max(start, end)]))
}

// skipFields passes n fields, each of them blanks and then other characters.
func skipFields(line []byte, i, n int) int {
	for ; n > 0 && i < len(line); n-- {
		for i = skipBlanks(line, i); i < len(line) && (line[i] > ' ' || !isBlank(line[i])); {
			i++
		}
	}
	return i
}

// Append appends a row's key. If ok is false the row is bad: err says how, or it was skipped.
func (e *Encoder) Append(dst []byte, row int) (encoded []byte, ok bool, err error) {
	encoded = dst
	for i := range e.parts {
		p, mark := &e.parts[i], len(encoded)
		start, end := e.locate(p, row)
		text := e.table.Data[start:end]
		switch {
		case p.Time:
			text = e.value(p, text)
			encoded, err = e.appendTimeText(encoded, i, text)
		case p.Numeric && e.exact:
			text = e.value(p, text)
			encoded, err = AppendNumber(encoded, text)
		default:
			encoded = e.appendPart(encoded, p, text)
		}
		if err != nil {
			return dst, false, e.reject(row, i, text, err)
		}
		if p.Reverse {
			Invert(encoded[mark:])
		}
	}
	return encoded, true, nil
}

// value cuts a key such as -k2n, which runs to the end of the line, down to its field. A text of --null becomes empty.
func (e *Encoder) value(p *Part, text []byte) []byte {
	switch spansFields := p.Time && p.EndField > p.StartField; {
	case p.EndField == p.StartField && !e.format.Blanks:
	case spansFields && e.format.Blanks: // as the three of a syslog stamp do
		text = text[skipBlanks(text, 0):]
	case spansFields:
		text = bytes.ReplaceAll(text, []byte{e.format.Separator}, []byte{' '})
	case e.format.Blanks:
		text = text[skipBlanks(text, 0):skipFields(text, 0, 1)]
	default:
		text, _, _ = bytes.Cut(text, []byte{e.format.Separator})
	}
	if nulls := &e.block.Origin.Nulls; nulls.Texts != nil && nulls.Has(text) {
		return nil
	}
	return text
}

// reject reports a row whose ith part is not a number or a time.
func (e *Encoder) reject(row, i int, text []byte, cause error) error {
	describe := func() error {
		err := e.block.Origin.BadValue(e.table.Line(row), e.parts[i].StartField, text, cause)
		if e.parts[i].Time {
			return e.withTimeRemedy(err, i, text, cause)
		}
		return err
	}
	if errors.Is(cause, window.ErrAmbiguous) { // the record is good, so it must not be skipped
		return e.block.At(row, describe())
	}
	return e.block.RejectFunc(row, describe)
}

func (e *Encoder) appendPart(dst []byte, f *Part, text []byte) []byte {
	if f.Fold || f.Dictionary || f.Printable {
		e.filtered = f.filter(e.filtered[:0], text)
		text = e.filtered
	}
	switch {
	case f.Random: // the text keeps apart the few keys with one hash
		e.hash.ResetWithSeed(f.Seed)
		_, _ = e.hash.Write(text)
		dst = binary.BigEndian.AppendUint64(dst, e.hash.Sum64())
	case f.Numeric:
		dst, _ = appendLeading(dst, text)
		return dst
	case f.General:
		return appendGeneral(dst, text)
	case f.Human:
		return appendHuman(dst, text)
	case f.Month:
		return appendMonth(dst, text)
	case f.Version:
		return appendVersion(dst, text)
	}
	return AppendText(dst, text)
}
