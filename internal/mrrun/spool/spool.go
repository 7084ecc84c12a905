// Package spool keeps the output of many tasks in one file, as checksummed extents.
package spool

import (
	"errors"
	"io"
	"os"
	"sync"

	"mrtools/internal/store"
	"mrtools/internal/temp"
)

// Extent is the place of some bytes in a spool.
type Extent struct {
	Offset int64
	store.Summer
}

// File is a spool. It is safe for concurrent use.
type File struct {
	open      func() (*os.File, error)
	explain   func(error) error
	permanent bool

	mu        sync.Mutex
	end, live int64
}

// Temp returns a spool that has no name. It is made in dir when it is first needed.
func Temp(dir string) *File {
	return &File{
		open:    sync.OnceValues(func() (*os.File, error) { return temp.File(dir) }),
		explain: func(err error) error { return temp.Error(dir, err) },
	}
}

// Open returns a spool that outlives the process. It stays open until then.
func Open(path string) (*File, error) {
	f := &File{explain: func(err error) error { return store.Named(path, err) }, permanent: true}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err == nil {
		f.end, err = file.Seek(0, io.SeekEnd)
	}
	f.open = func() (*os.File, error) { return file, nil }
	return f, f.explain(err)
}

// Append stores data.
func (f *File) Append(data []byte) (Extent, error) {
	file, err := f.open()
	if err != nil {
		return Extent{}, err
	}
	var extent Extent
	_, _ = extent.Write(data) // it cannot fail
	f.mu.Lock()
	extent.Offset = f.end
	f.end += extent.Size
	f.live += extent.Size
	f.mu.Unlock()
	if err = temp.CheckRoom(len(data)); err == nil {
		_, err = file.WriteAt(data, extent.Offset)
	}
	return extent, f.explain(err)
}

// Discard gives back the space of extents that will not be read again.
func (f *File) Discard(extents []Extent) {
	if len(extents) == 0 || f.permanent {
		return
	}
	file, _ := f.open() // it holds the extents
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, extent := range extents {
		f.live -= extent.Size
		if extent.Size >= int64(4*os.Getpagesize()) {
			temp.Discard(file, extent.Offset, extent.Size)
		}
	}
	if f.live == 0 { // so an endless run of small outputs takes no more and more space
		f.end = 0
	}
}

// Writer appends to a spool, and remembers where.
type Writer struct {
	File    *File
	Extents []Extent
}

func (w *Writer) Write(p []byte) (int, error) {
	extent, err := w.File.Append(p)
	if err != nil {
		return 0, err
	}
	w.Extents = append(w.Extents, extent)
	return len(p), nil
}

// Discard drops what has been written.
func (w *Writer) Discard() {
	w.File.Discard(w.Extents)
	w.Extents = nil
}

var errDamaged = errors.New("the data is not what was written")

// Reader returns the bytes of extents. A damaged one is an error by the time its end is read.
func (f *File) Reader(extents []Extent) io.Reader {
	return &reader{spool: f, extents: extents}
}

type reader struct {
	spool   *File
	extents []Extent
	done    store.Summer // of the first extent
}

func (r *reader) Read(p []byte) (int, error) {
	if len(r.extents) == 0 {
		return 0, io.EOF
	}
	file, _ := r.spool.open() // it holds the extents
	extent := r.extents[0]
	p = p[:min(int64(len(p)), extent.Size-r.done.Size)]
	if _, err := file.ReadAt(p, extent.Offset+r.done.Size); errors.Is(err, io.EOF) {
		return 0, r.spool.explain(errDamaged)
	} else if err != nil {
		return 0, r.spool.explain(err)
	}
	_, _ = r.done.Write(p) // it cannot fail
	if r.done.Size == extent.Size {
		if r.done != extent.Summer {
			return 0, r.spool.explain(errDamaged)
		}
		r.extents, r.done = r.extents[1:], store.Summer{}
	}
	return len(p), nil
}
