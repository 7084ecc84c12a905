package schema

import (
	"bytes"

	"github.com/go-faster/jx"

	"mrtools/internal/decimal"
)

// IsString reports whether a field of this type is written to JSON as a string. Any other stands for itself, or for
// null if it is empty.
func (t Type) IsString(field []byte) bool {
	switch t {
	case JSON, Record, Number:
		return false
	case Text, Time:
		return true
	case Literal:
		return len(field) > 0 && !isSafeNumber(field) && (field[0] == '"' || !jx.Valid(field))
	}
	return !isSafeNumber(field)
}

// isSafeNumber reports whether a field is a plain number that readers who use floats will not change.
// Codes such as 007 or 1e5, and ids of more than 15 digits, stay strings.
func isSafeNumber(field []byte) bool {
	whole, rest := decimal.CutDigits(bytes.TrimPrefix(field, []byte("-")))
	var fraction []byte
	if len(rest) > 1 && rest[0] == '.' {
		fraction, rest = decimal.CutDigits(rest[1:])
	}
	if len(rest) > 0 || len(whole) == 0 || len(whole) > 1 && whole[0] == '0' {
		return false
	}
	if whole[0] == '0' {
		whole, fraction = nil, bytes.TrimLeft(fraction, "0")
	}
	return len(whole)+len(fraction) <= 15 && len(field) < 300
}

// Tagged is added to the type of a column in which a value of another type ends in a tag that says so. So keys and
// computed values of JSON keep their own types, and yet sort and hash as their plain text does where all have one type.
const Tagged Type = 1 << 7

const stringTag, literalTag = 1, 2

// AppendTagged appends a field for a Tagged column of this type.
func (t Type) AppendTagged(out, field []byte, isString bool) []byte {
	out = append(out, field...)
	endsLikeTag := len(field) > 0 && (field[len(field)-1] == stringTag || field[len(field)-1] == literalTag)
	switch {
	case t.IsString(field) == isString && !endsLikeTag:
		return out
	case isString:
		return append(out, stringTag)
	}
	return append(out, literalTag)
}

// Untag returns a field without any tag, and its own type.
func (t Type) Untag(field []byte) ([]byte, Type) {
	if last := len(field) - 1; t&Tagged != 0 && last >= 0 {
		switch field[last] {
		case stringTag:
			return field[:last], Text
		case literalTag:
			return field[:last], JSON
		}
	}
	return field, t &^ Tagged
}
