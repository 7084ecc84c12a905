package mrjoin

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"mrtools/internal/codec"
	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/progress"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// side is one of the two inputs.
type side struct {
	*input.Reader
	path    string
	options input.Options // as they were given
	info    fs.FileInfo   // from before it was opened; nil unless it is a local file
	size    int64         // as stored, or -1 if that is unknown
	first   *record.Origin

	width        int
	keys, others []int
	asofColumn   int
	spellings    []int // the last of others: the keys again, in JSON's spelling
	keepsLine    bool
	blanked      []string // the spellings of a missing value that become empty in a key
	copies       int      // the most times that one field is among the keys and others
}

func openSide(path string, options input.Options) (*side, error) {
	info, _ := os.Stat(path)
	in, err := input.Open([]string{path}, options)
	if err != nil {
		return nil, err
	}
	size, complete := in.StoredSize()
	if !complete {
		size = -1
	}
	return &side{Reader: in, path: path, options: options, info: info, size: size}, nil
}

// reopen returns another reader of a plain file that has not changed, or else nil.
func (s *side) reopen(options input.Options, keyList string, mapLimit int64) *side {
	if s.info == nil || !s.info.Mode().IsRegular() || s.path == input.Stdin || strings.HasPrefix(s.path, "/dev/") || codec.OfName(s.path) != codec.Plain {
		return nil
	}
	again, err := openSide(s.path, options)
	if err != nil {
		return nil
	}
	progress.Expect(-again.size)
	again.MapLimit = mapLimit
	again.keepsLine = s.keepsLine
	again.blanked = s.blanked
	err = again.describe(keyList, "")
	if now, _ := os.Stat(s.path); err != nil || now == nil || !os.SameFile(s.info, now) || now.Size() != s.info.Size() {
		_ = again.Close() // none of its lines is used
		return nil
	}
	return again
}

// describe reads the first line, and finds in it the columns of the key and of --asof, either of which may be "".
func (s *side) describe(keyList, asof string) (err error) {
	if s.first, err = s.First(); err != nil || s.first.Width() == 0 && (s.Header || s.From != "") {
		return err
	}
	if s.first.Width() > schema.MaxFields {
		return &record.Error{File: s.first.Name, Line: s.first.Skipped + 1, Err: record.ErrManyFields}
	}
	stored := s.first.Width() // look-ups may add columns that are only for comparing
	var list schema.List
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
	s.keys = list.Columns(s.first.Width())
	if s.first.Width() > 0 {
		s.width = max(s.first.Width(), need)
	}
	if !s.first.IsNamed() {
		stored = s.width
	}
	isKey := map[int]bool{}
	keyNames := map[string]bool{}
	names := s.first.Names()
	for _, column := range s.keys {
		isKey[column] = true
		if column >= stored && names != nil {
			keyNames[names[column]] = true
		}
	}
	s.copies = len(s.keys) - len(isKey) + 1
	for column := range min(stored, s.width) {
		if !isKey[column] && (names == nil || !keyNames[names[column]]) {
			s.others = append(s.others, column)
		}
	}
	return nil
}

// addSpellings has each key that is JSON's keep its own type in the output. It is still compared as text.
func (s *side) addSpellings() {
	for i := 0; s.first.KeepsTypes() && i < len(s.keys); i++ {
		copied, _ := s.first.ParseCopied(schema.Escape(s.first.Column(s.keys[i]).Name)) // any name will do
		s.spellings = append(s.spellings, copied[0].First)
	}
	s.others, s.width = append(s.others, s.spellings...), max(s.width, s.first.Width())
	s.copies += len(s.spellings)
}

// rows is a block's records. They point into the block, or into buffer.
type rows struct {
	list   []row
	places []uint32 // the row of the block that each came from
	buffer []byte
}

// parser makes rows of blocks. Each thread has its own.
type parser struct {
	*side
	table        record.Table
	keys, others []schema.Range // neighbouring columns are copied at once
	keepsLine    bool
}

func (s *side) newParser() *parser {
	return &parser{side: s, keys: ranges(s.keys), others: ranges(s.others), keepsLine: s.keepsLine}
}

// newKeyParser returns a parser whose rows are only keys.
func (s *side) newKeyParser() *parser { return &parser{side: s, keys: ranges(s.keys)} }

func ranges(columns []int) (joined []schema.Range) {
	for _, column := range columns {
		if last := len(joined) - 1; last >= 0 && joined[last].End == column {
			joined[last].End++
		} else {
			joined = append(joined, schema.Range{First: column, End: column + 1})
		}
	}
	return joined
}

// parse leaves the rows before a fault in r.
func (p *parser) parse(block *record.Block, r *rows) error {
	err := p.accept(block, r)
	if p.inOrder() {
		p.locate(r)
	} else {
		p.rearrange(r)
	}
	inputHasher.hashAll(r.list)
	return err
}

// parseLines makes rows of whole lines, with no keys.
func (p *parser) parseLines(block *record.Block, r *rows) error {
	err := p.accept(block, r)
	for i, place := range r.places {
		r.list[i] = row{text: p.table.Original(int(place))}
	}
	return err
}

// accept finds the places of the block's records, and makes room for their rows.
func (p *parser) accept(block *record.Block, r *rows) error {
	t := &p.table
	t.ScanAll(block, p.width)
	places := slices.Grow(r.places[:0], t.Len())
	defer func() { r.places, r.list = places, slices.Grow(r.list[:0], len(places))[:len(places)] }()
	for i := range t.Len() {
		if !t.Sure(i) || t.Width(i) > p.width {
			ok, err := t.Accept(i)
			if ok && t.Width(i) > p.width && (!p.first.IsNamed() || !t.EmptyFrom(i, p.width)) {
				ok, err = false, block.Reject(i, p.tooWide(i))
			}
			if err != nil {
				return err
			} else if !ok {
				continue
			}
		}
		places = append(places, uint32(i))
	}
	return nil
}

// inOrder reports whether a row's text is a stretch of its block. Under -w the fields lie in the
// parser's own buffer instead, which the next block overwrites.
func (p *parser) inOrder() bool {
	if len(p.keys) != 1 || p.keepsLine || p.blanked != nil || p.Format.Blanks {
		return false
	}
	return len(p.others) == 0 || len(p.others) == 1 && p.others[0].First == p.keys[0].End
}

// locate makes rows of fields that are in order.
func (p *parser) locate(r *rows) {
	t, key, end := &p.table, p.keys[0], p.keys[0].End
	if len(p.others) > 0 {
		end = p.others[0].End
	}
	for i, place := range r.places {
		starts := t.Starts[t.Rows[place]:]
		start := starts[key.First]
		r.list[i].text, r.list[i].keyLen = t.Data[start:starts[end]-1], starts[key.End]-1-start
	}
}

func (p *parser) rearrange(r *rows) {
	t, separator := &p.table, p.Format.Separator
	size := p.copies*len(t.Block.Data) + len(r.places) + memory.Padding
	if p.keepsLine {
		size += len(t.Block.Data)
	}
	r.buffer = slices.Grow(r.buffer[:0], size)[:size]
	buffer, n := r.buffer, 0
	for i, place := range r.places {
		starts, start := t.Starts[t.Rows[place]:], n
		for _, columns := range p.keys {
			n = put(buffer, n, t.Data[starts[columns.First]:starts[columns.End]-1]) + 1
			buffer[n-1] = separator
		}
		n = max(start, n-1)
		if p.blanked != nil {
			n = start + blankMissing(buffer[start:n], separator, p.blanked)
		}
		r.list[i].keyLen = uint32(n - start)
		if p.keepsLine {
			n = put(buffer, n, t.Original(int(place)))
		} else {
			for _, columns := range p.others {
				buffer[n] = separator
				n = put(buffer, n+1, t.Data[starts[columns.First]:starts[columns.End]-1])
			}
		}
		r.list[i].text = buffer[start:n]
	}
}

func (p *parser) tooWide(i int) error {
	remedy := record.SkipBadRemedy
	if p.width == 1 {
		remedy = fmt.Sprintf("if the first line is a title, leave it out with --skip %d", p.first.Skipped+1)
	}
	return hint.Errorf(remedy, "the line has %d fields, but the first has %d: %s", p.table.Width(i), p.width, p.first.Excerpt(p.table.Original(i)))
}
