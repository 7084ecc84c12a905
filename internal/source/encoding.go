package source

import (
	"bytes"
	"io"
	"unicode/utf8"

	"mrtools/internal/delegate"
	"mrtools/internal/hint"
)

// transcode goes on with text of the named encoding, as UTF-8. Only mrcat has the tables.
func (t *Text) transcode(text io.Reader, name string) error {
	encoding, err := delegate.FindEncoding(name)
	if err != nil {
		return err
	}
	if encoding.Characters != "" {
		t.Reader, t.Verbatim = newByteDecoder(text, []rune(encoding.Characters)), false
	} else if err := t.continueWith(delegate.Transcode(text, name)); err != nil {
		return err
	}
	if !encoding.HasReplacement {
		t.Reader = &replacementCheck{text: t.Reader, encoding: name}
	}
	return nil
}

// replacementCheck refuses U+FFFD. A decoder writes it for bytes that mean nothing, which would make different values equal.
type replacementCheck struct {
	text     io.Reader
	encoding string
	lines    int
	seam     []byte // the last bytes read, with which the character may start
}

func (c *replacementCheck) Read(p []byte) (int, error) {
	const replacement = string(utf8.RuneError)
	const overlap = len(replacement) - 1
	n, err := c.text.Read(p)
	good, _, isBad := bytes.Cut(p[:n], []byte(replacement))
	if c.seam = append(c.seam, p[:min(n, overlap)]...); bytes.Contains(c.seam, []byte(replacement)) {
		good, isBad = nil, true
	}
	c.lines += bytes.Count(good, []byte{'\n'})
	if isBad {
		return 0, hint.Errorf("give --encoding the one that the file was saved in", "line %d has bytes that are not %s", c.lines+1, c.encoding)
	}
	c.seam = append(c.seam, p[max(min(n, overlap), n-overlap):n]...)
	c.seam = append(c.seam[:0], c.seam[max(0, len(c.seam)-overlap):]...)
	return n, err
}
