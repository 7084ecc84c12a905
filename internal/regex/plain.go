package regex

import (
	"bytes"
	"io"

	"mrtools/internal/record"
)

// contextAfter is context for the last character of a text that is not empty.
func contextAfter(text []byte) rune {
	last := text[len(text)-1]
	if last == 0x80+'\n' && bytes.HasSuffix(text[:len(text)-1], []byte(record.PicturePrefix)) {
		return '\n'
	}
	return context(rune(last))
}

// characterReader gives package regexp the characters of a text.
type characterReader struct {
	lead rune // if it is not 0, it comes first, as one byte
	text []byte
}

func (c *characterReader) ReadRune() (r rune, size int, err error) {
	switch {
	case c.lead != 0:
		r, size, c.lead = c.lead, 1, 0
	case len(c.text) == 0:
		err = io.EOF
	default:
		r, size = record.NextCharacter(c.text)
		c.text = c.text[size:]
	}
	return r, size, err
}

// findPlainly is Matcher.find by package regexp.
func (p *Pattern) findPlainly(text []byte, from int) []int {
	if from == 0 && !bytes.Contains(text, []byte(record.PicturePrefix)) {
		return p.plain.FindSubmatchIndex(text)
	} else if from == 0 {
		return p.plain.FindReaderSubmatchIndex(&characterReader{text: text})
	}
	match := p.resumed.FindReaderSubmatchIndex(&characterReader{contextAfter(text[:from]), text[from:]})
	if match == nil {
		return nil
	}
	for i, at := range match {
		if at >= 0 {
			match[i] = from + at - 1
		}
	}
	return match[2:]
}
