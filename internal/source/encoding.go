package source

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mrtools/internal/delegate"
)

// transcode goes on with text of the named encoding, as UTF-8. Only mrcat has the tables.
func (t *Text) transcode(text io.Reader, name string) error {
	encoding, err := delegate.FindEncoding(name)
	if err != nil {
		return err
	}
	if encoding.Characters == "" {
		return t.continueWith(delegate.Transcode(text, name))
	}
	t.Reader, t.Verbatim = &replacementCheck{text: newByteDecoder(text, []rune(encoding.Characters)), encoding: name}, false
	return nil
}

// fromUTF16 goes on with the text after a byte order mark of UTF-16.
func (t *Text) fromUTF16(start *peeked, order unicode.Endianness) {
	start.head = start.head[len("\xff\xfe"):]
	t.Reader = transform.NewReader(start, NewStrictDecoder(unicode.UTF16(order, unicode.IgnoreBOM), markedEncoding))
	t.Verbatim, t.Marked = false, true
}

// replacementCheck refuses the replacement character, which no encoding of single bytes has.
type replacementCheck struct {
	text     io.Reader
	encoding string
	lines    int
	seam     []byte // the last bytes read, with which the character may start
}

func (c *replacementCheck) Read(p []byte) (int, error) {
	const overlap = len(replacement) - 1
	n, err := c.text.Read(p)
	good, _, isBad := bytes.Cut(p[:n], []byte(replacement))
	if c.seam = append(c.seam, p[:min(n, overlap)]...); bytes.Contains(c.seam, []byte(replacement)) {
		good, isBad = nil, true
	}
	c.lines += bytes.Count(good, []byte{'\n'})
	if isBad {
		return 0, notEncodedError(c.lines+1, c.encoding)
	}
	c.seam = append(c.seam, p[max(min(n, overlap), n-overlap):n]...)
	c.seam = append(c.seam[:0], c.seam[max(0, len(c.seam)-overlap):]...)
	return n, err
}
