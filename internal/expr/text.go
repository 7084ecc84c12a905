package expr

import (
	"bytes"
	"encoding/hex"
	"unicode"
	"unicode/utf8"

	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/vector"
)

// makeTexts is a step that makes a text from each of its first argument's. f appends it, and may give up once
// dst is longer than the step has room for.
func (s *step) makeTexts(f func(dst, text []byte, i int) []byte) {
	texts := &s.in[0].texts
	data, spans := s.newTexts()
	for i := 0; i < len(spans) && len(data) <= s.room; i++ {
		from := len(data)
		data = f(data, texts.At(i), i)
		spans[i] = Span{From: uint32(from), To: uint32(len(data))}
	}
	s.endTexts(data)
}

// cutTexts is a step that takes a part of each of its first argument's texts.
func (s *step) cutTexts(f func(text []byte, i int) (from, to int)) {
	texts := &s.in[0].texts
	out := s.newSpans(texts.Data)
	for i, span := range texts.Spans {
		from, to := f(texts.Data[span.From:span.To], i)
		out[i] = Span{From: span.From + uint32(from), To: span.From + uint32(to)}
	}
}

func concatenate(s *step) {
	for _, in := range s.in {
		if !s.spendOn(&in.texts) {
			return
		}
	}
	data, spans := s.newTexts()
	for i := range spans {
		from := len(data)
		for _, in := range s.in {
			data = vector.AppendSpan(data, in.texts.Data, in.texts.Spans[i])
		}
		spans[i] = Span{From: uint32(from), To: uint32(len(data))}
	}
	s.endUncounted(data)
}

const highBits = 0x8080808080808080

// isASCII is for a text that padding follows.
func isASCII(text []byte) bool {
	var all uint64
	for i := 0; i < len(text); i += 8 {
		all |= memory.Word(text, i) << (8 * uint(max(0, 8-(len(text)-i))) & 63)
	}
	return all&highBits == 0
}

// length counts characters. A byte that is no part of one counts as one.
func length(text []byte) (count int) {
	if isASCII(text) {
		return len(text)
	} else if !record.HasPicture(text) {
		return utf8.RuneCount(text)
	}
	for ; len(text) > 0; count++ {
		text = text[sizeOfCharacters(text, 1):]
	}
	return count
}

func countCharacters(s *step) {
	out := s.newUnits(0, 0)
	for i := range out {
		out[i] = int64(length(s.in[0].texts.At(i)))
		s.out.numbers.Bound |= uint64(out[i])
	}
}

func lower(s *step) { changeCase(s, 'A', unicode.ToLower) }
func upper(s *step) { changeCase(s, 'a', unicode.ToUpper) }

// changeCase changes the 26 letters from first on, and others as change says.
func changeCase(s *step, first byte, change func(rune) rune) {
	s.makeTexts(func(dst, text []byte, _ int) []byte {
		if isASCII(text) {
			from := len(dst)
			dst = append(dst, text...)
			for i, c := range text {
				dst[from+i] = c ^ bit(c-first < 26)<<5
			}
			return dst
		}
		for len(text) > 0 {
			r, size := utf8.DecodeRune(text)
			if r == utf8.RuneError {
				dst = append(dst, text[:size]...)
			} else {
				dst = utf8.AppendRune(dst, change(r))
			}
			text = text[size:]
		}
		return dst
	})
}

func trim(s *step) {
	s.cutTexts(func(text []byte, _ int) (from, to int) {
		trimmed := trimSpace(text)
		if len(trimmed) == 0 {
			return 0, 0
		}
		from = cap(text) - cap(trimmed)
		return from, from + len(trimmed)
	})
}

func checkReplace(c *call) (*value, error) {
	text, old := c.alike(c.text(c.args[0]), c.text(c.args[1]))
	return textual(c.apply(textForm, replace, text, old, c.text(c.args[2]))), nil
}

func replace(s *step) {
	s.makeTexts(func(dst, text []byte, i int) []byte {
		old, with := s.in[1].texts.At(i), s.in[2].texts.At(i)
		for len(old) > 0 && len(dst) <= s.room {
			before, after, found := bytes.Cut(text, old)
			if !found {
				break
			}
			dst, text = append(append(dst, before...), with...), after
		}
		return append(dst, text...)
	})
}

func checkURLDecode(c *call) (*value, error) {
	return textual(c.node(operation{name: c.name, form: textForm, label: c.label, mayBreakLine: true, run: decodeURL}, c.text(c.args[0]))), nil
}

// decodeURL leaves alone a % that starts no escape, where package url would refuse all of the text.
func decodeURL(s *step) {
	s.makeTexts(func(dst, text []byte, _ int) []byte {
		for i := 0; i < len(text); i++ {
			c := [1]byte{text[i]}
			if c[0] == '+' {
				c[0] = ' '
			} else if c[0] == '%' && i+2 < len(text) {
				n, _ := hex.Decode(c[:], text[i+1:i+3])
				i += 2 * n
			}
			dst = append(dst, c[0])
		}
		return dst
	})
}
