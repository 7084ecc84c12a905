package filter

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/transform"

	"mrtools/internal/hint"
	"mrtools/internal/record"
)

const replacement = "\ufffd"

// otherNames are those of Windows, Python and iconv that neither browsers nor IANA know.
var otherNames = map[string]string{
	"cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr", "cp950": "big5", "cp874": "windows-874", "cp65001": "utf-8",
	"latin-1": "latin1", "mac-roman": "macintosh", "macroman": "macintosh", "utf-8-sig": "utf-8", "eucjp": "euc-jp", "euckr": "euc-kr",
	"utf16le": "utf-16le", "utf-16-le": "utf-16le", "utf16be": "utf-16be", "utf-16-be": "utf-16be",
}

// findEncoding returns nil for a name that is unknown.
func findEncoding(name string) encoding.Encoding {
	for _, spelling := range []string{name, strings.ReplaceAll(strings.ToLower(name), "_", "-")} {
		if found, err := htmlindex.Get(cmp.Or(otherNames[spelling], spelling)); err == nil {
			return found
		}
	}
	found, _ := ianaindex.IANA.Encoding(name) // it has the code pages of DOS and EBCDIC
	return found
}

// Transcode writes text of the named encoding as UTF-8.
func Transcode(out io.Writer, text io.Reader, name string) error {
	from := findEncoding(name)
	if from == nil || from == encoding.Replacement {
		return hint.Errorf("give a name that web pages use, such as windows-1252, iso-8859-2, shift_jis, gbk or utf-16le", "unknown encoding %q", name)
	}
	// A decoder writes U+FFFD for bytes that mean nothing, which would make different values equal.
	// Where the encoding has that character, it may be the text's own.
	if _, err := from.NewEncoder().String(replacement); err != nil {
		out = &replacementCheck{out: out, encoding: name}
	}
	return convert(out, text, newDecoder(from))
}

// mostGrowth is how many bytes of UTF-8 one byte can become.
const mostGrowth = 3

// convert writes whole characters, and at once: a live stream may pause after any line.
func convert(out io.Writer, text io.Reader, decoder transform.Transformer) error {
	source, converted := make([]byte, 0, record.BlockSize), make([]byte, mostGrowth*record.BlockSize+len(stepRoom{}))
	for ended := false; !ended; {
		n, err := text.Read(source[len(source):cap(source)])
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return err
		}
		source = source[:len(source)+n]
		size, used, err := decoder.Transform(converted, source, ended)
		if err != nil && (ended || !errors.Is(err, transform.ErrShortSrc)) {
			return err
		}
		if _, err := out.Write(converted[:size]); err != nil {
			return err
		}
		source = append(source[:0], source[used:]...)
	}
	return nil
}

type replacementCheck struct {
	out      io.Writer
	encoding string
	lines    int
}

func (c *replacementCheck) Write(p []byte) (int, error) {
	good, _, bad := bytes.Cut(p, []byte(replacement))
	c.lines += bytes.Count(good, []byte{'\n'})
	if bad {
		return 0, hint.Errorf("give --encoding the one that the file was saved in", "line %d has bytes that are not %s", c.lines+1, c.encoding)
	}
	return c.out.Write(p)
}
