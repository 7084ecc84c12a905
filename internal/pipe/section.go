// Package pipe holds what the tools ask of the system's pipes.
package pipe

import (
	"errors"
	"io"
	"os"

	"mrtools/internal/memory"
)

// Section is a range of a file, all of which must be there.
type Section struct {
	File     *os.File
	From, To int64
}

func (s *Section) Read(p []byte) (int, error) {
	if s.From == s.To {
		return 0, io.EOF
	}
	n, err := s.File.ReadAt(p[:min(int64(len(p)), s.To-s.From)], s.From)
	s.From += int64(n)
	if errors.Is(err, io.EOF) {
		err = memory.ErrShrank
	}
	return n, err
}

// Splice writes the section to a pipe, without a copy where the system has a way to.
func (s *Section) Splice(pipe *os.File) error {
	splice(s, pipe)
	_, err := io.Copy(pipe, s) // any rest, and so the error if there was one
	return err
}
