package expr

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math"
	"unicode"
	"unicode/utf8"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/memory"
)

// makeTexts is a step that makes a text from each of its first argument's. f appends it, and may give up once
// dst is longer than the step has room for.
func (s *step) makeTexts(f func(dst, text []byte, i int) []byte) {
	texts := &s.in[0].texts
	data, spans := s.newTexts()
	for i := 0; i < len(spans) && len(data) <= s.room; i++ {
		from := len(data)
		data = f(data, texts.At(i), i)
		spans[i] = Span{uint32(from), uint32(len(data))}
	}
	s.endTexts(data)
}

// cutTexts is a step that takes a part of each of its first argument's texts.
func (s *step) cutTexts(f func(text []byte, i int) (from, to int)) {
	texts := &s.in[0].texts
	out := s.newSpans(texts.Data)
	for i, span := range texts.Spans {
		from, to := f(texts.Data[span.From:span.To], i)
		out[i] = Span{span.From + uint32(from), span.From + uint32(to)}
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
			data = appendSpan(data, in.texts.Data, in.texts.Spans[i])
		}
		spans[i] = Span{uint32(from), uint32(len(data))}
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
func length(text []byte) int {
	if isASCII(text) {
		return len(text)
	}
	return utf8.RuneCount(text)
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
		trimmed := bytes.TrimSpace(text)
		if len(trimmed) == 0 {
			return 0, 0
		}
		from = cap(text) - cap(trimmed)
		return from, from + len(trimmed)
	})
}

var (
	errPosition  = hint.With(errors.New("needs a position that is a whole number, and not 0"), "the first is 1, and the last is -1")
	errLength    = errors.New("needs a length that is a whole number, and not negative")
	errSeparator = errors.New("needs a separator that is not empty")
)

// count returns a whole number that is a position or a length. One beyond any text stands for all such.
func count(n decimal.Number) (count int, ok bool) {
	if units, scale, small := n.Trim().Small(); small {
		return int(min(max(units, -math.MaxInt32), math.MaxInt32)), scale == 0
	}
	whole := n.Round(0, decimal.Down)
	if units, _, small := whole.Small(); small && magnitude(units) < math.MaxInt32 {
		return int(units), whole.Compare(n) == 0
	}
	return n.Sign() * math.MaxInt32, whole.Compare(n) == 0
}

func checkPosition(n int) error {
	if n == 0 {
		return errPosition
	}
	return nil
}

func checkLength(n int) error {
	if n < 0 {
		return errLength
	}
	return nil
}

// checkCount returns an argument that is a position or a length, and refuses a bad constant.
func (c *call) checkCount(v *value, check func(int) error, bad int) (*node, error) {
	n := c.number(v)
	if whole, ok := count(n.number); n.isConstant && !n.isEmpty && (!ok || check(whole) != nil) {
		return nil, mistakef(v.at, "", "%s %w", c.name, check(bad))
	}
	return n, nil
}

// countAt returns the position or length in a step's argument. If it is empty or bad, the result is to be empty.
func (s *step) countAt(i, arg int, check func(int) error, bad int) (n int, ok bool) {
	numbers := &s.in[arg].numbers
	if numbers.isEmpty(i) {
		return 0, false
	}
	if numbers.Wide == nil && numbers.Scale == 0 {
		n = int(numbers.Units[i])
	} else if n, ok = count(numbers.At(i)); !ok {
		n = bad
	}
	if err := check(n); err != nil {
		s.fail(i, err)
		return 0, false
	}
	return n, true
}

func checkSubstring(c *call) (*value, error) {
	from, err := c.checkCount(c.args[1], checkPosition, 0)
	most := c.whole(math.MaxInt32)
	if err == nil && len(c.args) > 2 {
		most, err = c.checkCount(c.args[2], checkLength, -1)
	}
	if err != nil {
		return nil, err
	}
	return textual(c.apply(textForm, substring, c.text(c.args[0]), from, most)), nil
}

func substring(s *step) {
	s.cutTexts(func(text []byte, i int) (from, to int) {
		position, hasPosition := s.countAt(i, 1, checkPosition, 0)
		most, hasLength := s.countAt(i, 2, checkLength, -1)
		if !hasPosition || !hasLength {
			return 0, 0
		}
		skipped := position - 1
		if position < 0 {
			skipped = max(0, length(text)+position)
		}
		if isASCII(text[:min(len(text), skipped+most)]) {
			return min(len(text), skipped), min(len(text), skipped+most)
		}
		from = sizeOfCharacters(text, skipped)
		return from, from + sizeOfCharacters(text[from:], most)
	})
}

func sizeOfCharacters(text []byte, count int) (size int) {
	for ; count > 0 && size < len(text); count-- {
		_, one := utf8.DecodeRune(text[size:])
		size += one
	}
	return size
}

func checkSplit(c *call) (*value, error) {
	position, err := c.checkCount(c.args[2], checkPosition, 0)
	separator := c.text(c.args[1])
	if separator.isConstant && separator.text == "" {
		err = mistakef(c.args[1].at, "for single characters, use substr", "split %w", errSeparator)
	}
	if err != nil {
		return nil, err
	}
	return textual(c.apply(textForm, split, c.text(c.args[0]), separator, position)), nil
}

func split(s *step) {
	s.cutTexts(func(text []byte, i int) (from, to int) {
		separator := s.in[1].texts.At(i)
		position, ok := s.countAt(i, 2, checkPosition, 0)
		if ok && len(separator) == 0 {
			s.fail(i, errSeparator)
			return 0, 0
		} else if position < 0 {
			position += bytes.Count(text, separator) + 2
		}
		for ; position > 0; position-- {
			size := bytes.Index(text[from:], separator)
			switch {
			case position == 1 && size < 0:
				return from, len(text)
			case position == 1:
				return from, from + size
			case size < 0:
				return 0, 0
			}
			from += size + len(separator)
		}
		return 0, 0
	})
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
