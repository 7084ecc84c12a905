package record

// PicturePrefix starts a picture. A TAB, LF or CR inside a value would break its line, so Unicode's picture of
// it stands in: ␉, ␊ or ␍. That is the prefix followed by 0x80 plus the control character.
const PicturePrefix = "\xe2\x90"

func breaksLine(c byte) bool { return c == '\t' || c == '\n' || c == '\r' }

// AppendByte appends a byte of a value.
func AppendByte(out []byte, c byte) []byte {
	if breaksLine(c) {
		return append(out, PicturePrefix[0], PicturePrefix[1], 0x80+c)
	}
	return append(out, c)
}

// AppendValue appends a value as a field.
func AppendValue(out, value []byte) []byte {
	for i, c := range value {
		if c <= '\r' {
			out = append(out, value[:i]...)
			for _, c := range value[i:] {
				out = AppendByte(out, c)
			}
			return out
		}
	}
	return append(out, value...)
}

// NextByte returns the first byte of a field's value, and how many bytes of the field stand for it.
func NextByte(field []byte) (c byte, size int) {
	if len(field) >= 3 && string(field[:2]) == PicturePrefix && breaksLine(field[2]-0x80) {
		return field[2] - 0x80, 3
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
