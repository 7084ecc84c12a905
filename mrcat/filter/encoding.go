package filter

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/transform"

	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/source"
)

// otherNames are those of Windows, Python and iconv that neither browsers nor IANA know.
var otherNames = map[string]string{
	"cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr", "cp950": "big5", "cp874": "windows-874", "cp65001": "utf-8",
	"latin-1": "latin1", "mac-roman": "macintosh", "macroman": "macintosh", "utf-8-sig": "utf-8", "eucjp": "euc-jp", "euckr": "euc-kr",
	"utf16le": "utf-16le", "utf-16-le": "utf-16le", "utf16be": "utf-16be", "utf-16-be": "utf-16be",
}

func findEncoding(name string) (encoding.Encoding, error) {
	found, _ := ianaindex.IANA.Encoding(name) // it has the code pages of DOS and EBCDIC
	for _, spelling := range []string{strings.ReplaceAll(strings.ToLower(name), "_", "-"), name} {
		if ofBrowsers, err := htmlindex.Get(cmp.Or(otherNames[spelling], spelling)); err == nil {
			found = ofBrowsers
		}
	}
	if found == nil || found == encoding.Replacement {
		return nil, hint.Errorf("give a name that web pages use, such as windows-1252, iso-8859-2, shift_jis, gbk or utf-16le", "unknown encoding %q", name)
	}
	return found, nil
}

// Characters lets a tool convert the simple encodings by itself, which saves two trips through a pipe.
func Characters(name string) (characters string, err error) {
	from, err := findEncoding(name)
	if table, isSingleByte := from.(*charmap.Charmap); isSingleByte {
		for c := range 256 {
			characters += string(table.DecodeByte(byte(c)))
		}
	}
	return characters, err
}

// Transcode writes text of the named encoding as UTF-8.
func Transcode(out io.Writer, text io.Reader, name string) error {
	from, err := findEncoding(name)
	if err != nil {
		return err
	}
	return convert(out, text, source.NewStrictDecoder(from, name))
}

// mostGrowth is how many bytes of UTF-8 one byte can become.
const mostGrowth = 3

// convert writes whole characters, and at once: a live stream may pause after any line.
func convert(out io.Writer, text io.Reader, decoder transform.Transformer) error {
	pending, converted := make([]byte, 0, record.BlockSize), make([]byte, mostGrowth*record.BlockSize)
	for ended := false; !ended; {
		n, err := text.Read(pending[len(pending):cap(pending)])
		if ended = errors.Is(err, io.EOF); err != nil && !ended {
			return err
		}
		pending = pending[:len(pending)+n]
		size, used, err := decoder.Transform(converted, pending, ended)
		if err != nil && (ended || !errors.Is(err, transform.ErrShortSrc)) {
			return err
		}
		if _, err := out.Write(converted[:size]); err != nil {
			return err
		}
		pending = append(pending[:0], pending[used:]...)
	}
	return nil
}
