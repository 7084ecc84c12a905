package expr

import (
	"bytes"
	"strings"
	"unicode"

	"mrtools/internal/record"
)

// A field holds the picture of a TAB, LF or CR, and a constant or a function may give the character itself. Most
// functions do the same with either, so pictures are turned back only where it matters.

// characters returns texts with each picture turned into what it shows. $0 stays as it is in the file.
func (p *Program) characters(texts *node) *node {
	if texts.name == wholeLineName {
		return texts
	}
	return p.sameColumn(operation{name: "characters", run: showCharacters, mayBreakLine: true}, texts)
}

// alike returns two texts in which equal characters are equal bytes.
func (p *Program) alike(a, b *node) (*node, *node) {
	if isPlain(a) || isPlain(b) || !a.mayBreakLine && !b.mayBreakLine {
		return a, b
	}
	return p.characters(a), p.characters(b)
}

func isPlain(n *node) bool {
	return n.isConstant && !n.mayBreakLine && !strings.Contains(n.text, record.PicturePrefix)
}

func showCharacters(s *step) {
	texts := &s.in[0].texts
	if s.node.isColumn && s.linesLackPictures() {
		s.out.texts = *texts
		return
	}
	for i := range texts.Spans {
		if text := texts.At(i); !isASCII(text) && bytes.Contains(text, []byte(record.PicturePrefix)) {
			data, spans := s.newTexts()
			for i := range spans {
				from := len(data)
				data = appendCharacters(data, texts.At(i))
				spans[i] = Span{From: uint32(from), To: uint32(len(data))}
			}
			s.endUncounted(data)
			return
		}
	}
	s.out.texts = *texts
}

// linesLackPictures looks at all of the step's lines in one pass. It says no if they are too long for that to be quicker.
func (s *step) linesLackPictures() bool {
	const longestLine = 256
	t, rows := s.table, s.scope.rows
	if len(rows) == 0 || t.Block == nil || t.Block.Vectors != nil {
		return false
	}
	lines := t.Data[t.Starts[t.Rows[rows[0]]]:t.Starts[t.Rows[rows[len(rows)-1]+1]]]
	return len(lines) <= longestLine*len(rows) && bytes.IndexByte(lines, record.PicturePrefix[0]) < 0
}

// appendCharacters leaves a picture that stands for itself with its escape, since the result may become a field again.
func appendCharacters(dst, field []byte) []byte {
	for len(field) > 0 {
		c, size := record.NextByte(field)
		if c < ' ' {
			dst = append(dst, c)
		} else {
			dst = append(dst, field[:size]...)
		}
		field = field[size:]
	}
	return dst
}

// trimSpace is bytes.TrimSpace, for which a picture is a space too.
func trimSpace(text []byte) []byte {
	if text = bytes.TrimSpace(text); !record.HasPicture(text) {
		return text
	}
	from, to := -1, 0
	for at := 0; at < len(text); {
		r, size := record.NextCharacter(text[at:])
		if !unicode.IsSpace(r) {
			to = at + size
			if from < 0 {
				from = at
			}
		}
		at += size
	}
	return text[max(from, 0):to]
}
