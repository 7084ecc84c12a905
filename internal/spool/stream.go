package spool

import "io"

// Stream is a sequence of bytes in a spool. Different streams may be used side by side.
type Stream struct {
	Extents []Extent

	file *File
}

// NewStream returns an empty stream.
func (f *File) NewStream() *Stream { return &Stream{file: f} }

// Write appends p, unbuffered.
func (s *Stream) Write(p []byte) (_ int, err error) {
	if s.Extents, err = s.file.Append(s.Extents, p); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Size returns how many bytes have been written.
func (s *Stream) Size() (size int64) {
	for _, extent := range s.Extents {
		size += extent.Size
	}
	return size
}

// Reader returns a new reader of what has been written so far.
func (s *Stream) Reader() io.Reader { return s.file.Reader(s.Extents) }

// Discard empties the stream, and gives up its space.
func (s *Stream) Discard() {
	s.file.Discard(s.Extents)
	s.Extents = nil
}
