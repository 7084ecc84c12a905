package key

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/record"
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
}

// NewEncoder returns an encoder of the given parts. If exact is set, a numeric part must be empty or
// a number as package decimal defines it.
func NewEncoder(parts []Part, exact bool) *Encoder { return &Encoder{parts: parts, exact: exact} }

// Verbatim reports whether the key is a single stretch of the line, compared as it is. Such a key
// needs no encoding: Locate finds it.
func Verbatim(parts []Part) bool {
	flags := parts[0].Flags
	flags.Reverse, flags.SkipStartBlanks, flags.SkipEndBlanks = false, false, false
	return len(parts) == 1 && flags == Flags{}
}

// Scan turns to a block, and returns the table of its lines.
func (e *Encoder) Scan(block *record.Block) *record.Table {
	if e.block == nil || e.format != block.Origin.Format {
		e.fields = fieldParts(e.parts, block.Origin.Format)
	}
	e.block, e.format = block, block.Origin.Format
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
	starts, first, next := e.table.Starts, int(e.table.Rows[row]), int(e.table.Rows[row+1])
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
	return start, max(start, end)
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
		if p.Numeric && e.exact {
			text = e.firstField(text)
			if nulls := &e.block.Origin.Nulls; nulls.Texts != nil && nulls.Has(text) {
				text = nil
			}
			if encoded, err = AppendNumber(encoded, text); err != nil {
				return dst, false, e.block.Reject(row, e.block.Origin.BadValue(e.table.Line(row), p.StartField, text, err))
			}
		} else {
			encoded = e.appendPart(encoded, p, text)
		}
		if p.Reverse {
			Invert(encoded[mark:])
		}
	}
	return encoded, true, nil
}

// firstField cuts a key such as -k2n, which runs to the end of the line, down to its number.
func (e *Encoder) firstField(text []byte) []byte {
	if e.format.Blanks {
		return text[skipBlanks(text, 0):skipFields(text, 0, 1)]
	}
	field, _, _ := bytes.Cut(text, []byte{e.format.Separator})
	return field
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
