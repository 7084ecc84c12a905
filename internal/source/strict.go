package source

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"mrtools/internal/hint"
)

// replacement is what a decoder writes for bytes that mean nothing. To let it pass would make different values equal.
const replacement = string(utf8.RuneError)

const markedEncoding = "UTF-16, which its first bytes promise"

func notEncodedError(line int, name string) error {
	remedy := "give --encoding the one that the file was saved in; or drop such bytes, with iconv -c"
	if name == markedEncoding { // which --encoding does not overrule
		remedy = "drop such bytes, with iconv -c -f utf-16 -t utf-8; if the first two bytes are no byte order mark, give --raw"
	}
	return refusal{hint.Errorf(remedy, "line %d has bytes that are not %s", line, name)}
}

// NewStrictDecoder returns a decoder that refuses the bytes which mean nothing in an encoding.
func NewStrictDecoder(from encoding.Encoding, name string) transform.Transformer {
	d := &strictDecoder{Transformer: from.NewDecoder(), name: name}
	if spelled, err := from.NewEncoder().Bytes([]byte(replacement)); err == nil {
		d.spelled = spelled
	}
	return d
}

type strictDecoder struct {
	transform.Transformer
	name    string
	spelled []byte // the replacement character, if the encoding has it; none that has is stateful
	lines   int
}

func (d *strictDecoder) Transform(dst, src []byte, atEOF bool) (size, used int, err error) {
	size, used, err = d.Transformer.Transform(dst, src, atEOF)
	good := d.goodLength(dst[:size], src)
	d.lines += bytes.Count(dst[:good], []byte{'\n'})
	if good < size {
		return good, 0, notEncodedError(d.lines+1, d.name)
	}
	return size, used, err
}

// goodLength returns how much of a text comes before the first replacement that its source does not hold.
func (d *strictDecoder) goodLength(text, source []byte) int {
	for rest := text; ; {
		before, after, found := bytes.Cut(rest, []byte(replacement))
		if !found {
			return len(text)
		}
		if d.spelled != nil { // with no room for more, the decoder stops at the bytes in question
			_, used, _ := d.Transformer.Transform(before, source, false)
			source = source[used:]
		}
		if d.spelled == nil || !bytes.HasPrefix(source, d.spelled) {
			return len(text) - len(rest) + len(before)
		}
		rest, source = after, source[len(d.spelled):]
	}
}
