package source

import "io"

// Convert is Decode for a piece from the middle of a text: it only makes it UTF-8.
func Convert(piece io.Reader, encoding string) (*Text, error) {
	t := &Text{Verbatim: true}
	return t, t.convert(&peeked{rest: piece}, encoding)
}
