package mrmap

// A TAB, LF or CR inside a value would break its line, so Unicode's picture of it stands in: ␉, ␊ or ␍.
// A picture is picturePrefix followed by 0x80 plus the control character.
const picturePrefix = "\xe2\x90"

func breaksLine(c byte) bool { return c == '\t' || c == '\n' || c == '\r' }

// appendByte appends a byte of a value.
func appendByte(out []byte, c byte) []byte {
	if breaksLine(c) {
		return append(out, picturePrefix[0], picturePrefix[1], 0x80+c)
	}
	return append(out, c)
}

// appendValue appends a value as a field.
func appendValue(out, value []byte) []byte {
	for i, c := range value {
		if c <= '\r' {
			out = append(out, value[:i]...)
			for _, c := range value[i:] {
				out = appendByte(out, c)
			}
			return out
		}
	}
	return append(out, value...)
}

// nextByte returns the first byte of a field's value, and how many bytes of the field stand for it.
func nextByte(field []byte) (c byte, size int) {
	if len(field) >= 3 && string(field[:2]) == picturePrefix && breaksLine(field[2]-0x80) {
		return field[2] - 0x80, 3
	}
	return field[0], 1
}
