package format

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// w3cTimestamp is a field that any log with a date and a time has too. They are in UTC.
const w3cTimestamp = "timestamp"

// w3cReader reads the W3C extended log format. Since its fields may change midway, each record counts as naming its own.
type w3cReader struct {
	keyedFields
	renames []schema.Rename
}

func newW3CReader(o Options) (Reader, error) { return &w3cReader{renames: o.Renames}, nil }

func (r *w3cReader) Settle(first *record.Origin) error {
	names, _ := splitDirective(first.Directive, r.renames)
	r.settle(first, names, func() record.Stage { return r.stageAfter(first.Directive) })
	return nil
}

// IsRecord implements Keyed. The directive names the fields, so no line is too bad to be the first.
func (r *w3cReader) IsRecord([]byte) bool { return true }

// Keys implements Keyed. Only a directive has any.
func (r *w3cReader) Keys(line []byte, note func(key []byte, isEmpty bool)) {
	if bytes.HasPrefix(line, []byte(record.FieldsDirective)) {
		names, _ := splitDirective(line, r.renames)
		for _, name := range names {
			note([]byte(name), false)
		}
	}
}

// splitDirective returns the names of a #Fields line. Exchange separates them, and its values, by commas.
func splitDirective(directive []byte, renames []schema.Rename) (names []string, hasCommas bool) {
	names = strings.Fields(strings.TrimPrefix(string(directive), record.FieldsDirective))
	if hasCommas = len(names) == 1 && strings.Contains(names[0], ","); hasCommas {
		names = strings.Split(names[0], ",")
	}
	for _, rename := range renames {
		if at := slices.Index(names, rename.Old); at >= 0 && !slices.Contains(names, rename.New) {
			names[at] = rename.New
		}
	}
	return names, hasCommas
}

func (r *w3cReader) NewStage() record.Stage { return r.stageAfter(nil) }

// stageAfter returns a stage for blocks that follow a directive, unless they say which they follow.
func (r *w3cReader) stageAfter(directive []byte) record.Stage {
	p := &w3cParser{columns: r.columns(), renames: r.renames, isClosed: r.first.IsClosed()}
	return r.counting(func(in, out *record.Block) error {
		if own := in.Directive(); own != nil {
			p.follow(own)
		} else {
			p.follow(directive)
		}
		return p.convert(in, out)
	})
}

// The places of a column that is no single field of the line.
const (
	absentField = -1 - iota
	dateAndTime
)

type w3cParser struct {
	columns  []*keyedColumn
	renames  []schema.Rename
	isClosed bool
	table    record.Table

	// What the directive at hand says.
	directive  string
	width      int
	hasCommas  bool
	places     []int // of each column
	date, time int
	fault      error // of each of its records
	isNoted    bool  // its columns have been marked as seen

	values   [][]byte
	unquoted []byte
}

var errNoDirective = hint.Errorf("give the whole file, from its start", "no %s line comes before this one", record.FieldsDirective)

func (p *w3cParser) follow(directive []byte) {
	if p.places != nil && string(directive) == p.directive {
		return
	}
	names, hasCommas := splitDirective(directive, p.renames)
	p.directive = string(directive)
	p.width = len(names)
	p.hasCommas = hasCommas
	p.fault = nil
	p.isNoted = false
	p.date = slices.Index(names, "date")
	p.time = slices.Index(names, "time")
	p.places = make([]int, len(p.columns))
	placeOf, isWanted := map[string]int{}, map[string]bool{}
	for i, name := range names {
		placeOf[name] = i
	}
	for i, column := range p.columns {
		isWanted[column.key] = true
		place, isThere := placeOf[column.key]
		switch {
		case isThere:
			p.places[i] = place
		case column.key == w3cTimestamp && p.date >= 0 && p.time >= 0:
			p.places[i] = dateAndTime
		default:
			p.places[i] = absentField
		}
	}
	if len(names) == 0 {
		p.fault = errNoDirective
	} else if stray := slices.IndexFunc(names, func(name string) bool { return !isWanted[name] }); p.isClosed && stray >= 0 {
		p.fault = strayKeyError(names[stray])
	}
}

// convert has one vector pass cut a block at the usual separator. Only a row that does not come out right gets a closer look.
func (p *w3cParser) convert(in, out *record.Block) error {
	separator := byte(' ')
	if bytes.IndexByte(in.Data, '\t') >= 0 {
		separator = '\t'
	}
	isPlain := bytes.IndexByte(in.Data, '"') < 0 && bytes.IndexByte(in.Data, '\r') < 0
	t := &p.table
	t.Index(in.Data, separator, '\n')
	for row := range t.Len() {
		line := t.Line(row)
		if len(line) == 0 || line[0] == '#' {
			if bytes.HasPrefix(line, []byte(record.FieldsDirective)) {
				p.follow(line)
			}
			continue
		}
		hasUsualSeparator := p.fault == nil && p.width > 1 && !p.hasCommas
		hasOuterSpace := line[0] == ' ' || line[len(line)-1] == ' '
		isCut := isPlain && hasUsualSeparator && !hasOuterSpace && t.Width(row) == p.width
		if !isCut {
			if record.IsBlank(line) {
				continue
			} else if fault := p.split(line); fault != nil {
				if err := in.Reject(row, fault); err != nil {
					return err
				}
				continue
			}
		}
		data := out.Data
		for _, place := range p.places {
			switch {
			case place == dateAndTime:
				data = p.appendTimestamp(data, row, isCut)
			case place >= 0:
				data = p.appendField(data, row, place, isCut)
			}
			data = append(data, '\t')
		}
		out.EndLine(data[:max(len(out.Data), len(data)-1)], row)
		if !p.isNoted {
			p.noteColumns()
		}
	}
	return nil
}

func (p *w3cParser) noteColumns() {
	for i, column := range p.columns {
		if p.places[i] != absentField {
			column.noteSeen()
		}
	}
	p.isNoted = true
}

func (p *w3cParser) appendField(out []byte, row, place int, isCut bool) []byte {
	if !isCut {
		return record.AppendText(out, p.values[place])
	}
	if value := p.table.Field(row, place); string(value) != "-" {
		return append(out, value...)
	}
	return out
}

func (p *w3cParser) appendTimestamp(out []byte, row int, isCut bool) []byte {
	withDate := p.appendField(out, row, p.date, isCut)
	whole := p.appendField(append(withDate, 'T'), row, p.time, isCut)
	if len(withDate) == len(out) || len(whole) == len(withDate)+1 {
		return out
	}
	return append(whole, 'Z')
}

var errOpenString = errors.New("a quote is not closed")

// split finds the values of any line. Where TABs separate them, spaces and quotes are text.
func (p *w3cParser) split(line []byte) error {
	if p.fault != nil {
		return p.fault
	}
	separator, rest := byte(' '), bytes.Trim(line, " ")
	if p.hasCommas {
		separator = ','
	} else if bytes.IndexByte(line, '\t') >= 0 {
		separator, rest = '\t', line
	}
	p.values, p.unquoted = p.values[:0], p.unquoted[:0]
	for more := true; more && len(p.values) <= min(p.width, schema.MaxFields); {
		var value []byte
		if separator != '\t' && bytes.HasPrefix(rest, []byte{'"'}) {
			if value, rest, more = p.cutString(rest, separator); value == nil {
				return notW3C(errOpenString, line)
			}
		} else if value, rest, more = bytes.Cut(rest, []byte{separator}); string(value) == "-" {
			value = nil
		}
		p.values = append(p.values, value)
	}
	switch {
	case len(p.values) > p.width:
		return notW3C(fmt.Errorf("more than the %d fields that %s names", p.width, record.FieldsDirective), line)
	case len(p.values) < p.width:
		return notW3C(fmt.Errorf("%d fields, where %s names %d", len(p.values), record.FieldsDirective, p.width), line)
	}
	return nil
}

// cutString reads a value in quotes, in which a quote is doubled. The value is nil if no quote before a separator ends it.
func (p *w3cParser) cutString(text []byte, separator byte) (value, rest []byte, more bool) {
	start := len(p.unquoted)
	for rest = text; len(rest) > 0 && rest[0] == '"'; {
		part, after, closed := bytes.Cut(rest[1:], []byte{'"'})
		if !closed {
			return nil, nil, false
		}
		p.unquoted, rest = append(append(p.unquoted, part...), '"'), after
	}
	if rest, more = bytes.CutPrefix(rest, []byte{separator}); !more && len(rest) > 0 {
		return nil, nil, false
	}
	return p.unquoted[start : len(p.unquoted)-1], rest, more
}

func notW3C(fault error, line []byte) error {
	return hint.Errorf(record.SkipBadRemedy, "not a W3C log line (%w): %s", fault, record.Excerpt(line))
}
