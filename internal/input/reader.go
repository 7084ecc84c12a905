// Package input opens files and streams, decodes them, and cuts them into blocks of whole lines.
package input

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// Stdin is the operand that stands for the standard input.
const Stdin = "-"

// Options say how to read.
type Options struct {
	Format record.Format
	Header bool
	Skip   int
	Raw    bool
	Skips  *record.Skips // not nil under --skip-bad
	Syntax Syntax        // nil if a record is a line

	// WholeStdin refuses a last line of stdin that has no terminator, with ErrUnterminated.
	WholeStdin bool
}

// Syntax reads the head of an input whose records may span lines, as those of CSV do. The blocks of such
// an input are lines as they were stored, CRs included.
type Syntax interface {
	// Continues reports whether a record goes on after a line. continued says that it began before it.
	Continues(line []byte, continued bool) bool
	// Convert returns a record as a line in Options.Format.
	Convert(stored []byte, isHeader bool) ([]byte, error)
}

// Reader is a pipeline.Source over several inputs, which it opens one at a time.
type Reader struct {
	Options // may be changed until the first read

	// MapLimit is how many bytes of files may be mapped rather than copied. It is for a tool that keeps
	// every line, since mapped pages count as its memory.
	MapLimit int64

	// FilesAhead is how many compressed files may be decompressed before their turn, at a cost of up to
	// 16 MiB and a decompressor's window each.
	FilesAhead int

	paths            []string
	live, rereadable bool
	stream           io.Reader // replaces the file of the only path
	current          *source
	early            []*source // the first of paths, already open
	first            *record.Origin
	scratch          []byte

	mu       sync.Mutex
	closed   bool
	open     map[*source]struct{}
	mappings []mapping
}

// Open checks that the inputs exist and returns their reader. No paths means stdin.
func Open(paths []string, options Options) (*Reader, error) {
	r := &Reader{Options: options}
	if len(paths) == 0 {
		paths = []string{Stdin}
	}
	if err := r.addPaths(paths); err != nil {
		return nil, err
	}
	r.rereadable = !r.live && !slices.Contains(r.paths, Stdin)
	return r, nil
}

// FromStream returns the reader of one stream, which it does not close.
func FromStream(name string, stream io.Reader, options Options) *Reader {
	return &Reader{Options: options, paths: []string{name}, stream: stream, live: true}
}

// Live reports whether an input is a pipe, a terminal or the like, which may pause.
func (r *Reader) Live() bool { return r.live }

// Rereadable reports whether the inputs can be opened and read a second time.
func (r *Reader) Rereadable() bool { return r.rereadable }

// Paths returns the inputs that have not been opened yet.
func (r *Reader) Paths() []string { return r.paths }

// First describes the first input that holds a line: its header and its width. If none does, the result
// has no header and no columns. First waits for that line, and is called before any Claim.
func (r *Reader) First() (*record.Origin, error) {
	for r.first == nil {
		if err := r.advance(); errors.Is(err, io.EOF) {
			r.first = &record.Origin{Format: r.Format}
		} else if err != nil {
			return nil, err
		}
	}
	return r.first, nil
}

// advance opens the next input.
func (r *Reader) advance() error {
	if r.current != nil {
		r.release(r.current)
		r.current = nil
	}
	if len(r.paths) == 0 {
		return io.EOF
	}
	if err := r.openNext(); err != nil {
		return err
	}
	s := r.current
	if err := s.readHead(r.Options); err != nil {
		return err
	}
	if s.decoded {
		r.openEarly()
	}
	r.scratch = s.backing // free by the time that the next input is opened in its turn
	s.chooseAccess(r)
	switch origin := s.origin; {
	case origin.Header == nil && s.exhausted():
	case r.first == nil:
		r.first = origin
	default:
		return origin.CheckHeader(r.first)
	}
	return nil
}

func (r *Reader) openNext() (err error) {
	if len(r.early) > 0 {
		r.current, r.early = r.early[0], r.early[1:]
	} else {
		r.current, err = r.openSource(r.paths[0])
	}
	r.paths = r.paths[1:]
	return err
}

// Claim implements pipeline.Source.
func (r *Reader) Claim(slot *pipeline.Slot) error {
	for {
		if s := r.current; s != nil {
			slot.Origin = s.origin
			if s.ranges != nil && !s.exhausted() {
				s.users.Add(1)
				s.ranges.claim(slot)
				slot.File = s
				return nil
			}
			if err := s.claimStream(slot); !errors.Is(err, io.EOF) {
				return err
			}
		}
		if err := r.advance(); err != nil {
			return err
		}
	}
}

// Load implements pipeline.Source.
func (r *Reader) Load(slot *pipeline.Slot) error {
	if s, ok := slot.File.(*source); ok {
		defer r.release(s)
		if err := s.ranges.load(slot); err != nil {
			return err
		}
	}
	terminator := r.Format.Terminator
	if terminator == '\n' && !r.Raw && r.Syntax == nil && bytes.IndexByte(slot.Data, '\r') >= 0 {
		if slot.Mapped {
			slot.Buffer = append(enlarge(slot.Buffer[:0], len(slot.Data)), slot.Data...)
			slot.Data, slot.Mapped = slot.Buffer, false
		}
		slot.Data = DropCarriageReturns(slot.Data)
	}
	slot.Lines = bytes.Count(slot.Data, []byte{terminator})
	return nil
}

// Mapped returns how many bytes of files have been mapped so far.
func (r *Reader) Mapped() (total int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range r.mappings {
		total += int64(len(m.data))
	}
	return total
}

// release closes an input once it has been passed and its last block is loaded.
func (r *Reader) release(s *source) {
	if s.users.Add(-1) > 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.open, s)
	s.close()
}

// Close ends the reading, and the life of mapped blocks. It fails if a mapped file has shrunk,
// since the lost end of its last page reads as zeros.
func (r *Reader) Close() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	for s := range r.open {
		s.close()
	}
	for _, m := range r.mappings {
		err = errors.Join(err, m.release())
	}
	r.open, r.mappings = nil, nil
	return err
}
