package xlsx

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"unicode/utf16"

	"mrtools/internal/record"
)

// sharedStrings are the texts that cells name by number, as fields.
type sharedStrings struct {
	text []byte
	ends []uint32
}

func (s *sharedStrings) at(n int) (field []byte, ok bool) {
	switch {
	case n < 0 || n >= len(s.ends):
		return nil, false
	case n == 0:
		return s.text[:s.ends[0]], true
	}
	return s.text[s.ends[n-1]:s.ends[n]], true
}

func (w *workbook) readStrings(threads int) error {
	name := w.linked("sharedStrings")
	if name == "" {
		return nil
	}
	part, err := w.open(name, largestStrings)
	if err != nil {
		return err
	}
	defer part.Close()
	return parseChunks(part, "si", threads, parseStrings, func(more sharedStrings) error {
		for _, end := range more.ends {
			w.strings.ends = append(w.strings.ends, uint32(len(w.strings.text))+end)
		}
		w.strings.text = append(w.strings.text, more.text...)
		return nil
	})
}

func parseStrings(c *chunk) (found sharedStrings) {
	var text []byte
	for element := range c.all {
		if element.is("si") {
			text = c.appendString(text[:0])
			found.text = record.AppendValue(found.text, unescape(text))
			found.ends = append(found.ends, uint32(len(found.text)))
		}
	}
	return found
}

// appendString appends a string that may be in runs of several fonts. It leaves out the guide to its pronunciation.
func (c *chunk) appendString(text []byte) []byte {
	for element := range c.elements {
		if element.is("t") {
			text = c.appendText(text)
		} else if element.is("rPh") {
			c.appendText(nil)
		}
	}
	return text
}

var escapes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(_x[0-9A-Fa-f]{4}_)+`) })

// unescape reads the spelling of characters that XML cannot hold, such as _x000D_.
func unescape(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x")) {
		return text
	}
	return escapes().ReplaceAllFunc(text, func(run []byte) []byte {
		var units []uint16
		for escape := range slices.Chunk(run, len("_x000D_")) {
			unit, _ := strconv.ParseUint(string(escape[2:6]), 16, 16) // the pattern has checked it
			units = append(units, uint16(unit))
		}
		return []byte(string(utf16.Decode(units)))
	})
}
