package follow

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"mrtools/internal/store"
)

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

// fits reports whether the file has the content that the cursor was made in.
func (f *file) fits(c *Cursor) (bool, error) {
	if f.foreign {
		return false, nil
	}
	if err := f.open(false); err != nil {
		return false, err
	}
	holds, err := f.holds(c.evidence())
	if !holds || c.Role != roleCopy {
		return holds, err
	}
	length, err := f.length(c.Offset + 1)
	return length == c.Offset, err
}

// isDue reports whether a file that has its cursor may have more to read.
func (f *file) isDue() bool {
	return f.cursor.Role != roleCopy && f.cursor.Role != roleSkipped && (f.cursor.Unread || f.cursor.Stamp != f.stamp)
}

// takeUp opens a file that has its cursor. By now another may have its name, and even its inode.
func (f *file) takeUp() error {
	if f.ReaderAt != nil {
		return nil
	}
	fits, err := f.fits(f.cursor)
	if err == nil && !fits {
		return f.changed()
	}
	return err
}

func (f *file) isReadable() bool { return unix.Access(f.path, unix.R_OK) == nil }
