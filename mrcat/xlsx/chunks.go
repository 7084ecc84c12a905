package xlsx

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"unicode/utf16"

	"mrtools/internal/memory"
)

const chunkSize = 256 * memory.KiB

// chunk is a run of whole elements of a long part, such as rows, which one thread parses.
type chunk struct {
	decoder *xml.Decoder
	opened  int   // how many more elements it has opened than closed
	err     error // of the XML
}

// next returns the next token, or nil at the end and after a fault.
func (c *chunk) next() xml.Token {
	if c.err != nil {
		return nil
	}
	token, err := c.decoder.RawToken()
	switch token.(type) {
	case xml.StartElement:
		c.opened++
	case xml.EndElement:
		c.opened--
	}
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok { // its line number counts from the chunk
		c.err = damaged(fmt.Errorf("bad XML: %s", syntax.Msg))
	} else if err != nil && !errors.Is(err, io.EOF) {
		c.err = damaged(err)
	}
	return token
}

// children calls visit for each element in the one that has just started, and returns at its end.
// An element that visit leaves unread is looked into.
func (c *chunk) children(visit func(xml.StartElement)) {
	for depth := c.opened; c.opened >= depth; {
		switch token := c.next().(type) {
		case nil:
			return
		case xml.StartElement:
			visit(token)
		}
	}
}

// appendText appends the text of the element that has just started.
func (c *chunk) appendText(text []byte) []byte {
	for depth := c.opened; c.opened >= depth; {
		switch token := c.next().(type) {
		case nil:
			return text
		case xml.CharData:
			text = append(text, token...)
		}
	}
	return text
}

// appendString appends a string that may be in runs of several fonts. It leaves out the guide to its pronunciation.
func (c *chunk) appendString(text []byte) []byte {
	c.children(func(element xml.StartElement) {
		switch element.Name.Local {
		case "t":
			text = c.appendText(text)
		case "rPh":
			c.appendText(nil)
		}
	})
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

// parseChunks cuts a part after the ends of some element, parses the chunks side by side, and uses the results in order.
func parseChunks[T any](part io.Reader, element string, threads int, parse func(*chunk) T, use func(T) error) error {
	type job struct {
		chunk
		result T
		done   sync.WaitGroup
	}
	var jobs []*job
	var pending []byte
	opened := 0
	for ended := false; !ended || len(jobs) > 0; {
		if !ended && len(jobs) <= threads {
			text, rest, err := cutChunk(part, pending, element)
			if pending, ended = rest, errors.Is(err, io.EOF); err != nil && !ended {
				return err
			}
			j := &job{chunk: chunk{decoder: xml.NewDecoder(bytes.NewReader(text))}}
			j.done.Go(func() { j.result = parse(&j.chunk) })
			jobs = append(jobs, j)
			continue
		}
		j := jobs[0]
		if j.done.Wait(); j.err != nil {
			return j.err
		}
		if err := use(j.result); err != nil {
			return err
		}
		jobs, opened = jobs[1:], opened+j.opened
	}
	if opened != 0 {
		return damaged(errors.New("bad XML: an element is not closed"))
	}
	return nil
}

// cutChunk reads on from pending to the last end of an element that is near. With the last chunk comes io.EOF.
func cutChunk(part io.Reader, pending []byte, element string) (text, rest []byte, err error) {
	buffer := bytes.NewBuffer(append(make([]byte, 0, len(pending)+chunkSize+bytes.MinRead), pending...))
	for buffer.Len() < largestOther {
		n, err := buffer.ReadFrom(io.LimitReader(part, int64(max(chunkSize, buffer.Len()))))
		if err != nil {
			return nil, nil, damaged(err)
		} else if n == 0 {
			return buffer.Bytes(), nil, io.EOF
		}
		if end := lastEnd(buffer.Bytes(), element); end > 0 {
			return buffer.Bytes()[:end], buffer.Bytes()[end:], nil
		}
	}
	return nil, nil, fmt.Errorf("a row or a text is larger than the limit of %d MiB", largestOther/memory.MiB)
}

// lastEnd returns the offset after the last end tag of an element, or after its last empty one. That is 0 if there is none.
func lastEnd(text []byte, element string) int {
	for end := len(text); ; {
		start := bytes.LastIndexByte(text[:end], '<')
		if start < 0 {
			return 0
		}
		tag, _, isWhole := bytes.Cut(text[start+1:end], []byte(">"))
		name, _, _ := bytes.Cut(bytes.Trim(tag, "/"), []byte(" "))
		isEnd := bytes.HasPrefix(tag, []byte("/")) || bytes.HasSuffix(tag, []byte("/"))
		if isWhole && isEnd && string(name[bytes.IndexByte(name, ':')+1:]) == element {
			return start + len(tag) + len("<>")
		}
		end = start
	}
}
