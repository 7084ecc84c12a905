package xlsx

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf8"
)

// chunk is a run of whole elements of a long part, such as rows, which one thread parses.
// encoding/xml allocates for every name and value, and so takes five times as long over a sheet.
type chunk struct {
	rest    []byte
	opened  int   // how many more elements it has opened than closed
	isEmpty bool  // the element that has just started has no end tag
	err     error // the first fault
}

// tag is the start of an element.
type tag struct{ name, attributes []byte }

func (t tag) is(name string) bool { return string(t.name) == name }

// attribute returns a value as it is written, or nil. Those that a sheet's cells have need no entities.
func (t tag) attribute(name string) []byte {
	for rest := t.attributes; ; {
		start := skipSpace(rest, 0)
		equals := start
		for equals < len(rest) && rest[equals] != '=' {
			equals++
		}
		quote := skipSpace(rest, equals+1)
		end := quote + 1
		for end < len(rest) && rest[end] != rest[quote] {
			end++
		}
		if end >= len(rest) {
			return nil
		}
		if after := start + len(name); after <= equals && string(rest[start:after]) == name && skipSpace(rest, after) == equals {
			return rest[quote+1 : end]
		}
		rest = rest[end+1:]
	}
}

func skipSpace(text []byte, at int) int {
	for at < len(text) && text[at] <= ' ' {
		at++
	}
	return at
}

func (c *chunk) fail(fault string) {
	c.rest = nil
	if c.err == nil {
		c.err = damaged(fmt.Errorf("bad XML: %s", fault))
	}
}

// next returns the next element that starts within so many others. It reports false once they have ended.
// If text is not nil, what comes before that is added to it.
func (c *chunk) next(within int, text *[]byte) (t tag, found bool) {
	if c.isEmpty {
		c.isEmpty, c.opened = false, c.opened-1
	}
	for c.opened >= within && c.err == nil {
		if len(c.rest) == 0 || c.rest[0] != '<' {
			before, _, hasTag := bytes.Cut(c.rest, []byte{'<'})
			c.rest = c.rest[len(before):]
			if text != nil {
				*text = c.appendUnescaped(*text, before)
			}
			if !hasTag || c.err != nil {
				break
			}
		}
		switch {
		case len(c.rest) < len("<a>"):
			c.fail("a tag is not closed")
		case c.rest[1] == '/':
			c.cutThrough(">")
			c.opened--
		case c.rest[1] == '?':
			c.cutThrough("?>")
		case c.rest[1] != '!':
			return c.cutTag(), c.err == nil
		case bytes.HasPrefix(c.rest, []byte("<!--")):
			c.rest = c.rest[len("<!--"):]
			c.cutThrough("-->")
		case !bytes.HasPrefix(c.rest, []byte("<![CDATA[")):
			c.fail("it has a declaration")
		default:
			c.rest = c.rest[len("<![CDATA["):]
			if data := c.cutThrough("]]>"); text != nil {
				*text = appendNormalized(*text, data)
			}
		}
	}
	return tag{}, false
}

// cutThrough returns what comes before the end of some markup.
func (c *chunk) cutThrough(end string) []byte {
	before, after, found := bytes.Cut(c.rest, []byte(end))
	c.rest = after
	if !found {
		c.fail("a tag is not closed")
	}
	return before
}

// cutTag reads a start tag. Its name loses the prefix of its namespace.
func (c *chunk) cutTag() tag {
	text, start, end := c.rest, 1, 1
	for ; end < len(text) && text[end] > ' ' && text[end] != '>' && text[end] != '/'; end++ {
		if text[end] == ':' {
			start = end + 1
		}
	}
	for at, quote := end, byte(0); at < len(text) && text[at] != '<' && end > start; at++ {
		switch b := text[at]; {
		case b == quote:
			quote = 0
		case quote != 0:
		case b == '"' || b == '\'':
			quote = b
		case b == '>':
			c.rest, c.isEmpty, c.opened = text[at+1:], text[at-1] == '/', c.opened+1
			return tag{text[start:end], text[end:at]}
		}
	}
	c.fail("a tag is not closed")
	return tag{}
}

var entities = map[string]rune{"amp": '&', "lt": '<', "gt": '>', "quot": '"', "apos": '\''}

func (c *chunk) appendUnescaped(out, text []byte) []byte {
	for {
		plain, rest, hasEntity := bytes.Cut(text, []byte{'&'})
		out = appendNormalized(out, plain)
		if !hasEntity {
			return out
		}
		name, rest, isClosed := bytes.Cut(rest, []byte{';'})
		r, isKnown := entities[string(name)]
		if digits, isNumber := bytes.CutPrefix(name, []byte{'#'}); isNumber {
			base := 10
			if hex, isHex := bytes.CutPrefix(digits, []byte{'x'}); isHex {
				digits, base = hex, 16
			}
			number, err := strconv.ParseUint(string(digits), base, 21)
			r, isKnown = rune(number), err == nil
		}
		if !isClosed || !isKnown {
			c.fail("an & starts no entity")
			return out
		}
		out, text = utf8.AppendRune(out, r), rest
	}
}

// appendNormalized makes each line ending an LF, as XML says.
func appendNormalized(out, text []byte) []byte {
	for {
		line, rest, hasCR := bytes.Cut(text, []byte{'\r'})
		out = append(out, line...)
		if !hasCR {
			return out
		}
		out, text = append(out, '\n'), bytes.TrimPrefix(rest, []byte{'\n'})
	}
}

// appendText appends the text of the element that has just started.
func (c *chunk) appendText(text []byte) []byte {
	for within, more := c.opened, true; more; {
		_, more = c.next(within, &text)
	}
	return text
}

// elements yields those within the one that has just started, at any depth, unless the loop's body reads past them.
func (c *chunk) elements(yield func(tag) bool) { c.elementsWithin(c.opened, yield) }

// all yields the elements of the whole chunk, which may close some that an earlier one has opened.
func (c *chunk) all(yield func(tag) bool) { c.elementsWithin(-len(c.rest), yield) }

func (c *chunk) elementsWithin(within int, yield func(tag) bool) {
	for {
		if t, found := c.next(within, nil); !found || !yield(t) {
			return
		}
	}
}
