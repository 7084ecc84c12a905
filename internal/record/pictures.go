package record

import "bytes"

// A TAB, LF or CR inside a value would break its line, so Unicode's picture of it stands in: ␉, ␊ or ␍. Where a
// value holds such a picture itself, or ␛, that gets a ␛ before it.
const (
	// PicturePrefix starts a picture. It is followed by 0x80 plus the control character.
	PicturePrefix = "\xe2\x90"

	escapePicture = "␛"
	pictureSize   = len(escapePicture)
)

func breaksLine(c byte) bool { return c == '\t' || c == '\n' || c == '\r' }

// needsEscape reports whether text starts with one of the four pictures that have a meaning.
func needsEscape(text []byte) bool {
	return len(text) >= pictureSize && string(text[:2]) == PicturePrefix && (breaksLine(text[2]-0x80) || text[2] == escapePicture[2])
}

// AppendByte appends a byte of a value.
func AppendByte(out []byte, c byte) []byte {
	if breaksLine(c) {
		return append(out, PicturePrefix[0], PicturePrefix[1], 0x80+c)
	}
	return append(out, c)
}

// AppendValue appends a value as a field.
func AppendValue(out, value []byte) []byte {
	for _, c := range value {
		if c <= '\r' || c == PicturePrefix[0] {
			return AppendText(out, EscapePictures(value))
		}
	}
	return append(out, value...)
}

// AppendText is AppendValue for a part of a line, whose pictures already stand for what they show.
func AppendText(out, text []byte) []byte {
	for i, c := range text {
		if c <= '\r' {
			out = append(out, text[:i]...)
			for _, c := range text[i:] {
				out = AppendByte(out, c)
			}
			return out
		}
	}
	return append(out, text...)
}

// HasPicture reports whether text may hold a picture.
func HasPicture(text []byte) bool { return bytes.Contains(text, []byte(PicturePrefix)) }

// EscapePictures returns text in which each picture stands for itself. That is a copy only if text has any.
func EscapePictures(text []byte) []byte {
	var escaped []byte
	for rest := text; ; {
		at := bytes.Index(rest, []byte(PicturePrefix))
		if at < 0 && escaped == nil {
			return text
		} else if at < 0 {
			return append(escaped, rest...)
		}
		escaped = append(escaped, rest[:at]...)
		if needsEscape(rest[at:]) {
			escaped = append(escaped, escapePicture...)
		}
		escaped, rest = append(escaped, PicturePrefix...), rest[at+len(PicturePrefix):]
	}
}

// NextByte returns the first byte of a field's value, and how many bytes of the field stand for it.
func NextByte(field []byte) (c byte, size int) {
	switch {
	case !needsEscape(field):
	case field[2] != escapePicture[2]:
		return field[2] - 0x80, pictureSize
	case needsEscape(field[pictureSize:]): // the picture's other two bytes are like any
		return PicturePrefix[0], pictureSize + 1
	}
	return field[0], 1
}

// Value returns the text that a field stands for.
func Value(field string) string {
	var value []byte
	for rest := []byte(field); len(rest) > 0; {
		c, size := NextByte(rest)
		value, rest = append(value, c), rest[size:]
	}
	return string(value)
}

// QuotedEmpty stands in a line for the "" of CSV, on its way from an input whose Dialect MarksEmpty to CSV again:
// databases load that as a text, and an empty field as NULL. It is no text in any encoding, and it is as long as
// the quotes that it replaces. To all but the output the field is empty.
const QuotedEmpty = "\x01\xff"

// Unmarked returns a field, or nothing if that is QuotedEmpty.
func (d *Dialect) Unmarked(field []byte) []byte {
	if d.MarksEmpty && string(field) == QuotedEmpty {
		return field[:0]
	}
	return field
}
