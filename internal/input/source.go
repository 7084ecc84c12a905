package input

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/pipe"
	"mrtools/internal/pipeline"
	"mrtools/internal/progress"
	"mrtools/internal/record"
	"mrtools/internal/store"
)

// headSize is the first read of each input: enough for most headers, and all of a small file.
const headSize = 64 * memory.KiB

// ErrUnterminated is the fault that Options.WholeStdin looks for.
var ErrUnterminated = errors.New("the last line has no LF, so it may be cut short")

var errLongLine = errors.New("the line is longer than the limit of 256 MiB")

// source is one open input. It starts as a stream; a large plain file then changes to ranges.
type source struct {
	origin *record.Origin
	path   string
	whole  bool         // the last line must have its terminator
	users  atomic.Int32 // the reader, and the blocks not yet loaded

	file *os.File
	info fs.FileInfo

	stream   io.Reader
	counted  *countedReader
	decoded  bool // offsets in stream are not those of file
	pending  []byte
	backing  []byte // of pending
	atEOF    bool
	ranges   *ranges
	stop     chan struct{}
	stopOnce sync.Once

	chunksAhead int
	sniffed     bool
}

// countedReader reports progress, and ends a regular file at the size it had when it was opened:
// "tool f >>f" must not read its own output.
type countedReader struct {
	io.Reader
	offset, end int64 // end is -1 if unknown
}

func (c *countedReader) Read(p []byte) (int, error) {
	if c.end >= 0 {
		if c.offset >= c.end {
			return 0, io.EOF
		}
		p = p[:min(int64(len(p)), c.end-c.offset)]
	}
	n, err := c.Reader.Read(p)
	c.offset += int64(n)
	progress.Read(n)
	if err == nil && c.offset == c.end {
		return n, io.EOF // so that a small file makes one block, and needs no second look
	}
	// Files under /sys all claim to hold one page.
	if errors.Is(err, io.EOF) && c.end > int64(os.Getpagesize()) {
		err = memory.ErrShrank
	}
	return n, err
}

func (r *Reader) openSource(path string) (*source, error) {
	buffer := r.scratch
	if r.scratch = nil; buffer == nil {
		buffer = make([]byte, 0, headSize)
	}
	s := &source{
		origin:      &record.Origin{Name: displayName(path), Format: r.Format, Raw: r.Raw, Skips: r.Skips},
		path:        path,
		whole:       r.WholeStdin && path == Stdin,
		counted:     &countedReader{Reader: r.stream, end: -1},
		backing:     buffer,
		chunksAhead: chunksAhead,
		stop:        make(chan struct{}),
	}
	s.users.Store(1)
	s.stream = s.counted
	if r.stream == nil {
		if err := s.openFile(); err != nil {
			s.close()
			return nil, store.Named(s.origin.Name, err)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		s.close()
		return nil, fs.ErrClosed
	}
	if r.open == nil {
		r.open = map[*source]struct{}{}
	}
	r.open[s] = struct{}{}
	return s, nil
}

func (s *source) openFile() (err error) {
	if s.file = os.Stdin; s.path != Stdin {
		if s.file, err = openToRead(s.path); err != nil {
			return err
		}
	}
	s.counted.Reader = s.file
	if s.info, err = s.file.Stat(); err != nil {
		return err
	}
	if s.info.Mode()&fs.ModeNamedPipe != 0 {
		pipe.Enlarge(s.file)
	}
	if s.info.Mode().IsRegular() && s.info.Size() > 0 { // files under /proc claim to be empty
		s.counted.end = s.info.Size()
		if s.path == Stdin {
			s.counted.offset, err = s.file.Seek(0, io.SeekCurrent)
		}
	}
	return err
}

// openToRead is os.Open without its five calls to find out that a plain file cannot be polled.
func openToRead(path string) (*os.File, error) {
	for {
		fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
		if err == nil {
			return os.NewFile(uintptr(fd), path), nil
		} else if !errors.Is(err, syscall.EINTR) {
			return nil, err
		}
	}
}

func (s *source) close() {
	s.stopOnce.Do(func() {
		close(s.stop)
		if s.file != nil && s.path != Stdin {
			_ = s.file.Close() // it was only read
		}
	})
}

// ReadAt lets a slot carry its source.
func (s *source) ReadAt(p []byte, offset int64) (int, error) { return s.file.ReadAt(p, offset) }

func (s *source) exhausted() bool {
	if s.ranges != nil {
		return s.ranges.next >= s.ranges.end
	}
	return s.atEOF && len(s.pending) == 0
}

// readInto appends the result of one read of at most size bytes to buffer, which grows if it is full.
func (s *source) readInto(buffer []byte, size int) ([]byte, error) {
	if cap(buffer)-len(buffer) <= memory.Padding+1 {
		buffer = enlarge(buffer, 2*len(buffer)+headSize)
	}
	// A byte is spared for a missing last terminator.
	n, err := s.stream.Read(buffer[len(buffer):min(len(buffer)+size, cap(buffer)-memory.Padding-1)])
	if s.atEOF = errors.Is(err, io.EOF); s.atEOF {
		err = nil
	}
	return buffer[:len(buffer)+n], store.Named(s.origin.Name, err)
}

// enlarge returns buffer with room for size bytes, a terminator and the padding.
func enlarge(buffer []byte, size int) []byte {
	if size += 1 + memory.Padding; cap(buffer) < size {
		return append(make([]byte, 0, size), buffer...)
	}
	return buffer
}

// fill reads more into pending.
func (s *source) fill() (err error) {
	if len(s.pending) == 0 || &s.pending[0] != &s.backing[:1][0] {
		s.pending = append(s.backing[:0], s.pending...)
	}
	s.pending, err = s.readInto(s.pending, headSize)
	s.backing = s.pending
	return err
}

// claimStream gives the slot whatever whole lines have arrived, waiting only if there is none.
func (s *source) claimStream(slot *pipeline.Slot) (err error) {
	if s.exhausted() {
		return io.EOF
	}
	terminator := s.origin.Format.Terminator
	if size := slot.Size(); len(s.pending) > size {
		if end := wholeLines(s.pending[:size], terminator); end > 0 {
			slot.Buffer = append(enlarge(slot.Buffer[:0], end), s.pending[:end]...)
			slot.Data, s.pending = slot.Buffer, s.pending[end:]
			return nil
		}
	}
	buffer := append(enlarge(slot.Buffer[:0], max(record.BlockSize, len(s.pending))), s.pending...)
	end := 0
	for searched := 0; ; {
		if first := bytes.IndexByte(buffer[searched:], terminator); first >= 0 {
			end = wholeLines(buffer, terminator)
			searched += first
		} else {
			searched = len(buffer)
		}
		if tooLong(buffer[:searched]) {
			return slot.At(0, errLongLine)
		}
		if end > 0 || s.atEOF {
			break
		}
		if buffer, err = s.readInto(buffer, slot.Size()); err != nil {
			return err
		}
	}
	if end == 0 && len(buffer) > 0 {
		if s.whole {
			return slot.At(0, ErrUnterminated)
		}
		buffer = append(buffer, terminator)
		end = len(buffer)
	}
	s.backing = append(s.backing[:0], buffer[end:]...)
	s.pending, slot.Buffer, slot.Data = s.backing, buffer, buffer[:end]
	if end == 0 {
		return io.EOF
	}
	return nil
}

// wholeLines returns the length of data up to its last terminator. bytes.LastIndexByte alone goes a
// byte at a time, which is slow in a long line.
func wholeLines(data []byte, terminator byte) int {
	const step = memory.KiB
	for len(data) > step && bytes.IndexByte(data[len(data)-step:], terminator) < 0 {
		data = data[:len(data)-step]
	}
	return bytes.LastIndexByte(data, terminator) + 1
}

func tooLong(line []byte) bool {
	return len(line) > record.MaxLine && (len(line) > record.MaxLine+1 || line[record.MaxLine] != '\r')
}

// DropCarriageReturns removes the CRs before each LF from whole lines, in place.
func DropCarriageReturns(lines []byte) []byte {
	kept := lines[:0]
	for len(lines) > 0 {
		end := bytes.IndexByte(lines, '\n')
		line := lines[:end]
		for len(line) > 0 && line[len(line)-1] == '\r' {
			line = line[:len(line)-1]
		}
		kept, lines = append(append(kept, line...), '\n'), lines[end+1:]
	}
	return kept
}

var errOnlyCR = hint.Errorf(`convert it with tr '\r' '\n', or keep it as one line with --raw`, "the lines end in CR alone, with no LF")
