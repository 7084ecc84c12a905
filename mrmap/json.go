package mrmap

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"mrtools/internal/hint"
	"mrtools/internal/record"
)

// lenient lets through what JSON's grammar allows. Formatting with it only drops spaces.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true)}

// jsonLine is a decoder of one line at a time, which checks all that it passes.
type jsonLine struct {
	jsontext.Decoder
	text   []byte
	buffer bytes.Buffer // which the decoder reads in place
	key    []byte
}

// readObject has walk read the one object that must fill the line.
func (l *jsonLine) readObject(line []byte, walk func() error) error {
	l.text, l.buffer = line, *bytes.NewBuffer(line)
	l.Reset(&l.buffer, lenient[:2]...)
	if first, _ := l.peek(); first != '{' {
		return explainJSON(line, nil)
	}
	if err := walk(); err != nil {
		return explainJSON(line, err)
	}
	if rest := bytes.TrimLeft(line[l.InputOffset():], " \t\r"); len(rest) > 0 {
		return explainJSON(line, &jsontext.SyntacticError{ByteOffset: int64(len(line) - len(rest)), Err: errors.New("text after the object")})
	}
	return nil
}

// peek returns the first byte of the next token, and its offset. Reading the token checks what lies before it.
func (l *jsonLine) peek() (first byte, offset int) {
	for offset = int(l.InputOffset()); offset < len(l.text); offset++ {
		if first = l.text[offset]; first > ' ' && first != ':' && first != ',' {
			break
		}
	}
	return first, offset
}

// members reads an object or an array. use must read the value of each key or index that it is given.
func (l *jsonLine) members(use func(key []byte) error) error {
	opening, err := l.ReadToken()
	isObject := opening.Kind() == '{'
	for index := int64(0); err == nil; index++ {
		if next, _ := l.peek(); next == '}' || next == ']' {
			_, err = l.ReadToken()
			return err
		}
		var key []byte
		if !isObject {
			l.key = strconv.AppendInt(l.key[:0], index, 10)
			key = l.key
		} else if key, err = l.ReadValue(); err != nil {
			return err
		} else {
			key = unquote(&l.key, key)
		}
		err = use(key)
	}
	return err
}

// unquote returns the text of a valid string, in scratch if it has escapes. Bytes that are not UTF-8 stay.
func unquote(scratch *[]byte, quoted []byte) []byte {
	rest := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(rest, '\\') < 0 {
		return rest
	}
	// The only error left is half a surrogate pair, which becomes U+FFFD.
	if utf8.Valid(rest) {
		*scratch, _ = jsontext.AppendUnquote((*scratch)[:0], quoted)
		return *scratch
	}
	*scratch = (*scratch)[:0]
	for len(rest) > 0 {
		ascii := 0
		for ascii < len(rest) && rest[ascii] < utf8.RuneSelf {
			ascii++
		}
		*scratch, _ = jsontext.AppendUnquote(*scratch, `"`+string(rest[:ascii])+`"`)
		next := min(ascii+1, len(rest))
		*scratch, rest = append(*scratch, rest[ascii:next]...), rest[next:]
	}
	return *scratch
}

func explainJSON(line []byte, err error) error {
	const oneEach = "JSON Lines has one object on each line; convert "
	remedy, text := "correct the line, or leave such lines out with --skip-bad", bytes.TrimSpace(line)
	switch {
	case bytes.HasPrefix(text, []byte("[")):
		remedy = oneEach + "an array with jq -c '.[]'"
	case string(text) == "{":
		remedy = oneEach + "indented JSON with jq -c ."
	}
	if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return hint.With(fmt.Errorf("bad JSON at byte %d: %w", fault.ByteOffset+1, fault.Err), remedy)
	}
	return hint.Errorf(remedy, "no JSON object: %s", record.Excerpt(line))
}

// jsonReader makes fields of the wanted paths.
type jsonReader struct {
	paths   *jsonPaths
	line    jsonLine
	lines   record.Table
	scratch []byte

	// What the record at hand has.
	values []jsontext.Value // by column; nil if absent
	stray  *string          // a path that no column holds
}

func (r *jsonReader) run(in, out *record.Block) error {
	if r.values == nil {
		r.values = make([]jsontext.Value, len(r.paths.columns))
	}
	err := parseLines(&r.lines, in, out, r.appendRecord)
	if len(out.Data) > 0 {
		r.paths.anyRead.Store(true)
	}
	return err
}

func (r *jsonReader) appendRecord(out, line []byte) ([]byte, error) {
	clear(r.values)
	r.stray = nil
	if err := r.line.readObject(line, func() error { return r.visit(&r.paths.root, r.paths.closed) }); err != nil {
		return nil, err
	}
	if r.stray != nil {
		return nil, hint.Errorf("choose the fields with -f", "a field that the first record lacks: %q", *r.stray)
	}
	for column, value := range r.values {
		if seen := &r.paths.columns[column].seen; value != nil && !seen.Load() {
			seen.Store(true)
		}
		out = append(appendValue(out, r.fieldOf(value)), '\t')
	}
	return out, nil
}

func (r *jsonReader) fieldOf(value jsontext.Value) []byte {
	switch value.Kind() {
	case 'n':
		return nil
	case '"':
		return unquote(&r.scratch, value)
	case '{', '[':
		r.scratch, _ = jsontext.AppendFormat(r.scratch[:0], value, lenient...) // it has been checked
		return r.scratch
	}
	return value
}

// visit reads the value at a path, and notes the wanted ones in it. closed says that no other may be there.
func (r *jsonReader) visit(node *pathNode, closed bool) (err error) {
	line := &r.line
	kind, start := line.peek()
	if closed = closed && node.column < 0; closed && kind != '{' && kind != 'n' {
		r.noteStray(node.path)
	}
	if (kind == '{' || kind == '[') && (node.children != nil || closed) {
		err = line.members(func(key []byte) error {
			if child := node.child(key); child != nil {
				return r.visit(child, closed)
			} else if closed {
				r.noteStray(strings.TrimPrefix(node.path+"."+string(key), "."))
			}
			_, err := line.ReadValue()
			return err
		})
	} else {
		_, err = line.ReadValue()
	}
	if node.column >= 0 && err == nil {
		r.values[node.column] = line.text[start:line.InputOffset()]
	}
	return err
}

func (r *jsonReader) noteStray(path string) {
	if r.stray == nil {
		r.stray = new(path)
	}
}

// leafPaths returns the paths in a line of JSON, or nil if it is bad. It does not go into arrays.
func leafPaths(text []byte) (paths []string) {
	const deepest = 16 // a deeper object is one value
	var line jsonLine
	var visit func(prefix string, depth int) error
	visit = func(prefix string, depth int) error {
		return line.members(func(key []byte) (err error) {
			path, before := prefix+string(key), len(paths)
			if first, _ := line.peek(); first == '{' && depth < deepest {
				err = visit(path+".", depth+1)
			} else {
				_, err = line.ReadValue()
			}
			if len(paths) == before {
				paths = append(paths, path)
			}
			return err
		})
	}
	if line.readObject(text, func() error { return visit("", 1) }) != nil {
		return nil
	}
	return paths
}
