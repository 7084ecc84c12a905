package input

import (
	"bytes"
	"errors"
	"io"
	"runtime"

	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/store"
)

// firstRead is enough for most headers, and all of a small file.
const firstRead = 64 * memory.KiB

// ErrUnterminated is the fault that Options.WholeStdin looks for.
var ErrUnterminated = errors.New("the last line has no LF, so it may be cut short")

var errLongLine = errors.New("the line is longer than the limit of 256 MiB")

// lines is a stream of text that is read in whole lines.
type lines struct {
	stream  io.Reader
	whole   bool   // the last line must have its terminator
	pending []byte // read, but not yet passed on
	backing []byte // of pending
	read    int64
	atEOF   bool
}

// readInto appends the result of one read of at most size bytes to buffer, which grows if it is full.
func (f *file) readInto(buffer []byte, size int) ([]byte, error) {
	if cap(buffer)-len(buffer) <= memory.Padding+1 {
		buffer = enlarge(buffer, max(2*len(buffer), min(4*len(buffer), longestRange))+firstRead)
	}
	// A byte is spared for a missing last terminator.
	n, err := f.stream.Read(buffer[len(buffer):min(len(buffer)+size, cap(buffer)-memory.Padding-1)])
	f.read, f.atEOF = f.read+int64(n), errors.Is(err, io.EOF)
	if f.atEOF {
		err = nil
	}
	if isPlaced := errors.As(err, new(*record.Error)); !isPlaced {
		err = store.Named(f.origin.Name, err)
	}
	return buffer[:len(buffer)+n], err
}

// enlarge returns buffer with room for size bytes, a terminator and the padding.
func enlarge(buffer []byte, size int) []byte {
	size += 1 + memory.Padding
	if cap(buffer) < size {
		if size > 16*record.BlockSize { // the buffers that a long line has outgrown would add up to several copies of it
			runtime.GC()
		}
		return append(make([]byte, 0, size), buffer...)
	}
	return buffer
}

// worthReading lowers a buffer's size to that of a small piece, of which --since reads a thousand.
func (f *file) worthReading(size int) int {
	if f.shape == nil || f.shape.Size == ToEnd {
		return size
	}
	return int(min(int64(size), f.shape.Size+1)) // one more read finds the end
}

// fill reads more into pending.
func (f *file) fill() (err error) {
	if f.backing == nil {
		f.backing = enlarge(nil, f.worthReading(firstRead))
	}
	if len(f.pending) == 0 || &f.pending[0] != &f.backing[:1][0] {
		f.pending = append(f.backing[:0], f.pending...)
	}
	f.pending, err = f.readInto(f.pending, firstRead)
	f.backing = f.pending
	return err
}

// claimLines gives the slot whatever whole lines have arrived, waiting only if there is none.
func (f *file) claimLines(slot *pipeline.Slot) (err error) {
	terminator := f.origin.Format.Terminator
	if size := slot.Size(); len(f.pending) > size {
		if end := wholeLines(f.pending[:size], terminator); end > 0 {
			slot.Buffer = append(enlarge(slot.Buffer[:0], end), f.pending[:end]...)
			slot.Data, f.pending = slot.Buffer, f.pending[end:]
			return nil
		}
	}
	buffer := append(enlarge(slot.Buffer[:0], max(f.worthReading(record.BlockSize), len(f.pending))), f.pending...)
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
		if end > 0 || f.atEOF {
			break
		}
		if buffer, err = f.readInto(buffer, slot.Size()); err != nil {
			return err
		}
	}
	if end == 0 && len(buffer) > 0 {
		if f.whole {
			return slot.At(0, ErrUnterminated)
		}
		buffer = append(buffer, terminator)
		end = len(buffer)
	}
	f.backing = append(f.backing[:0], buffer[end:]...)
	f.pending, slot.Buffer, slot.Data = f.backing, buffer, buffer[:end]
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
