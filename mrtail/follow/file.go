package follow

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/source"
	"mrtools/internal/store"
)

// listedFile is a file's path, and what its name says of its place among the rotated copies.
type listedFile struct {
	path    string
	pattern string // of the whole path
	serial  []string
	usual   bool // it is listed only because it has a usual name

	isOrderedByName bool // its name alone tells its place in its series
	hasPlainTwin    bool // it is compressed, and its name without that ending is a file's too
}

// file is a candidate for a cursor. It is opened only if its stamp does not settle the matter.
type file struct {
	content
	listedFile
	info       fs.FileInfo
	stamp      Stamp
	birth      int64 // 0 until it has been opened, or if the system does not keep it
	handle     *os.File
	compressed bool
	head       []byte  // its first bytes; nil until they are needed
	changedAt  int64   // when its inode last changed
	cursor     *Cursor // the one that it has been given
	original   *file   // the file that this scan has found it to repeat

	isKnown     bool // a copy's cursor has its stamp
	isUnchanged bool // and the time at which its inode changed
	wasLive     bool // it has the inode of the cursor that was last on the live file
	wasEmpty    bool // it is a copy, and had no bytes when it was judged
}

func newFile(path string, info fs.FileInfo) *file {
	return &file{
		content: content{name: path}, listedFile: listedFile{path: path},
		info: info, stamp: stampOf(info), changedAt: changeTimeOf(info), compressed: isNamedCompressed(path),
	}
}

// statFile returns nil if there is no regular file at path.
func statFile(path string) (*file, error) {
	info, err := os.Stat(path)
	if isAbsent(err) || err == nil && !info.Mode().IsRegular() {
		return nil, nil
	} else if err != nil {
		return nil, store.Named(path, err)
	}
	return newFile(path, info), nil
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// isFileFault reports whether an error lies in a file and will last, unlike a race or a want of descriptors.
func isFileFault(err error) bool {
	_, isSystem := errors.AsType[syscall.Errno](err)
	isRace := errors.Is(err, errChanged) || errors.Is(err, errGrowing)
	return err != nil && !isRace && (!isSystem || errors.Is(err, fs.ErrPermission))
}

// open makes the content readable. It fails with errChanged if the name now stands for another file.
func (f *file) open() (err error) {
	if f.ReaderAt != nil {
		return nil
	}
	if f.handle == nil {
		f.handle, err = source.OpenToRead(f.path)
		// A rotator gives a new file its permissions a moment after it has made it.
		if isAbsent(err) || errors.Is(err, fs.ErrPermission) && f.stamp.age().Abs() < time.Second {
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
	f.stamp, f.changedAt, f.birth = stampOf(info), changeTimeOf(info), birth
	if err := f.checkStillEmpty(); err != nil {
		return err
	}
	if err := f.decode(); err != nil || f.size == unknownSize {
		return err
	}
	f.probe, err = f.markAt(f.size)
	return err
}

// checkStillEmpty fails if a copy has got its first bytes since it was judged, as they may repeat another file's.
func (f *file) checkStillEmpty() error {
	if f.wasEmpty && f.stamp.Size > 0 {
		return f.changed()
	}
	return nil
}

// rewind forgets all but the descriptor, so that the next open sees the file afresh.
func (f *file) rewind() {
	if d, ok := f.ReaderAt.(*decoded); ok {
		d.close()
	}
	f.content = content{name: f.name, raw: f.raw}
}

func (f *file) close() {
	f.rewind()
	if f.handle != nil {
		_ = f.handle.Close() // it was only read
	}
	f.handle = nil
}

// is reports whether the open file is the very one in which the cursor was made, as far as the system tells.
func (f *file) is(c *Cursor) bool { return c.isIn(f.stamp.Inode, f.birth) }

// loadHead reads a short head again while the file is open: a copy of it may have been made after it grew.
func (f *file) loadHead() error {
	if len(f.head) == markWindow || f.head != nil && (f.ReaderAt == nil || f.compressed) {
		return nil
	}
	if err := f.open(); err != nil {
		return err
	}
	head := make([]byte, markWindow)
	n, err := f.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return store.Named(f.name, err)
	}
	f.head = head[:n]
	return nil
}

// hasMark is holds for a file that may be closed. Most files are ruled out by their head, which is read only once.
func (f *file) hasMark(mark Mark) (bool, error) {
	if f.ReaderAt != nil && f.size != unknownSize { // an open file that is plain is as quickly read itself
		if mark == f.probe {
			return true, nil
		}
		return f.holds(mark)
	}
	if err := f.loadHead(); err != nil {
		return false, err
	}
	if n := min(mark.Offset, markWindow); n > int64(len(f.head)) || n > 0 && xxhash.Sum64(f.head[:n]) != mark.Head {
		return false, nil
	}
	if err := f.open(); err != nil {
		return false, err
	}
	return f.holds(mark)
}

// isDue reports whether a file that has its cursor may have more to read.
func (f *file) isDue() bool {
	return f.cursor.Role.isRead() && (f.cursor.Unread || f.cursor.Stamp != f.stamp)
}

// reopen opens a file that has its cursor. By now another may have its name, and even its inode.
func (f *file) reopen() error {
	if f.ReaderAt != nil {
		return nil
	}
	if err := f.open(); err != nil {
		return err
	}
	holds, err := f.holds(f.cursor.evidence())
	if err == nil && !holds {
		return f.changed()
	}
	return err
}
