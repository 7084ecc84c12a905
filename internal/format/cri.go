package format

import (
	"bytes"

	"mrtools/internal/hint"
	"mrtools/internal/record"
)

// The streams of a container, as the records that are Open.
const (
	stdoutOpen Open = 1 << iota
	stderrOpen
)

// criReader reads the logs of Kubernetes' containers:
//
//	2026-03-01T09:00:00.123456789Z stdout F message
//
// A P in place of the F says that the message goes on in the next line of its stream. Lines of the other may come between.
type criReader struct{ fixedFields }

func newCRIReader(Options) (Reader, error) { return new(criReader), nil }

func (r *criReader) Settle(first *record.Origin) error {
	r.settle(first, []string{"time", "stream", "message"}, r.NewStage)
	return nil
}

// SyntaxShownBy returns the Syntax that a first line is in, if it shows any. That may choose cuts, never a reading.
func SyntaxShownBy(line []byte) Syntax {
	if new(criLine).parse(blockOf(nil, line).Data[:len(line)]) {
		return new(criReader)
	}
	return nil
}

// criLine is one stored line.
type criLine struct {
	time, stream, message []byte
	open                  Open // its stream
	isPartial             bool
}

// parse reports whether the line is well formed.
func (l *criLine) parse(line []byte) bool {
	const clockEnd, tagsAt = len("2026-03-01T09:00:00"), len(" stdout ")
	if !startsWithISOTime(line) {
		return false
	}
	end := wordEnd(line, clockEnd, ' ')
	if len(line) <= end+tagsAt {
		return false
	}
	switch string(line[end : end+tagsAt]) {
	case " stdout ":
		l.open = stdoutOpen
	case " stderr ":
		l.open = stderrOpen
	default:
		return false
	}
	l.time, l.stream = line[:end], line[end+1:end+tagsAt-1]
	tag, rest := line[end+tagsAt], line[end+tagsAt+1:]
	switch l.isPartial = tag == 'P'; {
	case len(rest) == 0 || string(rest) == "\r":
		l.message = nil
	case rest[0] == ' ':
		l.message = rest[1:]
	case rest[0] == ':': // further tags
		_, l.message, _ = bytes.Cut(rest, []byte{' '})
	default:
		return false
	}
	return l.isPartial || tag == 'F'
}

func (r *criReader) NewStage() record.Stage {
	p := &criParser{wanted: [3]bool(r.wanted())}
	return p.convert
}

type criParser struct {
	wanted [3]bool
	lines  record.Table
	joined []byte
	taken  [stderrOpen + 1]int // for each stream, the rows before this one have been read
}

// convert writes a message where its first part is, with the time of that.
func (p *criParser) convert(in, out *record.Block) error {
	needsPictures := bytes.IndexByte(in.Data, '\t') >= 0 || bytes.IndexByte(in.Data, '\r') >= 0
	p.lines.Index(in.Data, '\n', '\n')
	clear(p.taken[:])
	var l criLine
	for row := range p.lines.Len() {
		line := p.lines.Line(row)
		if !l.parse(line) {
			if len(bytes.TrimSpace(line)) == 0 {
				continue
			} else if err := in.Reject(row, notCRI(line)); err != nil {
				return err
			}
			continue
		}
		if row < p.taken[l.open] {
			continue
		} else if l.isPartial {
			l.message = p.join(row, l)
		}
		data := out.Data
		if p.wanted[0] {
			data = append(data, l.time...)
		}
		data = append(data, '\t')
		if p.wanted[1] {
			data = append(data, l.stream...)
		}
		data = append(data, '\t')
		if p.wanted[2] && needsPictures {
			data = record.AppendText(data, bytes.TrimRight(l.message, "\r"))
		} else if p.wanted[2] {
			data = append(data, l.message...)
		}
		out.EndLine(data, row)
	}
	return nil
}

// join returns the message whose first part is in a row. At the end of an input, its last part may be missing.
func (p *criParser) join(row int, first criLine) []byte {
	p.joined = append(p.joined[:0], bytes.TrimSuffix(first.message, []byte{'\r'})...)
	var next criLine
	for goesOn := true; goesOn && row+1 < p.lines.Len(); {
		row++
		if next.parse(p.lines.Line(row)) && next.open == first.open {
			p.joined, goesOn = append(p.joined, bytes.TrimSuffix(next.message, []byte{'\r'})...), next.isPartial
		}
	}
	p.taken[first.open] = row + 1
	return p.joined
}

func notCRI(line []byte) error {
	remedy := record.SkipBadRemedy
	if bytes.HasPrefix(line, []byte(`{"log":`)) {
		remedy = "Docker's own logs are JSON; read them with --from json"
	}
	return hint.Errorf(remedy, "not a container's log line (no time, stream and F or P): %s", record.Excerpt(line))
}

// Start implements Syntax.
func (r *criReader) Start(*record.Origin, []byte) (consumed bool) { return false }

// WholeRecords implements Syntax. Records are whole where neither stream has one open.
func (r *criReader) WholeRecords(_ *record.Origin, lines []byte, open Open) (size int, left Open) {
	if open == 0 && !hasPartialTag(lines) {
		return len(lines), 0
	}
	var l criLine
	end := 0
	for line := range bytes.Lines(lines) {
		line = lines[end:][:len(line)] // with the padding in its capacity
		if isGood := l.parse(bytes.TrimSuffix(line, []byte{'\n'})); isGood && l.isPartial {
			open |= l.open
		} else if isGood {
			open &^= l.open
		}
		end += len(line)
		if open == 0 {
			size = end
		}
	}
	return size, open
}

// hasPartialTag reports whether any line may be partial.
func hasPartialTag(lines []byte) bool {
	const before = len(" stdout ")
	for at := before; at < len(lines); at++ {
		next := bytes.IndexByte(lines[at:], 'P')
		if next < 0 {
			return false
		}
		at += next
		if lines[at-1] == ' ' && string(lines[at-before:at-len("out ")]) == " std" {
			return true
		}
	}
	return false
}

// Unclosed implements Syntax. A container may end amid a line, which then is all that it wrote.
func (r *criReader) Unclosed() error { return nil }

// Convert implements Syntax. The first record stays as it is stored, for the origin's own Convert.
func (r *criReader) Convert(_ *record.Origin, stored []byte, _ bool) ([]byte, error) {
	line, _, _ := bytes.Cut(stored, []byte{'\n'})
	return bytes.TrimRight(line, "\r"), nil
}
