package encode

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/vector"
)

// values are one column of a row group, in their stored form.
type values struct {
	Type
	levels []uint8      // for each row: 1, or 0 if it is null
	words  []int64      // for each that is not, unless the type is bytes
	texts  vector.Texts // if it is
	data   []byte       // backs those, unless the fields do
}

func (v *values) count() int { return len(v.words) + len(v.texts.Spans) }

// parse returns the first row that does not fit the type, or -1.
func (v *values) parse(fields *vector.Texts, t Type, isChosen bool) (misfit int) {
	v.Type, v.words, v.texts.Spans = t, v.words[:0], v.texts.Spans[:0]
	levels := vector.Resize(&v.levels, len(fields.Spans))
	v.levels = levels
	for i, span := range fields.Spans {
		levels[i] = 0
		if span.To > span.From {
			levels[i] = 1
		}
	}
	if t.isBytes() {
		return v.parseBytes(fields, t.bytesParser(isChosen))
	}
	parse, words := t.wordParser(isChosen), slices.Grow(v.words, len(levels))
	for i, span := range fields.Spans {
		if span.To > span.From {
			word, fits := parse(fields.Data[span.From:span.To])
			words = append(words, word)
			if !fits {
				return i
			}
		}
	}
	v.words = words
	return -1
}

func (v *values) parseBytes(fields *vector.Texts, parse bytesParser) (misfit int) {
	asTheyAre := (v.class == blob || v.class == text && utf8.Valid(fields.Data)) && !bytes.Contains(fields.Data, []byte(record.PicturePrefix))
	data, spans := v.data[:0], slices.Grow(v.texts.Spans, len(fields.Spans))
	for i, span := range fields.Spans {
		if span.To == span.From {
			continue
		} else if !asTheyAre {
			more, fits := parse(data, fields.At(i))
			if !fits {
				return i
			}
			span, data = vector.Span{From: uint32(len(data)), To: uint32(len(more))}, more
		}
		spans = append(spans, span)
	}
	v.data = slices.Grow(data, memory.Padding)
	v.texts = (vector.Texts{Data: v.data, Spans: spans})
	if asTheyAre {
		v.texts.Data = fields.Data
	}
	return -1
}

// appendUnpictured appends a field with each picture of a TAB, LF or CR as what it stands for.
func appendUnpictured(dst, field []byte) []byte {
	for {
		at := bytes.Index(field, []byte(record.PicturePrefix))
		if at < 0 {
			return append(dst, field...)
		}
		c, size := record.NextByte(field[at:])
		dst, field = append(append(dst, field[:at]...), c), field[at+size:]
	}
}
