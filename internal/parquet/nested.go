package parquet

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"mrtools/internal/record"
	"mrtools/internal/vector"
)

// assembler makes JSON of a nested column, from the levels of its leaves. A null or an empty array has one
// entry in each leaf below it, and any leaf tells the structure above it.
type assembler struct {
	root   *node
	chunks []*chunk
	err    error
	rows   pool
	scalar []byte
}

// assembled is the leaf of the texts that an assembler makes.
var assembled = &leaf{physical: format.ByteArray}

// read passes over some rows, and makes a window of at most count. A null row is an empty text.
func (a *assembler) read(skipped int64, count int) (window, error) {
	const enough = 256 << 10
	for _, c := range a.chunks {
		a.skipRows(c, skipped)
	}
	text, spans := a.rows.own.Data[:0], a.rows.own.Spans[:0]
	for len(spans) < count && len(text) < enough && a.err == nil {
		for _, c := range a.chunks {
			if a.peek(c).rep != 0 {
				a.fail(errMisaligned)
			}
		}
		start := len(text)
		if a.peek(a.chunks[0]).def < a.root.def {
			a.skip(a.root)
		} else {
			text = escapePictures(a.appendValue(text, a.root), start)
		}
		spans = append(spans, vector.Span{From: uint32(start), To: uint32(len(text))})
	}
	a.rows.reset(assembled, len(spans))
	a.rows.own.Data, a.rows.own.Spans = padded(text, len(text)), spans
	a.rows.stored = vector.Texts{Data: a.rows.own.Data, Spans: spans}
	return window{pool: &a.rows, codes: countTo(len(spans))}, a.err
}

func (a *assembler) skipRows(c *chunk, rows int64) {
	if ahead := int64(len(c.codes)); c.values.rep == 0 && rows > ahead { // each row has one entry
		a.fail(c.skip(rows - ahead))
		return
	}
	for ; rows > 0 && a.err == nil; rows-- {
		for a.take(c); a.peek(c).rep != 0; {
			a.take(c)
		}
	}
}

var errMisaligned = damaged("the columns of a nested value disagree")

func (a *assembler) fail(err error) { a.err = cmp.Or(a.err, err) }

func (a *assembler) chunkOf(l *leaf) *chunk { return a.chunks[l.index-a.root.leaves[0].index] }

// peek returns the levels of a chunk's next entry. At the end, and after an error, they are zero.
func (a *assembler) peek(c *chunk) levels {
	if len(c.codes) == 0 && c.left > 0 && a.err == nil {
		a.fail(c.fill(windowSize))
	}
	if len(c.codes) == 0 || a.err != nil {
		return levels{}
	}
	i := len(c.defs) - len(c.codes)
	return levels{c.defs[i], c.reps[i]}
}

// take returns the code of a chunk's next entry.
func (a *assembler) take(c *chunk) (code int, ok bool) {
	a.peek(c)
	if len(c.codes) == 0 || a.err != nil {
		a.fail(errFewRows)
		return 0, false
	}
	code, c.codes = int(c.codes[0]), c.codes[1:]
	return code, true
}

func (a *assembler) skip(n *node) {
	for _, l := range n.leaves {
		a.take(a.chunkOf(l))
	}
}

func (a *assembler) appendValue(dst []byte, n *node) []byte {
	first := a.chunkOf(n.leaves[0])
	def := a.peek(first).def
	switch {
	case def < n.def:
		a.skip(n)
		return append(dst, "null"...)
	case n.shape == scalar:
		a.scalar = a.scalar[:0]
		if code, ok := a.take(first); ok {
			a.scalar = first.pool.appendText(a.scalar, code)
		}
		if len(a.scalar) > record.MaxLine {
			a.fail(errLongValue)
			return append(dst, "null"...)
		}
		return appendScalar(dst, a.scalar, n.leaves[0].kind)
	case n.shape == object:
		separator := byte('{')
		for _, child := range n.children {
			dst = append(appendString(append(dst, separator), []byte(child.name)), ':')
			dst, separator = a.appendValue(dst, child), ','
		}
		return append(dst, '}')
	}
	brackets := "[]"
	if n.shape == pairs {
		brackets = "{}"
	}
	if def == n.def {
		a.skip(n)
		return append(dst, brackets...)
	}
	for separator := brackets[0]; separator != ',' || a.peek(first).rep > n.rep; separator = ',' {
		dst = append(dst, separator)
		if n.shape == pairs {
			dst = append(a.appendKey(dst, n.children[0]), ':')
		}
		if n.shape == pairs && len(n.children) == 1 {
			dst = append(dst, "null"...)
		} else {
			dst = a.appendValue(dst, n.children[len(n.children)-1])
		}
		if len(dst) > record.MaxLine+record.BlockSize {
			a.fail(errLongRow)
		}
	}
	return append(dst, brackets[1])
}

// appendKey appends a map's key, which in JSON must be a string.
func (a *assembler) appendKey(dst []byte, n *node) []byte {
	start := len(dst)
	if dst = a.appendValue(dst, n); dst[start] == '"' {
		return dst
	}
	quoted := appendString(dst, dst[start:])
	return append(quoted[:start], quoted[len(dst):]...)
}

func appendScalar(dst, text []byte, kind Kind) []byte {
	isNaNOrInf := kind == Number && len(text) > 0 && text[len(text)-1] > '9'
	if kind == Text || kind == Time || len(text) == 0 || isNaNOrInf {
		return appendString(dst, text)
	}
	return append(dst, text...)
}

// escapePictures spells the pictures of controls in the JSON that ends text as JSON's own escapes, so that they
// are not taken for what they show.
func escapePictures(text []byte, start int) []byte {
	if !record.HasPicture(text[start:]) {
		return text
	}
	escapes := strings.NewReplacer("␉", `\u2409`, "␊", `\u240a`, "␍", `\u240d`, "␛", `\u241b`)
	return append(text[:start], escapes.Replace(string(text[start:]))...)
}

// appendString appends a JSON string. A byte that is not UTF-8 has no escape there, so it is spelled \xff.
func appendString(dst, text []byte) []byte {
	dst = append(dst, '"')
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', text[0])
		case r >= ' ' && (r != utf8.RuneError || size > 1):
			dst = append(dst, text[:size]...)
		case breaksLine(text[0]):
			dst = append(dst, '\\', "tn  r"[r-'\t'])
		case r < ' ':
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = fmt.Appendf(dst, `\\x%02x`, text[0])
		}
		text = text[size:]
	}
	return append(dst, '"')
}
