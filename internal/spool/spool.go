// Package spool keeps any number of streams of bytes in one file, on one descriptor.
package spool

import (
	"errors"
	"hash/crc32"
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

type purpose uint8

const (
	// What a tool spills is soon read and replaced. Writing over it is faster than growing the file, and it has no checksums.
	spill purpose = iota
	// The output of tasks may wait for long, so it has checksums, and its space goes back to the system.
	output
	// Such output outlives the process, and keeps its space.
	keptOutput
)

// File is a spool. It is safe for concurrent use.
type File struct {
	purpose purpose
	path    string // or the directory of a file that has no name

	mu        sync.Mutex
	file      *os.File // nil until it is needed
	end, live int64
	free      []Extent // of a spill
}

// NewSpill returns a nameless spool in dir ("" for $TMPDIR), which the caller must close.
func NewSpill(dir string) *File { return &File{purpose: spill, path: dir} }

// Temp returns a nameless spool for the output of tasks.
func Temp(dir string) *File { return &File{purpose: output, path: dir} }

// Open returns a spool that outlives the process. It stays open until then.
func Open(path string) (f *File, err error) {
	f = &File{purpose: keptOutput, path: path}
	if f.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600); err == nil {
		f.end, err = f.file.Seek(0, io.SeekEnd)
	}
	return f, f.explain(err)
}

// Close frees a nameless spool, and ends all of its streams. It can then be used afresh.
func (f *File) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	_ = f.file.Close() // it may be nil, and nothing in it is wanted any more
	f.file, f.end, f.live, f.free = nil, 0, 0, nil
}

func (f *File) explain(err error) error {
	if f.purpose == keptOutput {
		return store.Named(f.path, err)
	}
	return temp.Error(f.path, err)
}

// allot returns room for size bytes, or for some of them.
func (f *File) allot(size int64) (file *os.File, room Extent, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil {
		if f.file, err = temp.File(f.path); err != nil {
			return nil, room, err
		}
	}
	if len(f.free) == 0 {
		room.Offset, room.Size = f.end, size
		f.end += size
	} else {
		first := &f.free[0]
		room.Offset, room.Size = first.Offset, min(size, first.Size)
		first.Offset += room.Size
		first.Size -= room.Size
		if first.Size == 0 {
			f.free = f.free[1:]
		}
	}
	f.live += room.Size
	return f.file, room, nil
}

// Append stores data, and adds its place to a list.
func (f *File) Append(extents []Extent, data []byte) ([]Extent, error) {
	for len(data) > 0 {
		file, room, err := f.allot(int64(len(data)))
		if err != nil {
			return extents, err
		}
		piece, last := data[:room.Size], len(extents)-1
		data = data[room.Size:]
		switch {
		case f.purpose != spill:
			room.CRC32 = crc32.ChecksumIEEE(piece)
			extents = append(extents, room)
		case last >= 0 && extents[last].Offset+extents[last].Size == room.Offset:
			extents[last].Size += room.Size
		default:
			extents = append(extents, room)
		}
		if err = temp.CheckRoom(len(piece)); err == nil {
			_, err = file.WriteAt(piece, room.Offset)
		}
		if err != nil {
			return extents, f.explain(err)
		}
	}
	return extents, nil
}

// Discard gives up the space of extents that will not be read again.
func (f *File) Discard(extents []Extent) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch f.purpose {
	case spill:
		f.free = append(f.free, extents...)
	case output:
		for _, extent := range extents {
			f.live -= extent.Size
			if extent.Size >= int64(4*os.Getpagesize()) {
				temp.Discard(f.file, extent.Offset, extent.Size)
			}
		}
		if f.live == 0 { // so an endless run of small outputs takes no more and more space
			f.end = 0
		}
	}
}

var errDamaged = errors.New("the data is not what was written")

// Reader returns the bytes of extents. One whose checksum fails is an error by the time its end is read.
func (f *File) Reader(extents []Extent) io.Reader {
	f.mu.Lock()
	defer f.mu.Unlock()
	return &reader{spool: f, file: f.file, extents: extents}
}

type reader struct {
	spool   *File
	file    *os.File
	extents []Extent
	done    store.Summer // of the first extent
}

func (r *reader) Read(p []byte) (int, error) {
	if len(r.extents) == 0 {
		return 0, io.EOF
	}
	extent := r.extents[0]
	p = p[:min(int64(len(p)), extent.Size-r.done.Size)]
	if _, err := r.file.ReadAt(p, extent.Offset+r.done.Size); errors.Is(err, io.EOF) {
		return 0, r.spool.explain(errDamaged)
	} else if err != nil {
		return 0, r.spool.explain(err)
	}
	r.done.Size += int64(len(p))
	if r.spool.purpose != spill {
		r.done.CRC32 = crc32.Update(r.done.CRC32, crc32.IEEETable, p)
	}
	if r.done.Size == extent.Size {
		if r.done != extent.Summer {
			return 0, r.spool.explain(errDamaged)
		}
		r.extents, r.done = r.extents[1:], store.Summer{}
	}
	return len(p), nil
}
