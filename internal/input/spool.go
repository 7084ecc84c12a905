package input

import (
	"io"
	"os"
	"strings"

	"mrtools/internal/record"
	"mrtools/internal/temp"
)

// Spool keeps lines in a nameless temporary file, to be read again. The file is made at the first Write.
type Spool struct {
	Dir string // "" for $TMPDIR

	file *os.File
	size int64
}

func (s *Spool) Write(lines []byte) (n int, err error) {
	if s.file == nil {
		if s.file, err = temp.File(s.Dir); err != nil {
			return 0, err
		}
	}
	n, err = s.file.Write(lines)
	s.size += int64(n)
	return n, temp.Error(s.Dir, err)
}

// Reader returns the lines written so far, exactly as they were written.
func (s *Spool) Reader() *Reader {
	lines := io.Reader(strings.NewReader(""))
	if s.file != nil {
		lines = io.NewSectionReader(s.file, 0, s.size)
	}
	return FromStream("temporary file", lines, Options{Format: record.TSV, Raw: true})
}

// Close empties the spool.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is needed any more
	}
	s.file, s.size = nil, 0
}
