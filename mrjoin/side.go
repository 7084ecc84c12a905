package mrjoin

import (
	"fmt"
	"hash/maphash"

	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/record"
)

// row is a record with its key fields first, as the output wants them.
type row struct {
	text   []byte
	keyLen uint32
	hash   uint32
}

func (r *row) key() []byte { return r.text[:r.keyLen] }

// rest is the other fields, each after a separator; or, for LEFT in a semi or anti join, the whole line.
func (r *row) rest() []byte { return r.text[r.keyLen:] }

// The seed differs from run to run, so no input is always unlucky. It never affects the output.
var tableSeed = maphash.MakeSeed()

func newRow(text []byte, keyLen int) row {
	return row{text, uint32(keyLen), uint32(maphash.Bytes(tableSeed, text[:keyLen]))}
}

// side is one of the two inputs.
type side struct {
	*input.Reader
	size  int64 // as stored, or -1 if that is unknown
	first *record.Origin

	width        int
	keys, others []int
	asofColumn   int
	keepsLine    bool
}

func openSide(path string, options input.Options) (*side, error) {
	in, err := input.Open([]string{path}, options)
	if err != nil {
		return nil, err
	}
	size, complete := in.StoredSize()
	if !complete {
		size = -1
	}
	return &side{Reader: in, size: size}, nil
}

// describe reads the first line, and finds in it the columns of the key and of --asof, either of which may be "".
func (s *side) describe(keyList, asof string) (err error) {
	if s.first, err = s.First(); err != nil || s.first.Columns == 0 && (s.Header || s.From != "") {
		return err
	}
	if s.first.Columns > record.MaxFields {
		return &record.Error{File: s.first.Name, Line: s.first.Skipped + 1, Err: record.ErrManyFields}
	}
	stored := s.first.Columns // look-ups may add columns that are only for comparing
	var list record.List
	if keyList != "" {
		if list, err = s.first.ParseList(keyList); err != nil {
			return err
		}
	}
	need := list.Need()
	if asof != "" {
		if s.asofColumn, err = s.first.ParseColumn(asof); err != nil {
			return err
		}
		need = max(need, s.asofColumn+1)
	}
	s.keys = list.Columns(s.first.Columns)
	if s.first.Columns > 0 {
		s.width = max(s.first.Columns, need)
	}
	if s.first.Maker == nil {
		stored = s.width
	}
	isKey, keyNames, names := map[int]bool{}, map[string]bool{}, s.first.Names()
	for _, column := range s.keys {
		if isKey[column] = true; column >= stored && names != nil {
			keyNames[names[column]] = true
		}
	}
	for column := range min(stored, s.width) {
		if !isKey[column] && (names == nil || !keyNames[names[column]]) {
			s.others = append(s.others, column)
		}
	}
	return nil
}

// rows is a block's records. They point into the block, or into buffer.
type rows struct {
	list   []row
	places []int32 // the row of the block that each came from
	buffer []byte
}

// parser makes rows of blocks. Each thread has its own.
type parser struct {
	*side
	table        record.Table
	keys, others []record.Range // neighbouring columns are copied at once
	inPlace      bool           // a line is its own row
}

func (s *side) newParser() *parser {
	p := &parser{side: s, keys: ranges(s.keys), others: ranges(s.others)}
	p.inPlace = len(p.keys) == 1 && p.keys[0].First == 0 && !s.keepsLine && !s.Format.Blanks &&
		(len(p.others) == 0 || len(p.others) == 1 && p.others[0].First == p.keys[0].End)
	return p
}

func ranges(columns []int) (joined []record.Range) {
	for _, column := range columns {
		if last := len(joined) - 1; last >= 0 && joined[last].End == column {
			joined[last].End++
		} else {
			joined = append(joined, record.Range{First: column, End: column + 1})
		}
	}
	return joined
}

func (p *parser) parse(block *record.Block, r *rows) error {
	t := &p.table
	t.ScanAll(block, p.width)
	r.list, r.places, r.buffer = r.list[:0], r.places[:0], r.buffer[:0]
	for i := range t.Len() {
		ok, err := t.Accept(i)
		if ok && t.Width(i) > p.width && (p.first.Header == nil || !t.EmptyFrom(i, p.width)) {
			ok, err = false, block.Reject(i, p.tooWide(i))
		}
		if err != nil {
			return err
		}
		if !ok {
			continue
		}
		r.places = append(r.places, int32(i))
		if p.inPlace {
			r.list = append(r.list, newRow(t.Fields(i, 0, len(p.side.keys)+len(p.side.others)), len(t.Fields(i, 0, p.keys[0].End))))
		} else {
			r.list = append(r.list, p.rearrange(i, r))
		}
	}
	return nil
}

func (p *parser) rearrange(i int, r *rows) row {
	t, buffer, start, separator := &p.table, r.buffer, len(r.buffer), p.Format.Separator
	for _, columns := range p.keys {
		buffer = append(append(buffer, t.Fields(i, columns.First, columns.End)...), separator)
	}
	buffer = buffer[:max(start, len(buffer)-1)]
	keyLen := len(buffer) - start
	if p.keepsLine {
		buffer = append(buffer, t.Original(i)...)
	} else {
		for _, columns := range p.others {
			buffer = append(append(buffer, separator), t.Fields(i, columns.First, columns.End)...)
		}
	}
	r.buffer = buffer // if it has moved, earlier rows keep the old one alive
	return newRow(buffer[start:], keyLen)
}

func (p *parser) tooWide(i int) error {
	remedy := "correct the line, or leave such lines out with --skip-bad"
	if p.width == 1 {
		remedy = fmt.Sprintf("if the first line is a title, leave it out with --skip %d", p.first.Skipped+1)
	}
	return hint.Errorf(remedy, "the line has %d fields, but the first has %d: %s", p.table.Width(i), p.width, record.Excerpt(p.table.Original(i)))
}
