// Package input cuts inputs into blocks of records, each a line of fields whatever the stored format.
package input

import (
	"errors"
	"io"
	"slices"
	"sync"

	"mrtools/internal/format"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/progress"
	"mrtools/internal/record"
	"mrtools/internal/source"
)

// Stdin is the operand that stands for the standard input.
const Stdin = source.Stdin

// Reader is a pipeline.Source over several inputs, which it opens one at a time.
type Reader struct {
	Options // may be changed until the first read

	// MapLimit is how many bytes of files may be mapped rather than copied. It is for a tool that keeps
	// every line, since mapped pages count as its memory.
	MapLimit int64

	// FilesAhead is how many compressed files may be decompressed before their turn, at a cost of up to
	// 16 MiB and a decompressor's window each.
	FilesAhead int

	inputs           []entry // that have not been opened in their turn
	live, rereadable bool
	current          *file
	early            []*file // the first of inputs, already open
	scratch          []byte
	synchronous      bool // no goroutine may read ahead

	first  *record.Origin
	use    *record.Use
	parser format.Reader // nil for lines of fields
	syntax format.Syntax // nil if a record is a line
	turns
	besideOthers bool // it does not see all of the job's records

	mu       sync.Mutex
	closed   bool
	open     map[*file]struct{}
	mappings []mapping
}

// entry is an input that is yet to be opened.
type entry struct {
	source.Input
	stream io.Reader // if not nil, it has the stored bytes
	shape  *Shape
	piece  int // the index of shape
}

// Open checks that the inputs exist and returns their reader. No operands means stdin.
func Open(operands []string, options Options) (*Reader, error) {
	inputs, err := source.Resolve(operands...)
	if err != nil {
		return nil, err
	}
	return FromInputs(inputs, options), nil
}

// FromInputs is Open for inputs that have been found.
func FromInputs(inputs []source.Input, options Options) *Reader {
	r := &Reader{Options: options, rereadable: true}
	for _, in := range inputs {
		size, regular := in.Size()
		progress.Expect(size)
		r.live, r.rereadable = r.live || !regular, r.rereadable && regular && in.Path != Stdin
		if in.Path == Stdin && options.Pieces != nil {
			r.inputs = append(r.inputs, stdinPieces(in, options.Pieces.Shapes)...)
		} else {
			r.inputs = append(r.inputs, entry{Input: in})
		}
	}
	if !slices.ContainsFunc(r.inputs, func(e entry) bool { return e.shape != nil }) {
		r.Pieces = nil
	}
	return r
}

// stdinPieces leaves a last piece to be read as stdin itself is: by all threads, if that is a file.
func stdinPieces(stdin source.Input, shapes []Shape) []entry {
	inputs := pieceInputs(source.StdinBytes(), shapes)
	if last := len(inputs) - 1; last >= 0 && (shapes[last].Size == ToEnd || stdin.Info.Mode().IsRegular()) {
		stdin.Name = string(shapes[last].Name)
		inputs[last].Input, inputs[last].stream = stdin, nil
	}
	return inputs
}

// FromStream returns the reader of one stream, which it does not close.
func FromStream(name string, stream io.Reader, options Options) *Reader {
	options.Pieces = nil
	return &Reader{Options: options, inputs: []entry{{Input: source.Input{Name: name, Path: name}, stream: stream}}, live: true}
}

// FromPieces returns the reader of a stream of pieces, which it does not close. Their findings are in its Pieces.
func FromPieces(stream io.Reader, shapes []Shape, options Options) *Reader {
	options.Pieces = &Pieces{Shapes: shapes}
	return &Reader{Options: options, inputs: pieceInputs(stream, shapes), live: true}
}

// FromLines returns the reader of lines that this process has made.
func FromLines(name string, lines io.Reader, lineFormat record.Format, header bool) *Reader {
	return FromStream(name, lines, Options{Format: lineFormat, Header: header, Raw: true})
}

// Beside returns a reader of further inputs of the same job, for a tool that reads them side by side.
// It is called once all fields have been looked up.
func (r *Reader) Beside(inputs ...source.Input) *Reader {
	other := FromInputs(inputs, r.Options)
	other.first, other.use, other.parser, other.syntax = r.first, r.use, r.parser, r.syntax
	r.besideOthers, other.besideOthers = true, true
	return other
}

// Live reports whether an input is a pipe, a terminal or the like, which may pause.
func (r *Reader) Live() bool { return r.live }

// Rereadable reports whether the inputs can be opened and read a second time.
func (r *Reader) Rereadable() bool { return r.rereadable }

// StoredSize adds up the sizes of the unopened inputs that are regular files, and reports whether all are.
func (r *Reader) StoredSize() (total int64, complete bool) {
	complete = true
	for _, in := range r.inputs {
		size, known := in.Size()
		total, complete = total+size, complete && known
	}
	return total, complete
}

// AffordFilesAhead sets FilesAhead to what an eighth of the budget pays for, and returns what is left.
func (r *Reader) AffordFilesAhead(resources memory.Resources) memory.Resources {
	const fileCost = 32 * memory.MiB
	r.FilesAhead = max(0, min(resources.Threads-1, len(r.inputs)-1, int(resources.Budget/8/fileCost)))
	resources.Budget -= int64(r.FilesAhead) * fileCost
	return resources
}

// First describes the first input that holds a line: the names of its fields, and its width. If none does, the
// result has no name, and no columns unless the format has its own. First waits for that line, and is called before any Claim.
// Fields may have names without -H, and then the output gets no header.
func (r *Reader) First() (*record.Origin, error) {
	for r.first == nil {
		err := r.advance()
		if errors.Is(err, io.EOF) {
			err = r.settle(r.newOrigin(""))
		}
		if err != nil {
			return nil, err
		}
	}
	return r.first, nil
}

func (r *Reader) newOrigin(name string) *record.Origin {
	return &record.Origin{Name: name, Format: r.Format, Raw: r.Raw, Nulls: r.Nulls, Rewriting: r.rewriting(), Use: r.use, Skips: r.Skips}
}

// start is called before the first input is opened.
func (r *Reader) start() (err error) {
	r.use = new(record.Use)
	r.parser, err = r.NewReader()
	r.syntax, _ = r.parser.(format.Syntax)
	return err
}

// namesFields reports whether the names are the format's, and on no line of the input.
func (r *Reader) namesFields() bool { return r.parser != nil && r.syntax == nil }

// settle makes an origin the first.
func (r *Reader) settle(first *record.Origin) error {
	r.first = first
	if r.parser != nil {
		if err := r.parser.Settle(first); err != nil {
			return err
		}
	}
	if r.Needs == ChosenFields {
		return nil
	}
	_, err := first.ChooseAll(r.Needs == WholeRecords)
	if len(first.Kinds) > 0 && first.Kinds[0] < record.JSON { // a name is now found among all, by the usual rules
		first.Maker, first.Raw = nil, true
	}
	return err
}

// advance opens the next input.
func (r *Reader) advance() error {
	if r.use == nil {
		if err := r.start(); err != nil {
			return err
		}
	}
	if f := r.current; f != nil {
		r.current = nil
		if err := r.release(f); err != nil {
			return err
		}
	}
	if len(r.inputs) == 0 {
		return io.EOF
	}
	f, err := r.openNext()
	if err != nil {
		return err
	}
	r.current = f
	switch {
	case f.columnar != nil:
		return r.adopt(f)
	case f.shape != nil && f.shape.Head != nil:
		err = f.readPieceHead(r)
	default:
		err = f.readHead(r)
	}
	if err != nil {
		return err
	}
	if !f.text.Verbatim {
		r.openEarly()
	}
	r.scratch = f.backing // free by the time that the next input is opened in its turn
	f.chooseAccess(r)
	return r.adopt(f)
}

// adopt gives an input the job's columns.
func (r *Reader) adopt(f *file) error {
	origin := f.origin
	if r.Pieces != nil && origin.Header != nil && !r.namesFields() {
		r.Pieces.TookHeader = true
	}
	switch {
	case origin.Header == nil && origin.First == nil && f.exhausted():
	case r.first == nil:
		return r.settle(origin)
	case r.namesFields():
		origin.Header, origin.Columns, origin.Kinds, origin.First = r.first.Header, r.first.Columns, r.first.Kinds, nil
		origin.Maker = r.first.Maker
	default:
		return f.align(r.first)
	}
	return nil
}

// align has an input whose columns are in another order look like the first.
func (f *file) align(first *record.Origin) (err error) {
	if f.order, err = f.origin.Align(first); f.order == nil {
		return err
	}
	own := *f.origin
	own.Use = new(record.Use)
	for _, column := range first.Use.Compared.Columns(len(f.order)) {
		own.Use.Note(record.List{{First: f.order[column], End: f.order[column] + 1}}, true)
	}
	f.unaligned = &own
	f.origin.Header, f.origin.Columns, f.origin.First, f.origin.Below = first.Header, first.Columns, nil, nil
	return nil
}

func (r *Reader) openNext() (*file, error) {
	next := r.inputs[0]
	r.inputs = r.inputs[1:]
	if r.synchronous {
		return r.openFile(next, 0)
	} else if len(r.early) == 0 {
		return r.openFile(next, chunksAhead)
	}
	f := r.early[0]
	r.early = r.early[1:]
	return f, nil
}

// How many chunks a decompressor may be ahead of its reader, and of a file whose turn has not come.
const (
	chunksAhead = 4
	chunksEarly = 64
)

// openEarly starts to decompress the files whose turn is near. A failure is met again in that turn.
func (r *Reader) openEarly() {
	const mostFiles = 7
	for len(r.early) < min(r.FilesAhead, mostFiles, len(r.inputs)) && r.rereadable {
		f, err := r.openFile(r.inputs[len(r.early)], chunksEarly)
		if err != nil {
			return
		}
		r.early = append(r.early, f)
	}
}

// Claim implements pipeline.Source.
func (r *Reader) Claim(slot *pipeline.Slot) error {
	for {
		if f := r.current; f != nil {
			slot.Origin = f.origin
			err := f.claim(slot)
			if errors.Is(err, io.EOF) && r.StartsRecord != nil {
				err = r.claimLastRecord(slot)
			}
			if err == nil {
				if !f.planned {
					f.steps, f.planned = r.stepsOf(f), true
				}
				f.users.Add(1)
				slot.File, slot.Ticket = f, r.nextTicket()
				return nil
			} else if !errors.Is(err, io.EOF) {
				return err
			}
			if err := r.checkEnd(f, slot); err != nil {
				return err
			}
		}
		if err := r.advance(); errors.Is(err, io.EOF) {
			return r.finish()
		} else if err != nil {
			return err
		}
	}
}

// finish makes the checks that need all records, and returns io.EOF if they pass.
func (r *Reader) finish() error {
	keyed, ok := r.parser.(format.Keyed)
	if !ok {
		return io.EOF
	}
	r.awaitLoads()
	unseen, anyRead := keyed.Unseen()
	if r.Pieces != nil {
		r.Pieces.AnyRecord, r.Pieces.Unseen, r.Pieces.FirstKeys = anyRead, unseen, keyed.FirstKeys()
	} else if anyRead && len(unseen) > 0 && !r.besideOthers {
		return format.UnseenError(unseen[0], keyed.FirstKeys())
	}
	return io.EOF
}

// release closes an input once it has been passed and its last block is loaded.
func (r *Reader) release(f *file) error {
	if f.users.Add(-1) > 0 {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.open, f)
	f.close()
	if f.stored == nil || f.columnar != nil || r.closed || !f.exhausted() {
		return nil
	}
	return f.stored.Verify()
}

// Close ends the reading, and the life of mapped blocks. It fails if a mapped file has changed.
func (r *Reader) Close() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	for f := range r.open {
		f.close()
	}
	for _, m := range r.mappings {
		memory.Release(m.data)
		err = errors.Join(err, m.file.Verify())
	}
	r.open, r.mappings = nil, nil
	return err
}
