package parquet

import (
	"cmp"
	"fmt"
	"unicode/utf8"

	"mrtools/internal/delegate"
	"mrtools/internal/record"
)

// assembler makes JSON of a nested column, from the levels of its leaves. A null or an empty array has one
// entry in each leaf below it, and any leaf tells the structure above it.
type assembler struct {
	root   *node
	chunks []*chunk
	err    error
}

// appendRows makes the cells of at most count rows. A null row is an empty cell.
func (a *assembler) appendRows(out *cells, count int) error {
	const enough = 256 << 10
	text := out.text[:0]
	for ; count > 0 && len(text) < enough && a.err == nil; count-- {
		for _, c := range a.chunks {
			if a.peek(c).rep != 0 {
				a.fail(errMisaligned)
			}
		}
		start := len(text)
		if a.peek(a.chunks[0]).def < a.root.def {
			a.skip(a.root)
		} else {
			text = a.appendValue(text, a.root)
		}
		out.spans = append(out.spans, span{uint32(start), uint32(len(text) - start)})
	}
	out.text = padded(text, len(text))
	return a.err
}

var errMisaligned = damaged("the columns of a nested value disagree")

func (a *assembler) fail(err error) { a.err = cmp.Or(a.err, err) }

func (a *assembler) chunkOf(l *leaf) *chunk { return a.chunks[l.index-a.root.leaves[0].index] }

// peek returns the levels of a chunk's next entry. At the end, and after an error, they are zero.
func (a *assembler) peek(c *chunk) levels {
	if len(c.spans) == 0 && c.left > 0 && a.err == nil {
		a.fail(c.fill())
	}
	if len(c.spans) == 0 || a.err != nil {
		return levels{}
	}
	i := len(c.buffer) - len(c.spans)
	return levels{c.defs[i], c.reps[i]}
}

// take returns the text of a chunk's next entry.
func (a *assembler) take(c *chunk) []byte {
	a.peek(c)
	if len(c.spans) == 0 || a.err != nil {
		a.fail(errFewRows)
		return nil
	}
	text := c.at(0)
	c.spans = c.spans[1:]
	return text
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
		return appendScalar(dst, a.take(first), n.leaves[0].kind)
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
		if dst = a.appendValue(dst, n.children[len(n.children)-1]); len(dst) > 2*record.MaxLine {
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

func appendScalar(dst, text []byte, kind delegate.Kind) []byte {
	if kind == delegate.Text || len(text) == 0 || kind == delegate.Number && text[len(text)-1] > '9' { // NaN or Inf
		return appendString(dst, text)
	}
	return append(dst, text...)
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
