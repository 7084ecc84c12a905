package xlsx

import (
	"encoding/xml"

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
	for token := c.next(); token != nil; token = c.next() {
		if element, ok := token.(xml.StartElement); ok && element.Name.Local == "si" {
			text = c.appendString(text[:0])
			found.text = record.AppendValue(found.text, unescape(text))
			found.ends = append(found.ends, uint32(len(found.text)))
		}
	}
	return found
}
