package record

import "unicode/utf8"

// NextCharacter is utf8.DecodeRune, but takes a picture for what it shows.
func NextCharacter(text []byte) (r rune, size int) {
	c, size := NextByte(text)
	if c < utf8.RuneSelf {
		return rune(c), size
	}
	escape := size - 1 // before a picture that stands for itself
	r, size = utf8.DecodeRune(text[escape:])
	return r, escape + size
}
