package extsort

import (
	"io"
	"os"
	"sync"

	"mrtools/internal/memory"
	"mrtools/internal/temp"
)

// Spill is a nameless temporary file that holds any number of streams, on one descriptor.
// The file is made on the first write.
type Spill struct {
	dir  string
	mu   sync.Mutex
	file *os.File
	size int64
	free []piece // of discarded streams; writing over them is faster than growing the file
}

// NewSpill returns an empty spill in dir ("" for $TMPDIR), which the caller must close.
func NewSpill(dir string) *Spill { return &Spill{dir: dir} }

// Close frees the file, and ends all of its streams. The spill can then be used afresh.
func (s *Spill) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted any more
	}
	s.file, s.size, s.free = nil, 0, nil
}

// allot returns room for n bytes, or for some of them.
func (s *Spill) allot(n int64) (file *os.File, room piece, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if s.file, err = temp.File(s.dir); err != nil {
			return nil, room, err
		}
	}
	if len(s.free) == 0 {
		s.size += n
		return s.file, piece{s.size - n, n}, nil
	}
	first := &s.free[0]
	room = piece{first.offset, min(n, first.length)}
	*first = (piece{first.offset + room.length, first.length - room.length})
	if first.length == 0 {
		s.free = s.free[1:]
	}
	return s.file, room, nil
}

// Stream is a sequence of bytes in a spill. Different streams may be used side by side.
type Stream struct {
	spill  *Spill
	file   *os.File
	pieces []piece
}

type piece struct{ offset, length int64 }

// NewStream returns an empty stream.
func (s *Spill) NewStream() *Stream { return &Stream{spill: s} }

// Write appends p, unbuffered.
func (s *Stream) Write(p []byte) (written int, err error) {
	for written < len(p) {
		var room piece
		if s.file, room, err = s.spill.allot(int64(len(p) - written)); err != nil {
			return written, err
		}
		if last := len(s.pieces) - 1; last >= 0 && s.pieces[last].offset+s.pieces[last].length == room.offset {
			s.pieces[last].length += room.length
		} else {
			s.pieces = append(s.pieces, room)
		}
		if err := temp.CheckRoom(int(room.length)); err != nil {
			return written, temp.Error(s.spill.dir, err)
		}
		n, err := s.file.WriteAt(p[written:][:room.length], room.offset)
		written += n
		if err != nil {
			return written, temp.Error(s.spill.dir, err)
		}
	}
	return written, nil
}

// Size returns how many bytes have been written.
func (s *Stream) Size() (size int64) {
	for _, p := range s.pieces {
		size += p.length
	}
	return size
}

// Reader returns a new reader of what has been written so far.
func (s *Stream) Reader() io.Reader { return &streamReader{Stream: s, rest: s.pieces} }

// Discard empties the stream and lets other streams have its disk space.
func (s *Stream) Discard() {
	s.spill.mu.Lock()
	defer s.spill.mu.Unlock()
	s.spill.free = append(s.spill.free, s.pieces...)
	s.pieces = nil
}

type streamReader struct {
	*Stream
	rest []piece
	done int64 // of rest[0]
}

func (r *streamReader) Read(p []byte) (int, error) {
	if len(r.rest) == 0 {
		return 0, io.EOF
	}
	first := r.rest[0]
	n, err := r.file.ReadAt(p[:min(int64(len(p)), first.length-r.done)], first.offset+r.done)
	if r.done += int64(n); r.done == first.length {
		r.rest, r.done = r.rest[1:], 0
	}
	if err != nil {
		err = temp.Error(r.spill.dir, err)
	}
	return n, err
}

// WriteRun stores the records that produce gives its sink, as an input for a merge with the given budget.
func (s *Spill) WriteRun(budget int64, produce func(Sink) error) (Input, error) {
	return s.WriteRecords(budget, func(run *RunWriter) error { return produce(run.Sink()) })
}

// WriteRecords is WriteRun for records that come one at a time, in order.
func (s *Spill) WriteRecords(budget int64, produce func(*RunWriter) error) (Input, error) {
	// Small extents let a small budget still merge hundreds of runs at once.
	extentSize := int(min(max(budget/1024, 16*memory.KiB), DefaultExtent))
	stream := s.NewStream()
	run := NewRunWriter(stream, extentSize)
	if err := produce(run); err != nil {
		return Input{}, err
	}
	if err := run.Close(); err != nil {
		return Input{}, err
	}
	return Input{
		Open:      func() (Source, error) { return NewRunReader(stream.Reader()), nil },
		BatchSize: max(extentSize, run.largest),
		discard:   stream.Discard,
	}, nil
}
