package source

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/store"
)

// edgeSize is how much of each end of a file shows whether it has been written anew, and not only added to.
// A file of less than watchedSize is read too quickly for that to matter.
const edgeSize, watchedSize = 4 << 10, 64 << 10

var errOverwritten = hint.With(errors.New("the file was overwritten while it was being read"),
	"have its writer write another file and rename that, as -o does")

func edgesOf(file io.ReaderAt, size int64) uint64 {
	var edges [2 * edgeSize]byte
	_, _ = file.ReadAt(edges[:edgeSize], 0) // a failure shows as a change
	_, _ = file.ReadAt(edges[edgeSize:], size-edgeSize)
	return xxhash.Sum64(edges[:])
}

// Saw takes in bytes that were read at an offset, after Detach. It is safe for concurrent use.
func (f *File) Saw(data []byte, offset int64) {
	if before := f.offset - offset; before > 0 { // Read has had these
		data, offset = data[min(before, int64(len(data))):], f.offset
	}
	f.sum(data, offset)
}

func (f *File) sum(data []byte, offset int64) {
	if f.Part == nil || f.Part.CRC32 == nil {
		return
	}
	share := store.SumAt(data, f.End-offset-int64(len(data)))
	f.summing.Lock()
	defer f.summing.Unlock()
	f.read.Add(share)
}

// Verify checks, once all of the file has been read, that those bytes were of one version of it: the one that was
// opened, but for lines added since, and for a part the one in its manifest. The file may be closed.
func (f *File) Verify() error {
	if f.Part != nil {
		f.summing.Lock()
		defer f.summing.Unlock()
		if err := f.Part.Check(f.Name, f.read); err != nil {
			return err
		}
	}
	size, _ := f.Size()
	if size < watchedSize || f.Object != nil { // each read of an object names its version
		return nil
	}
	now, changed := f.changed()
	if changed && now.Info.Size() == size {
		time.Sleep(20 * time.Millisecond) // a write that adds to a file sets its time first
		now, changed = f.changed()
	}
	switch {
	case !changed:
		return nil
	case now.Info.Size() < size:
		return store.Named(f.Name, memory.ErrShrank)
	case now.Info.Size() == size:
		return store.Named(f.Name, errOverwritten)
	}
	again := os.Stdin
	if f.Path != Stdin {
		var err error
		if again, err = os.Open(f.Path); err != nil {
			return store.Named(f.Name, err)
		}
		defer again.Close() //nolint:errcheck // it is only read
	}
	if edgesOf(again, size) != f.edges {
		return store.Named(f.Name, errOverwritten)
	}
	return nil
}

// changed reports whether the file has been written to. One that has lost its name keeps its content.
func (f *File) changed() (now Input, changed bool) {
	now, err := find(f.Path)
	return now, err == nil && os.SameFile(now.Info, f.Info) && !sameVersion(now.Info, f.Info)
}

func sameVersion(a, b os.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

func replacedError(name string) error {
	return hint.Errorf("run the command again", "%s: the parts were replaced while they were being read", name)
}
