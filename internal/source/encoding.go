package source

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mrtools/internal/delegate"
)

// transcode goes on with text of the named encoding, as UTF-8. Only mrcat has the tables.
func (t *Text) transcode(text io.Reader, name string) error {
	characters, err := delegate.Characters(name)
	if err != nil {
		return err
	}
	if characters == "" {
		return t.continueWith(delegate.Transcode(text, name))
	}
	t.Reader, t.Verbatim = newByteReader(text, []rune(characters), name), false
	return nil
}

// fromUTF16 goes on with the text after a byte order mark of UTF-16.
func (t *Text) fromUTF16(start *peeked, order unicode.Endianness) {
	start.head = start.head[len("\xff\xfe"):]
	t.Reader = transform.NewReader(start, NewStrictDecoder(unicode.UTF16(order, unicode.IgnoreBOM), markedEncoding))
	t.Verbatim, t.Marked = false, true
}
