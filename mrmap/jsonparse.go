package mrmap

import (
	"bytes"
	"errors"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"mrtools/internal/record"
)

// deepestJSON bounds the parser's stack.
const deepestJSON = 10000

var (
	errNoObject  = errors.New("no JSON object")
	errBadJSON   = errors.New("bad JSON")
	errDeepJSON  = errors.New("JSON nested more than 10000 deep")
	errOtherPath = errors.New("a field that the first record lacks")
)

// jsonParser checks lines against RFC 8259 and notes where the wanted values are, in one pass.
//
// Its methods take the offset at which something starts and return the offset after it, or the complement
// of the offset of a fault. Nothing can hold or skip an LF, so none runs past its line.
type jsonParser struct {
	paths *jsonPaths
	lines record.Table
	spans []span // for each column; zero if the record lacks it

	data         []byte
	stops, other record.Bitmap // stops are the bytes that end a string's plain text
	key          []byte
	depth        int
	inColumn     int // how many of the enclosing values are wanted whole
	fault        error
}

type span struct{ start, end int }

func (p *jsonParser) start(data []byte) {
	p.data = data
	p.stops.Mark(data, 0, 0x1f)
	for _, c := range []byte(`"\`) {
		p.other.Mark(data, c, c)
		for i, word := range p.other {
			p.stops[i] |= word
		}
	}
}

// record parses a line, and returns the place of any fault.
func (p *jsonParser) record(start, end int, root *pathNode) (at int, err error) {
	if at = p.skipSpace(start); p.data[at] != '{' {
		return at, errNoObject
	}
	p.depth, p.inColumn, p.fault = 0, 0, errBadJSON
	if at = p.value(at, root); at < 0 {
		return ^at, p.fault
	}
	if at = p.skipSpace(at); at != end {
		return at, errBadJSON
	}
	return at, nil
}

func (p *jsonParser) skipSpace(at int) int {
	for c := p.data[at]; c <= ' ' && (c == ' ' || c == '\t' || c == '\r'); c = p.data[at] {
		at++
	}
	return at
}

// value parses any value. node is its path, or nil if nothing in it is wanted.
func (p *jsonParser) value(at int, node *pathNode) (end int) {
	switch c := p.data[at]; c {
	case '"':
		end, _ = p.text(at)
	case '{', '[':
		end = p.container(at, node)
	case 't':
		end = p.word(at, "true")
	case 'f':
		end = p.word(at, "false")
	case 'n':
		end = p.word(at, "null")
	default:
		end = jsonNumberEnd(p.data, at)
	}
	if node != nil && node.column >= 0 {
		p.spans[node.column] = span{at, end}
	} else if node != nil && p.paths.closed && end > 0 && p.data[at] != '{' && p.data[at] != 'n' {
		return p.otherPath(at, end)
	}
	return end
}

// otherPath is called for a value that no column holds. It returns end if that is no loss.
func (p *jsonParser) otherPath(at, end int) int {
	if p.inColumn > 0 {
		return end
	}
	p.fault = errOtherPath
	return ^at
}

func (p *jsonParser) container(at int, node *pathNode) (end int) {
	if p.depth++; p.depth > deepestJSON {
		p.fault = errDeepJSON
		return ^at
	}
	outer := p.inColumn
	if node != nil && node.column >= 0 {
		p.inColumn++
	}
	if p.data[at] == '{' {
		end = p.object(at, node)
	} else {
		end = p.array(at, node)
	}
	p.depth, p.inColumn = p.depth-1, outer
	return end
}

func (p *jsonParser) object(at int, node *pathNode) int {
	data := p.data
	if at = p.skipSpace(at + 1); data[at] == '}' {
		return at + 1
	}
	for data[at] == '"' {
		end, escaped := p.nextStop(at+1)+1, false
		if data[end-1] != '"' {
			if end, escaped = p.text(at); end < 0 {
				return end
			}
		}
		var child *pathNode
		if node != nil {
			key := data[at+1 : end-1]
			if escaped {
				p.key = appendUnescaped(p.key[:0], key, appendPlainByte)
				key = p.key
			}
			if child = node.child(key); child == nil && p.paths.closed && p.otherPath(at, end) < 0 {
				return ^at
			}
		}
		if at = p.skipSpace(end); data[at] != ':' {
			break
		}
		if at = p.skipSpace(at + 1); child == nil && data[at] == '"' && data[p.nextStop(at+1)] == '"' {
			at = p.nextStop(at+1) + 1 // the commonest value, without a call
		} else if at = p.value(at, child); at < 0 {
			return at
		}
		if at = p.skipSpace(at); data[at] == '}' {
			return at + 1
		} else if data[at] != ',' {
			break
		}
		at = p.skipSpace(at + 1)
	}
	return ^at
}

func (p *jsonParser) array(at int, node *pathNode) int {
	if at = p.skipSpace(at + 1); p.data[at] == ']' {
		return at + 1
	}
	for index := int64(0); ; index++ {
		var child *pathNode
		if node != nil && node.children != nil {
			p.key = strconv.AppendInt(p.key[:0], index, 10)
			child = node.child(p.key)
		}
		if at = p.value(at, child); at < 0 {
			return at
		}
		if at = p.skipSpace(at); p.data[at] == ']' {
			return at + 1
		} else if p.data[at] != ',' {
			return ^at
		}
		at = p.skipSpace(at + 1)
	}
}

func (p *jsonParser) nextStop(at int) int {
	for ; ; at = at | 63 + 1 {
		if word := p.stops[at>>6] >> (at & 63); word != 0 {
			return at + bits.TrailingZeros64(word)
		}
	}
}

// text parses a string.
func (p *jsonParser) text(at int) (end int, escaped bool) {
	for at = p.nextStop(at + 1); p.data[at] != '"'; at = p.nextStop(at) {
		_, size := unescape(p.data[at:])
		if size == 0 {
			return ^at, false
		}
		at, escaped = at+size, true
	}
	return at + 1, escaped
}

func (p *jsonParser) word(at int, word string) int {
	if end := at + len(word); end < len(p.data) && string(p.data[at:end]) == word {
		return end
	}
	return ^at
}

// jsonNumberEnd parses a number, which some other byte must follow.
func jsonNumberEnd(data []byte, at int) int {
	digits := func(at int) int {
		if data[at]-'0' > 9 {
			return ^at
		}
		for at++; data[at]-'0' <= 9; {
			at++
		}
		return at
	}
	if data[at] == '-' {
		at++
	}
	if data[at] == '0' {
		at++
	} else {
		at = digits(at)
	}
	if at > 0 && data[at] == '.' {
		at = digits(at + 1)
	}
	if at > 0 && data[at]|0x20 == 'e' {
		if at++; data[at] == '+' || data[at] == '-' {
			at++
		}
		at = digits(at)
	}
	return at
}

// The characters that JSON escapes with a letter, and those letters.
const escapedBytes, escapeLetters = "\"\\/\b\f\n\r\t", `"\/bfnrt`

// unescape reads the escape at the start of text. The size is 0 if there is none.
func unescape(text []byte) (r rune, size int) {
	if len(text) < 2 || text[0] != '\\' {
		return 0, 0
	}
	if i := bytes.IndexByte([]byte(escapeLetters), text[1]); i >= 0 {
		return rune(escapedBytes[i]), 2
	}
	if text[1] == 'u' && len(text) >= 6 {
		if code, err := strconv.ParseUint(string(text[2:6]), 16, 16); err == nil {
			return rune(code), 6
		}
	}
	return 0, 0
}

// appendUnescaped appends the text of a valid string. put appends the ASCII characters that were escaped.
func appendUnescaped(out, text []byte, put func([]byte, byte) []byte) []byte {
	for {
		plain := bytes.IndexByte(text, '\\')
		if plain < 0 {
			return append(out, text...)
		}
		r, size := unescape(text[plain:])
		out, text = append(out, text[:plain]...), text[plain+size:]
		if utf16.IsSurrogate(r) {
			second, size := unescape(text)
			if r = utf16.DecodeRune(r, second); r != utf8.RuneError {
				text = text[size:]
			}
		}
		if r < utf8.RuneSelf {
			out = put(out, byte(r))
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
}

func appendPlainByte(out []byte, c byte) []byte { return append(out, c) }
