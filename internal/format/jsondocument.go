package format

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math/bits"

	"github.com/go-faster/jx"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// Documents is a Reader whose records need not be on lines of their own.
type Documents interface {
	// IsDocument reads as much of an input as it takes to tell that they are not.
	IsDocument(start io.Reader) bool
	// Lines puts each record of such an input on a line.
	Lines(document io.Reader, place Place) *DocumentLines
}

// Place is where a document, or a piece of one, stands.
type Place struct {
	Name    string
	Line    int64 // how many come before it
	IsPiece bool  // so an array may have begun before it
	Open    bool  // and it may go on after it
}

// jsonSpace is less than Unicode's: a form feed is a fault.
const jsonSpace = " \t\r\n"

// IsDocument implements Documents. A first record that is bad counts as a line unless its brace stands alone, so that
// JSON Lines which start in the middle of one lose only that.
func (r *jsonReader) IsDocument(start io.Reader) bool {
	var seen bytes.Buffer
	d := jx.Decode(io.TeeReader(io.LimitReader(start, record.MaxLine), &seen), 4*memory.KiB)
	switch d.Next() {
	case jx.Array:
		elements, err := d.ArrIter()
		return err == nil && (!elements.Next() && elements.Err() == nil || d.Next() == jx.Object)
	case jx.Object:
		if d.Skip() != nil {
			firstLine, _, _ := bytes.Cut(bytes.Trim(seen.Bytes(), jsonSpace), []byte{'\n'})
			return string(bytes.Trim(firstLine, jsonSpace)) == "{"
		}
	default:
		return false
	}
	for { // up to the end of the line, or to what follows the object on it
		text := bytes.Trim(seen.Bytes(), jsonSpace)
		line, _, _ := bytes.Cut(text, []byte{'\n'})
		lineHasEnded := len(line) < len(text) || bytes.HasSuffix(bytes.TrimRight(seen.Bytes(), " \t\r"), []byte{'\n'})
		if isRecord := r.IsRecord(line); !isRecord || lineHasEnded {
			return !isRecord
		}
		if n, _ := io.CopyN(&seen, start, 1); n == 0 {
			return false
		}
	}
}

// Lines implements Documents.
func (r *jsonReader) Lines(document io.Reader, place Place) *DocumentLines {
	return &DocumentLines{Place: place, document: document, chunk: make([]byte, record.BlockSize+2*memory.Padding)}
}

// DocumentLines makes JSON Lines of objects that are indented, back to back, or in arrays. It only finds where each
// ends, by the braces outside strings, and leaves the rest to the threads that parse. Blank lines bring each record
// to the line on which it began, so that faults are placed rightly; where one line held several, they are counted.
type DocumentLines struct {
	Place
	// Unfinished is how many lines at the end of an Open piece are the start of a record.
	Unfinished int64

	document io.Reader
	chunk    []byte
	err      error

	out        []byte
	sent, done int // out[sent:done] is whole records

	quotes, escapes, opens, closes, breaks record.Bitmap

	depth             int
	inString, escaped bool // at the end of the last chunk
	inArray           bool
	read, made        int64 // lines
	recordLine        int64 // how many were read before the record at hand
}

func (l *DocumentLines) Read(p []byte) (int, error) {
	for l.sent == l.done && l.err == nil {
		l.out, l.sent, l.done = l.out[:copy(l.out, l.out[l.done:])], 0, 0
		n, err := l.document.Read(l.chunk[:record.BlockSize])
		if l.err = l.convert(l.chunk[:n]); l.err == nil && errors.Is(err, io.EOF) {
			l.err = l.end()
		} else if l.err == nil {
			l.err = err
		}
	}
	if l.sent == l.done {
		return 0, l.err
	}
	n := copy(p, l.out[l.sent:l.done])
	l.sent += n
	return n, nil
}

func (l *DocumentLines) end() error {
	switch {
	case l.depth > 0 && l.Open:
		l.Unfinished = l.read - l.recordLine
	case l.depth > 0:
		return l.fault(l.recordLine, errors.New("the object that starts here is never closed: the JSON is cut short"))
	case l.inArray && !l.Open:
		return l.fault(l.recordLine, errors.New("the array is never closed: the JSON is cut short"))
	}
	return io.EOF
}

func (l *DocumentLines) fault(linesBefore int64, err error) error {
	return &record.Error{File: l.Name, Line: l.Line + linesBefore + 1, Err: err}
}

func (l *DocumentLines) convert(data []byte) error {
	l.markQuotes(data)
	l.opens.Mark(data, '{', '{')
	l.closes.Mark(data, '}', '}')
	l.breaks.Mark(data, '\n', '\n')
	from := 0 // of what is not yet in out
	for i, quotes := range l.quotes {
		inside := runningParity(quotes)
		if l.inString {
			inside = ^inside
		}
		l.inString = inside>>63 != 0
		for events := (l.opens[i]|l.closes[i])&^inside | l.breaks[i]; events != 0; events &= events - 1 {
			at := 64*i + bits.TrailingZeros64(events)
			switch c := data[at]; {
			case l.depth == 0 && c == '{':
				if err := l.begin(data[from:], at-from); err != nil {
					return err
				}
				from = at
			case l.depth == 0:
			case c == '{':
				l.depth++
			case c == '}':
				l.depth--
				if l.depth == 0 {
					l.out = append(append(l.out, data[from:at+1]...), '\n')
					l.done, from = len(l.out), at+1
					l.made++
				}
			case inside&events&-events != 0:
				return l.fault(l.read, errors.New("bad JSON: the line ends inside a string"))
			default:
				from = l.joinLines(data, from, at)
			}
		}
	}
	if l.depth == 0 {
		return l.passOver(data[from:], len(data)-from)
	}
	if l.out = append(l.out, data[from:]...); len(l.out)-l.done > record.MaxLine {
		return l.fault(l.recordLine, errors.New("the object that starts here does not end within the limit of 256 MiB"))
	}
	return nil
}

// markQuotes finds the quotes that no backslash protects.
func (l *DocumentLines) markQuotes(data []byte) {
	l.quotes.Mark(data, '"', '"')
	l.escapes.Mark(data, '\\', '\\')
	protected := -1
	if l.escaped {
		protected = 0
		l.quotes[0] &^= 1
	}
	for at := l.escapes.Next(protected+1, len(data)); at < len(data); at = l.escapes.Next(protected+1, len(data)) {
		protected = at + 1
		l.quotes[protected>>6] &^= 1 << (protected & 63)
	}
	l.escaped = protected == len(data)
}

// begin starts a record after the first n bytes of the rest of a chunk, which are in none.
func (l *DocumentLines) begin(rest []byte, n int) error {
	if err := l.passOver(rest, n); err != nil {
		return err
	}
	const lineFeeds = "\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n"
	for l.made < l.read {
		more := min(l.read-l.made, int64(len(lineFeeds)))
		l.out, l.made = append(l.out, lineFeeds[:more]...), l.made+more
	}
	l.depth, l.recordLine, l.done = 1, l.read, len(l.out)
	return nil
}

// joinLines puts one space in the place of a line's end and the next one's indentation, and returns what follows.
func (l *DocumentLines) joinLines(data []byte, from, lineFeed int) (next int) {
	end := lineFeed
	if end > from && data[end-1] == '\r' {
		end--
	}
	if size := len(l.out); end-from <= 64 && cap(l.out)-size > 64 { // most lines are short, and a call would cost more than they do
		memory.Move32(l.out, size, data, from)
		memory.Move32(l.out, size+32, data, from+32)
		l.out = l.out[:size+end-from]
	} else {
		l.out = append(l.out, data[from:end]...)
	}
	l.out = append(l.out, ' ')
	l.read++
	for next = lineFeed + 1; next < len(data); next += 8 {
		if others := memory.Word(data, next) ^ ones*' '; others != 0 {
			next += bits.TrailingZeros64(others) / 8
			break
		}
	}
	for next < len(data) && data[next] == '\t' {
		next++
	}
	return min(next, len(data))
}

func (l *DocumentLines) passOver(rest []byte, n int) error {
	for i, c := range rest[:n] {
		switch {
		case c == '\n':
			l.read++
		case c == ' ', c == '\t', c == '\r', c == ',':
		case c == '[' && !l.inArray, c == ']' && (l.inArray || l.IsPiece):
			l.inArray = c == '['
		default:
			line, _, _ := bufio.NewReader(io.MultiReader(bytes.NewReader(rest[i:]), l.document)).ReadLine() // it may go on after the chunk
			return l.fault(l.read, hint.Errorf("the records must be objects, by themselves or in an array", "no JSON object: %s", record.Excerpt(line)))
		}
	}
	return nil
}

// objectsOn returns the objects of a line that has several back to back, as cat makes of files with no last LF.
// It returns nil for any other line.
func objectsOn(line []byte) (objects [][]byte) {
	if !mayHaveSeveralObjects(line) {
		return nil
	}
	d := jx.DecodeBytes(line)
	for d.Next() == jx.Object {
		object, err := d.Raw()
		if err != nil {
			return nil
		}
		objects = append(objects, object)
	}
	if len(objects) < 2 || d.Next() != jx.Invalid || !errors.Is(d.Skip(), io.EOF) {
		return nil
	}
	return objects
}

// appendEachObject appends what rewrite makes of a line, or of each of the objectsOn it.
func appendEachObject(out, line []byte, rewrite func(out, object []byte) []byte) []byte {
	objects := objectsOn(line)
	if objects == nil {
		return rewrite(out, line)
	}
	for _, object := range objects {
		out = rewrite(out, object)
	}
	return out
}

// mayHaveSeveralObjects looks for an opening brace after a closing one.
func mayHaveSeveralObjects(line []byte) bool {
	for {
		at := bytes.IndexByte(line, '}')
		if at < 0 {
			return false
		}
		if line = bytes.TrimLeft(line[at+1:], " \t\r"); len(line) > 0 && line[0] == '{' {
			return true
		}
	}
}
