package format

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// logfmtReader reads lines of key=value pairs.
type logfmtReader struct {
	keyedFields
	renames []schema.Rename
}

func newLogfmtReader(o Options) (Reader, error) { return &logfmtReader{renames: o.Renames}, nil }

func (r *logfmtReader) Settle(first *record.Origin) error {
	var keys []string
	seen := map[string]bool{}
	r.Keys(first.First, func(key []byte, _ bool) {
		if !seen[string(key)] {
			keys, seen[string(key)] = append(keys, string(key)), true
		}
	})
	r.settle(first, keys, r.NewStage)
	return nil
}

// Keys implements Keyed.
func (r *logfmtReader) Keys(line []byte, note func(key []byte, isEmpty bool)) {
	var keys [][]byte
	p := logfmtParser{renames: r.renames, other: func(key []byte) { keys = append(keys, key) }}
	if p.split(blockOf(nil, line).Data) == nil { // a fault comes up again with its block
		for _, key := range keys {
			note(key, false)
		}
	}
}

func (r *logfmtReader) IsRecord(line []byte) bool {
	return new(logfmtParser).split(blockOf(nil, line).Data) == nil
}

func (r *logfmtReader) NewStage() record.Stage {
	p := &logfmtParser{columns: r.columns(), renames: r.renames}
	p.values = make([][]byte, len(p.columns))
	for i, column := range p.columns {
		p.byLength[len(column.key)%len(p.byLength)] = append(p.byLength[len(column.key)%len(p.byLength)], i)
	}
	if r.first.IsClosed() {
		p.other = func(key []byte) { p.stray = new(string(key)) }
	}
	return r.counting(record.ParseStage(p.appendRecord))
}

type logfmtParser struct {
	columns  []*keyedColumn
	byLength [32][]int    // the columns, by the length of their keys
	other    func([]byte) // if not nil, it gets the keys that no column has
	renames  []schema.Rename
	scratch  []byte

	// What the record at hand has.
	values [][]byte // as stored, quotes included; nil if absent
	stray  *string
	pairs  []pair // under renames
}

type pair struct{ key, value []byte }

var (
	errNoPair      = errors.New("no key=value")
	errNoKey       = errors.New("no key before = or a quote")
	errOpenValue   = errors.New("a quote is not closed")
	errAfterValue  = errors.New("no space after a closing quote")
	valueOfBareKey = []byte("true")
)

func (p *logfmtParser) appendRecord(out, line []byte) ([]byte, error) {
	clear(p.values)
	p.stray = nil
	if err := p.split(line); err != nil {
		return nil, hint.Errorf(record.SkipBadRemedy, "not logfmt (%w): %s", err, record.Excerpt(line))
	} else if p.stray != nil {
		return nil, strayKeyError(*p.stray)
	}
	for i, value := range p.values {
		if value != nil {
			p.columns[i].noteSeen()
		}
		if len(value) > 0 && value[0] == '"' {
			value = p.unquote(value[1:len(value)-1], '"')
		} else if len(value) > 1 && value[0] == '\'' && value[len(value)-1] == '\'' {
			value = p.unquote(value[1:len(value)-1], '\'')
		}
		out = append(record.AppendText(out, value), '\t')
	}
	return out, nil
}

// split notes the values of a line, which must be followed by padding.
func (p *logfmtParser) split(line []byte) error {
	p.pairs = p.pairs[:0]
	err := p.scan(line)
	for _, rename := range p.renames {
		if slices.ContainsFunc(p.pairs, func(q pair) bool { return string(q.key) == rename.New }) {
			continue
		}
		for i := range p.pairs {
			if string(p.pairs[i].key) == rename.Old {
				p.pairs[i].key = []byte(rename.New)
			}
		}
	}
	for _, q := range p.pairs {
		p.note(q.key, q.value)
	}
	return err
}

// scan notes each pair at once or, since a new name counts only if the line lacks it, keeps them all for the renames.
func (p *logfmtParser) scan(line []byte) error {
	err := errNoPair
	unclosed := "" // these openers are not tried again, or a line of them would take quadratic time
	for at := 0; at < len(line); at++ {
		if line[at] <= ' ' {
			continue
		}
		start := at
		at = wordEnd(line, at, '=')
		key, value := line[start:at], valueOfBareKey
		if len(key) == 0 || key[0] == '"' {
			return errNoKey
		}
		if at < len(line) && line[at] == '=' {
			start, err = at+1, nil
			if start == len(line) || line[start] != '"' {
				at = wordEnd(line, start, ' ')
				if at > start && closers[line[start]] != 0 && !strings.Contains(unclosed, string(line[start:start+1])) {
					end := enclosedEnd(line, start)
					at = max(at, end)
					if end == 0 {
						unclosed += string(line[start : start+1])
					}
				}
			} else if at = closingQuote(line, start+1) + 1; at == 0 {
				return errOpenValue
			} else if at < len(line) && line[at] > ' ' {
				return errAfterValue
			}
			value = line[start:at]
		}
		if len(p.renames) == 0 {
			p.note(key, value)
		} else {
			p.pairs = append(p.pairs, pair{key, value})
		}
	}
	return err
}

// closers are the ends of the values that Python, Ruby and Go write with spaces in them, by their first bytes.
var closers = [256]byte{'\'': '\'', '[': ']', '{': '}', '(': ')'}

// enclosedEnd returns the end of the word that closes a value's single quote or bracket, or 0 if none does.
func enclosedEnd(line []byte, start int) int {
	opener, closer, depth := line[start], closers[line[start]], 1
	for at := start + 1; at < len(line); at++ {
		endsWord := at+1 == len(line) || line[at+1] <= ' '
		switch c := line[at]; {
		case c == '\\':
			at++
		case opener == closer && !endsWord: // an apostrophe
		case c == closer && depth == 1:
			return wordEnd(line, at, ' ')
		case c == closer:
			depth--
		case c == opener:
			depth++
		}
	}
	return 0
}

func (p *logfmtParser) note(key, value []byte) {
	for _, column := range p.byLength[len(key)%len(p.byLength)] {
		if wanted := p.columns[column].key; wanted == string(key) {
			p.values[column] = value
			return
		}
	}
	if p.other != nil {
		p.other(key)
	}
}

// unquote reads the escapes of Go's strings, which most writers of logfmt use. Other backslashes are text.
func (p *logfmtParser) unquote(text []byte, quote byte) []byte {
	if bytes.IndexByte(text, '\\') < 0 {
		return text
	}
	plain := p.scratch[:0]
	for rest := memory.String(text); rest != ""; {
		if rest[0] != '\\' {
			plain, rest = append(plain, rest[0]), rest[1:]
		} else if r, multibyte, tail, err := strconv.UnquoteChar(rest, quote); err != nil {
			plain, rest = append(plain, '\\'), rest[1:]
		} else if multibyte {
			plain, rest = utf8.AppendRune(plain, r), tail
		} else {
			plain, rest = append(plain, byte(r)), tail
		}
	}
	p.scratch = plain
	return plain
}
