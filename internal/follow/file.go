package follow

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"syscall"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/store"
)

// errChanged means that a rotation got in the way of a scan, which is then made again.
var errChanged = errors.New("it keeps changing while it is read")

// unknownSize is the size of decoded content until its end has been reached.
const unknownSize = math.MaxInt64

// content is the bytes that lines are read from: a file's, decoded if need be, or a partition's.
type content struct {
	io.ReaderAt
	name        string
	floor, size int64 // what lies between them can be read
	segments    bool  // it is a partition: raw, and with a start that expires
	probe       Mark  // the end, when it was opened: while that holds, it has not been truncated
}

// file is a candidate for a cursor. It is opened only if its stamp does not settle the matter.
type file struct {
	content
	path       string
	info       fs.FileInfo
	stamp      Stamp
	birth      int64
	handle     *os.File
	compressed bool
	foreign    bool    // its name says that it is compressed in a way that cannot be read here
	cursor     *Cursor // the one that has claimed it

	needsIdentity bool // its name is no reason to think that it belongs to the family
}

// statFile returns nil if there is no regular file at path.
func statFile(path string) (*file, error) {
	info, err := os.Stat(path)
	if isAbsent(err) || err == nil && !info.Mode().IsRegular() {
		return nil, nil
	} else if err != nil {
		return nil, store.Named(path, err)
	}
	return &file{content: content{name: path}, path: path, info: info, stamp: stampOf(info)}, nil
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// open makes the content readable. It fails with errChanged if the name now stands for another file.
func (f *file) open(raw bool) (err error) {
	if f.ReaderAt != nil {
		return nil
	}
	if f.handle == nil {
		if f.handle, err = os.Open(f.path); isAbsent(err) {
			return f.changed()
		} else if err != nil {
			return store.Named(f.name, err)
		}
	}
	info, err := f.handle.Stat()
	if err != nil {
		return store.Named(f.name, err)
	}
	birth := birthOf(f.handle)
	if !os.SameFile(info, f.info) || f.birth != 0 && birth != f.birth {
		return f.changed()
	}
	f.stamp, f.birth = stampOf(info), birth
	f.ReaderAt, f.size = f.handle, info.Size()
	if !raw {
		if err := f.decode(); err != nil || f.size == unknownSize {
			return err
		}
	}
	f.probe, err = f.markAt(f.size)
	return err
}

// rewind forgets all but the descriptor, so that the next open sees the file afresh.
func (f *file) rewind() {
	if d, ok := f.ReaderAt.(*decoded); ok {
		d.close()
	}
	f.content, f.cursor = content{name: f.name}, nil
}

func (f *file) close() {
	cursor := f.cursor
	if f.rewind(); f.handle != nil {
		_ = f.handle.Close() // it was only read
	}
	f.handle, f.cursor = nil, cursor
}

// is reports whether the open file is the very one in which the cursor was made, as far as the system tells.
func (f *file) is(c *Cursor) bool {
	return f.stamp.Inode == c.Stamp.Inode && (f.birth == c.Birth || f.birth == 0 || c.Birth == 0)
}

func (c *content) changed() error { return store.Named(c.name, errChanged) }

// markAt returns the mark of an offset that the content is known to reach.
func (c *content) markAt(offset int64) (Mark, error) {
	mark, reaches, err := c.tryMark(offset)
	if err == nil && !reaches {
		err = c.changed()
	}
	return mark, err
}

func (c *content) tryMark(offset int64) (mark Mark, reaches bool, err error) {
	mark.Offset = offset
	window := make([]byte, min(offset, markWindow))
	hashAt := func(from int64) uint64 {
		if err == nil {
			_, err = c.ReadAt(window, from)
		}
		return xxhash.Sum64(window)
	}
	if offset > 0 && !c.segments {
		mark.Head = hashAt(0)
	}
	if from := offset - int64(len(window)); offset > 0 && from >= c.floor {
		mark.Tail = hashAt(from)
	}
	if errors.Is(err, io.EOF) {
		return Mark{}, false, nil
	}
	return mark, err == nil, store.Named(c.name, err)
}

// holds reports whether the content has the bytes that the mark was made from.
func (c *content) holds(mark Mark) (bool, error) {
	if c.size == unknownSize && mark.Offset > markWindow {
		// Most files are ruled out by their head, with no need to decompress up to the offset.
		if start, _, err := c.tryMark(markWindow); err != nil || start.Head != mark.Head {
			return false, err
		}
	}
	found, reaches, err := c.tryMark(mark.Offset)
	return reaches && (found == mark || c.segments && (found.Tail == 0 || mark.Tail == 0)), err
}

// checkIntact fails if the file has been truncated since it was opened.
func (c *content) checkIntact() error {
	intact, err := c.holds(c.probe)
	if err == nil && !intact {
		return c.changed()
	}
	return err
}

// length returns the size of the content, or limit if it is larger.
func (c *content) length(limit int64) (int64, error) {
	if d, ok := c.ReaderAt.(*decoded); ok {
		length, err := d.advance(limit)
		return length, store.Named(c.name, err)
	}
	return min(c.size, limit), nil
}

// endMark returns the mark of the content's end, or of limit if it is longer.
func (c *content) endMark(limit int64) (Mark, error) {
	length, err := c.length(limit)
	if err != nil {
		return Mark{}, err
	}
	return c.markAt(length)
}
