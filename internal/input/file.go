package input

import (
	"cmp"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"

	"mrtools/internal/format"
	"mrtools/internal/pipeline"
	"mrtools/internal/progress"
	"mrtools/internal/record"
	"mrtools/internal/source"
	"mrtools/internal/store"
)

// file is one open input. It starts as a stream of lines; a large plain file then changes to ranges.
type file struct {
	origin *record.Origin
	shape  *Shape // nil unless it is a piece
	piece  int
	stored *source.File // nil for a stream that the reader was given, and for a smallFile
	text   *source.Text
	users  atomic.Int32 // the reader, and the blocks not yet loaded
	closed sync.Once

	lines
	firstEnd int64 // the offset in the text that follows the first record

	endsInBackslash bool // the last block that was claimed does

	isDirected bool
	directive  []byte // the last one in the blocks that have had their turn

	// If its columns are in another order than the first input's: their places, and what it was before that was hidden.
	order     []int
	unaligned *record.Origin

	steps         []step
	planned       bool
	converters    sync.Pool
	longConverter atomic.Pointer[converter] // the only one whose buffers long lines stretch

	// If it lies in NAME=VALUE directories: their columns, and one of two ways to add those.
	partition source.Partition
	constants *constants
	extend    func(out, line []byte) []byte

	isHead   bool                  // it is only the Head of a Shape
	document *format.DocumentLines // nil unless the text is put on lines
	ranges   *ranges
	columnar *columnarRows
}

func (r *Reader) openFile(in entry, ahead int) (*file, error) {
	f := &file{origin: r.newOrigin(in.Name), shape: in.shape, piece: in.piece, partition: r.renamed(in.partition())}
	f.users.Store(1)
	if in.shape != nil {
		f.origin.Changed = in.shape.Changed
	} else if in.Info != nil && in.Info.Mode().IsRegular() {
		f.origin.Changed = in.Info.ModTime()
	}
	if err := f.open(r, in, ahead); err != nil {
		f.close()
		return nil, err
	}
	f.lines = lines{stream: f.text, backing: r.scratch, whole: r.WholeStdin && in.Path == Stdin}
	r.scratch = nil
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		f.close()
		return nil, fs.ErrClosed
	}
	if r.open == nil {
		r.open = map[*file]struct{}{}
	}
	r.open[f] = struct{}{}
	return f, nil
}

func (f *file) open(r *Reader, in entry, ahead int) (err error) {
	if columnar, ok := r.parser.(*format.Columnar); ok {
		return f.openColumnar(r, columnar, in)
	}
	stored, live := cmp.Or(in.stream, in.small.take(r.Threads)), in.stream != nil
	if stored == nil {
		if f.stored, err = in.Open(); err != nil {
			return err
		}
		if f.shape != nil && f.shape.Size != ToEnd {
			f.stored.End = f.stored.Start + f.shape.Size
		}
		stored, live = f.stored, f.stored.End < 0 && in.Object == nil
	}
	stored = progressReader{stored}
	if !r.Raw && r.Encoding != "" && f.shape != nil && f.shape.Decoded && f.shape.Unconverted {
		return f.openUnconverted(stored, r.Encoding)
	}
	if r.Raw || f.shape != nil && f.shape.Decoded {
		f.text = &source.Text{Reader: stored, Verbatim: true}
		return nil
	}
	decoding := r.Decoding(in.Name)
	decoding.Live = live
	decoding.Ahead = ahead
	decoding.Threads = r.decodersFor(in, ahead)
	f.text, err = source.Decode(stored, decoding)
	if err == nil && f.text.Marked {
		r.Witness.note(func(w *Witness) { w.Marked = true })
	}
	return store.Named(in.Name, err)
}

type progressReader struct{ io.Reader }

func (p progressReader) Read(data []byte) (int, error) {
	n, err := p.Reader.Read(data)
	progress.Read(n)
	return n, err
}

func (f *file) close() {
	f.closed.Do(func() {
		if f.text != nil {
			f.text.Close()
		}
		if f.columnar != nil {
			f.columnar.close()
		}
		if f.stored != nil {
			f.stored.Close()
		}
	})
}

// ReadAt lets a slot carry its file.
func (f *file) ReadAt(p []byte, offset int64) (int, error) { return f.stored.Handle.ReadAt(p, offset) }

func (f *file) exhausted() bool {
	if f.ranges != nil {
		return f.ranges.next >= f.ranges.end
	}
	return f.atEOF && len(f.pending) == 0
}

func (f *file) claim(slot *pipeline.Slot) error {
	switch {
	case f.columnar != nil:
		return f.columnar.claim(f, slot)
	case f.exhausted():
		return io.EOF
	case f.ranges != nil:
		f.ranges.claim(slot)
		return nil
	}
	err := f.claimLines(slot)
	slot.FollowsBackslash, f.endsInBackslash = f.endsInBackslash, record.EndsInBackslash(slot.Data)
	return err
}

// textOffset returns how much of the text has been passed.
func (f *file) textOffset() int64 { return f.read - int64(len(f.pending)) }
