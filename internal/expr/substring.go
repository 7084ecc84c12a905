package expr

import (
	"bytes"
	"errors"
	"math"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/record"
)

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
	if numbers.IsEmpty(i) {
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
		_, one := record.NextCharacter(text[size:])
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
	text, separator := c.alike(c.text(c.args[0]), separator)
	return textual(c.apply(textForm, split, text, separator, position)), nil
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
