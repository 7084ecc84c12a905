package follow

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"mrtools/internal/record"
	"mrtools/internal/store"
)

// lines walks over content in runs of whole lines.
type lines struct {
	*content
	offset int64
	final  bool    // an unterminated last line will never be finished, so it counts
	buffer *[]byte // shared, and kept from one walk to the next

	atEnd  bool   // the latest run reached the content's end
	onlyCR bool   // the content has no LF, but CRs where lines might end
	rest   []byte // for Read

	unfinished []byte // the last line, if the latest run was empty for want of its LF
	passed     int64  // the lines of the title and the header, once the walk is past them
}

// next returns a run of at most limit bytes, or one longer line. It is valid until the next call.
// At the end the run is empty.
func (l *lines) next(limit int64) ([]byte, error) {
	for size := min(limit, record.BlockSize); l.offset < l.size; size = min(2*size+1, record.MaxLine+2) {
		want := min(size, l.size-l.offset)
		if int64(cap(*l.buffer)) <= want {
			*l.buffer = make([]byte, want+1)
		}
		n, err := l.ReadAt((*l.buffer)[:want], l.offset)
		data := (*l.buffer)[:n]
		if errors.Is(err, io.ErrUnexpectedEOF) && bytes.IndexByte(data, '\n') >= 0 {
			err = nil // the lines before a cut are sound, and the next run meets it again
		}
		switch {
		case errors.Is(err, io.EOF) && l.size != unknownSize:
			return nil, l.changed()
		case err != nil && !errors.Is(err, io.EOF):
			return nil, store.Named(l.name, err)
		}
		last := err != nil || l.offset+want == l.size
		whole := bytes.LastIndexByte(data, '\n') + 1
		switch {
		case whole > 0 && size > limit:
			whole = bytes.IndexByte(data, '\n') + 1
		case whole == 0 && n > record.MaxLine+1:
			return nil, fmt.Errorf("%s: the line at byte %d is longer than the limit of 256 MiB", l.name, l.offset)
		case whole == 0 && !last:
			continue
		case whole == 0 && l.final && n > 0:
			l.offset, l.atEnd = l.offset+int64(n), true
			return append(data, '\n'), nil
		case whole == 0 && l.offset <= int64(len(byteOrderMark)) && bytes.Contains(bytes.TrimRight(data, "\r"), []byte{'\r'}):
			l.onlyCR = true
		}
		if whole == 0 {
			l.unfinished = data
		}
		l.offset, l.atEnd = l.offset+int64(whole), last && whole == n
		return data[:whole], nil
	}
	l.atEnd = true
	return nil, nil
}

// Read implements io.Reader.
func (l *lines) Read(p []byte) (n int, err error) {
	if len(l.rest) == 0 {
		if l.rest, err = l.next(int64(len(p))); err == nil && len(l.rest) == 0 {
			err = io.EOF
		}
	}
	n = copy(p, l.rest)
	l.rest = l.rest[n:]
	return n, err
}

// pass steps over n lines, or all that there are, and returns how many that was.
func (l *lines) pass(n int64) (passed int64, err error) {
	for passed < n {
		run, err := l.next(record.BlockSize)
		if len(run) == 0 {
			return passed, err
		}
		rest, count := AfterLines(run, n-passed)
		passed += count
		if len(rest) > 0 {
			l.offset, l.atEnd = l.offset-int64(len(rest)), false
		}
	}
	return passed, nil
}

// AfterLines returns what follows the first n of some whole lines, and how many it passed over.
func AfterLines(run []byte, n int64) (rest []byte, passed int64) {
	if n == 0 {
		return run, 0
	}
	if count := int64(bytes.Count(run, []byte{'\n'})); count <= n {
		return nil, count
	}
	for range n {
		run = run[bytes.IndexByte(run, '\n')+1:]
	}
	return run, n
}

// passHole steps over a byte order mark, or the NULs that a writer without O_APPEND leaves in a truncated file.
func (l *lines) passHole() error {
	for piece := make([]byte, len(byteOrderMark)); l.offset < l.size; {
		n, err := l.ReadAt(piece[:min(int64(len(piece)), l.size-l.offset)], l.offset)
		rest := bytes.TrimLeft(piece[:n], "\x00")
		l.offset += int64(n - len(rest))
		if len(rest) > 0 || errors.Is(err, io.EOF) {
			if bytes.HasPrefix(rest, []byte(byteOrderMark)) && l.offset == 0 {
				l.offset = int64(len(byteOrderMark))
			}
			return nil
		} else if err != nil {
			return store.Named(l.name, err)
		}
		if len(piece) < record.BlockSize {
			piece = make([]byte, record.BlockSize)
		}
		if file, ok := l.ReaderAt.(*os.File); ok {
			if data, err := file.Seek(l.offset, unix.SEEK_DATA); err == nil {
				l.offset = min(data, l.size)
			}
		}
	}
	return nil
}

const byteOrderMark = "\xef\xbb\xbf"
