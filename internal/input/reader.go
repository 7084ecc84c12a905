// Package input cuts inputs into blocks of records, each a line of fields whatever the stored format.
package input

import (
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"mrtools/internal/codec"
	"mrtools/internal/format"
	"mrtools/internal/memory"
	"mrtools/internal/parquet"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/schema"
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

	decoders int // how many members of a file may be decompressed side by side; 0 for as many as files

	inputs           []entry // that have not been opened in their turn
	live, rereadable bool
	current          *file
	early            []*file // the first of inputs, already open
	scratch          []byte
	synchronous      bool // no goroutine may read ahead

	first           *record.Origin
	constantRenames []schema.Rename // those of Renames that are about the columns of directories
	ownFields       []schema.Column // of a log, without those of its directories
	use             *schema.Use
	parser          format.Reader // nil for lines of fields
	syntax          format.Syntax // nil if a record is a line
	turns
	besideOthers bool // it does not see all of the job's records
	keepsStored  bool // its blocks are not converted
	spools       []*os.File

	mu       sync.Mutex
	closed   bool
	open     map[*file]struct{}
	mappings []mapping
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

// AffordFilesAhead limits what is decompressed ahead to what an eighth of the budget pays for, in files and as
// much in members, and returns what is left after those and Parquet.
func (r *Reader) AffordFilesAhead(resources memory.Resources) memory.Resources {
	const fileCost = 32 * memory.MiB
	r.FilesAhead = max(0, min(resources.Threads-1, len(r.inputs)-1, int(resources.Budget/8/fileCost)))
	r.decoders = max(1, min(resources.Threads, mostDecoders, int(resources.Budget/8/source.MemberCost)-1))
	resources.Budget -= int64(r.FilesAhead) * fileCost
	if r.Reads().Binary {
		resources.Budget -= min(r.ColumnarBudget, resources.Budget/4, int64(resources.Threads)*parquet.ThreadCost)
	}
	if r.Writes().Typed {
		resources.Budget -= min(r.ColumnarBudget, resources.Budget/3)
	}
	if r.decoders > 1 && slices.ContainsFunc(r.inputs, func(in entry) bool { return codec.OfName(in.Name) != codec.Plain }) {
		resources.Budget -= int64(r.decoders+1) * source.MemberCost
	}
	return resources
}

// decodersFor returns how many members of an input may be decompressed side by side.
func (r *Reader) decodersFor(in entry, ahead int) int {
	const small = 4 * memory.MiB // such files are decompressed side by side as wholes
	if size, _ := in.Size(); size < small && in.Object == nil {
		return 1
	}
	decoders := cmp.Or(r.decoders, min(r.FilesAhead+1, mostDecoders))
	if ahead == chunksEarly {
		return min(decoders, 3) // for the cost of a file ahead
	}
	return decoders
}

// advance opens the next input.
func (r *Reader) advance() error {
	if r.use == nil {
		if err := r.start(); err != nil || r.first != nil {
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
	f.startDirective(r)
	if !f.text.Verbatim {
		r.openEarly()
	}
	r.scratch = f.backing // free by the time that the next input is opened in its turn
	f.chooseAccess(r)
	return r.adoptWithConstants(f)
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

// mostDecoders is about as many as the one thread that copies their content can keep up with.
const mostDecoders = 16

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
			if f.columnar != nil && r.use.StoredLines {
				return errors.New("a Parquet file has no lines for $0 to stand for")
			}
			err := f.claim(slot)
			if errors.Is(err, io.EOF) && r.endEndsRecord(f) {
				err = r.claimLastRecord(slot)
			}
			if err == nil {
				if !f.planned {
					if err := r.checkUnitedPieces(); err != nil {
						return err
					}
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
	if !ok || r.first == nil {
		return io.EOF
	}
	r.loading.Wait()
	unseen, anyRead := keyed.Unseen()
	if r.Pieces != nil {
		r.Pieces.AnyRecord = anyRead
		r.Pieces.Unseen = unseen
		r.Pieces.FirstKeys = keyed.FirstKeys()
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
	closeAll(r.spools)
	r.open, r.mappings, r.spools = nil, nil, nil
	return err
}
