package partition

import (
	"context"
	"errors"
	"os"

	"golang.org/x/sync/errgroup"

	"mrtools/internal/codec"
	"mrtools/internal/memory"
	"mrtools/internal/store"
)

// Layout describes a directory of parts.
type Layout struct {
	Dir    string
	Header []byte // the first line of every part, without its terminator; nil if there is none
	Codec  codec.Codec

	TempDir string // where parts wait, if Dir is in an object store
}

// Limits on what a Writer holds. No file stays open between flushes, so the number of parts is not
// bound by the limit on descriptors.
const (
	allBuffers  = 16 * memory.MiB
	leastBuffer = 512
	mostFlushes = 16
)

// Writer fills the parts of a directory. Its methods are called by one goroutine at a time.
type Writer struct {
	layout Layout
	dir    *store.Dir
	parts  []*part

	// Buffers are cut at exactly this size, so compressed parts do not depend on how the input arrived.
	bufferSize int
	spare      chan []byte
	flushes    *errgroup.Group
	failure    context.Context
}

type part struct {
	name     string
	buffer   []byte
	flushed  chan struct{} // closed when the latest flush has ended; nil before the first
	flusher  store.Flusher
	sum      store.Summer
	finished bool
}

// Write runs fill on a new directory, which appears only if all goes well. open is how many parts fill
// writes side by side; they exist even if they get no line.
func Write(layout Layout, open, threads int, fill func(*Writer) error) error {
	dir, err := store.CreateDirVia(layout.Dir, layout.TempDir)
	if err != nil {
		return err
	}
	defer dir.Abort()
	w := &Writer{layout: layout, dir: dir, spare: make(chan []byte, 2*mostFlushes)}
	w.bufferSize = max(leastBuffer, min(allBuffers/open, codec.MemberSize))
	w.flushes, w.failure = errgroup.WithContext(context.Background())
	w.flushes.SetLimit(min(threads+1, mostFlushes))
	for range open {
		w.addPart()
	}
	err = fill(w)
	for i := 0; i < len(w.parts) && err == nil; i++ {
		w.finish(w.parts[i])
	}
	if flushErr := w.flushes.Wait(); err == nil {
		err = flushErr
	}
	if err != nil {
		return err
	}
	listed := make([]store.Part, len(w.parts))
	for i, p := range w.parts {
		listed[i] = p.sum.Part(p.name)
	}
	return dir.Commit(listed)
}

func (w *Writer) addPart() {
	p := &part{name: store.PartName(len(w.parts), "", w.layout.Codec)}
	w.parts = append(w.parts, p)
	if w.layout.Header != nil {
		w.append(p, w.layout.Header)
		w.append(p, []byte{'\n'})
	}
}

// Next ends the last part and starts another.
func (w *Writer) Next() {
	w.finish(w.parts[len(w.parts)-1])
	w.addPart()
}

// Append adds lines to the last part.
func (w *Writer) Append(lines []byte) error {
	w.append(w.parts[len(w.parts)-1], lines)
	return context.Cause(w.failure)
}

// Distribute adds the lines of a block to their parts.
func (w *Writer) Distribute(block *Scattered) error {
	for number, lines := range block.All() {
		w.append(w.parts[number], lines)
	}
	return context.Cause(w.failure)
}

func (w *Writer) append(p *part, data []byte) {
	for len(data) > 0 {
		if p.buffer == nil {
			select {
			case p.buffer = <-w.spare:
			default:
				p.buffer = make([]byte, 0, w.bufferSize)
			}
		}
		n := min(len(data), w.bufferSize-len(p.buffer))
		p.buffer, data = append(p.buffer, data[:n]...), data[n:]
		if len(p.buffer) == w.bufferSize {
			w.flush(p)
		}
	}
}

func (w *Writer) finish(p *part) {
	if len(p.buffer) > 0 || p.flushed == nil {
		w.flush(p)
	}
	if w.dir.Remote() && !p.finished {
		p.finished = true
		w.flushes.Go(func() error {
			<-p.flushed
			return w.dir.Finished(p.name)
		})
	}
}

// flush compresses and writes a part's buffer in the background, after the part's earlier ones.
func (w *Writer) flush(p *part) {
	buffer, earlier, done := p.buffer, p.flushed, make(chan struct{})
	p.buffer, p.flushed = nil, done
	w.flushes.Go(func() error {
		defer close(done)
		defer w.recycle(buffer)
		data := buffer
		if w.layout.Codec != codec.Plain {
			data = w.layout.Codec.AppendMember(nil, buffer)
		}
		if earlier != nil {
			<-earlier
		}
		return store.Named(w.dir.Name(), p.appendTo(w.dir.Path(p.name), data))
	})
}

func (w *Writer) recycle(buffer []byte) {
	select {
	case w.spare <- buffer[:0]:
	default:
	}
}

func (p *part) appendTo(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	n, err := file.Write(data)
	_, _ = p.sum.Write(data)
	p.flusher.Wrote(file, n)
	return errors.Join(err, file.Close())
}
