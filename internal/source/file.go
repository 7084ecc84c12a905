package source

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/pipe"
	"mrtools/internal/store"
)

// File is an open input's stored bytes. A regular file ends at the size that it had when it was opened:
// "tool f >>f" must not read its own output.
type File struct {
	Input
	Handle     *os.File // nil for an object
	Start, End int64    // of a regular file; End is -1 for a stream or an object

	offset   int64 // of the next Read
	edges    uint64
	summing  sync.Mutex
	read     store.Summer
	download download
	copied   *os.File // of a stream, for Parquet
}

// Open opens the input. Stdin is read from where it stands.
func (in Input) Open() (*File, error) {
	if in.Info == nil {
		return nil, hint.Errorf("read them with mrrun --hosts", "%s: the parts were left on other hosts", filepath.Dir(in.Name))
	}
	if in.Object != nil {
		return &File{Input: in, End: -1}, nil
	}
	f := &File{Input: in, Handle: os.Stdin, End: -1}
	err := store.Named(in.Name, f.open())
	if in.Part != nil && (errors.Is(err, fs.ErrNotExist) || err == nil && !sameVersion(f.Info, in.Info)) {
		err = replacedError(filepath.Dir(in.Name))
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) open() (err error) {
	if f.Opened != nil {
		f.Handle = f.Opened
		f.Start, err = f.Handle.Seek(f.OpenedAt, io.SeekStart)
	} else if f.Path != Stdin {
		f.Handle, err = OpenToRead(f.Path)
	}
	if err != nil {
		return err
	}
	if f.Info, err = f.Handle.Stat(); err != nil {
		return err
	}
	if f.Info.Mode()&fs.ModeNamedPipe != 0 {
		pipe.Enlarge(f.Handle)
	}
	if size, _ := f.Size(); size > 0 { // files under /proc claim to be empty
		f.End = size
		if size >= watchedSize {
			f.edges = edgesOf(f.Handle, size)
		}
		if f.Path == Stdin {
			f.Start, err = f.Handle.Seek(0, io.SeekCurrent)
		}
	}
	f.offset = f.Start
	return err
}

// OpenToRead is os.Open without its five calls to find out that a plain file cannot be polled.
func OpenToRead(path string) (*os.File, error) {
	for {
		fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
		if err == nil {
			return os.NewFile(uintptr(fd), path), nil
		} else if !errors.Is(err, syscall.EINTR) {
			return nil, err
		}
	}
}

// ErrWriterFailed ends a pipe that another of these tools was writing to.
var ErrWriterFailed = errors.New("the command that wrote it failed or was killed, so it is not whole")

func (f *File) Read(p []byte) (int, error) {
	if f.Object != nil {
		return f.readObject(p)
	}
	if f.End >= 0 {
		if f.offset >= f.End {
			return 0, io.EOF
		}
		p = p[:min(int64(len(p)), f.End-f.offset)]
	}
	n, err := f.Handle.Read(p)
	f.sum(p[:n], f.offset)
	f.offset += int64(n)
	switch {
	case err == nil && f.offset == f.End:
		return n, io.EOF // so that a small file needs no second look
	case errors.Is(err, io.EOF) && f.End > int64(os.Getpagesize()): // files under /sys all claim to hold one page
		return n, memory.ErrShrank
	case errors.Is(err, io.EOF) && f.End < 0 && pipe.WriterFailed(f.Handle):
		return n, &fs.PathError{Op: "read", Path: f.Name, Err: ErrWriterFailed}
	}
	return n, err
}

// ReadAt reads a regular file or an object. For an object, each call costs a request.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	if f.Object != nil {
		return f.Object.ReadAt(p, offset)
	}
	return f.Handle.ReadAt(p, offset)
}

// Detach says that the rest of a regular file is read at offsets. Stdin is left where reading would have left it.
func (f *File) Detach() {
	if f.Path == Stdin {
		_, _ = f.Handle.Seek(f.End, io.SeekStart) // it has been sought before
	}
}

// Close leaves stdin open.
func (f *File) Close() {
	f.download.close()
	_ = f.copied.Close() // it may be nil
	if f.Path != Stdin && f.Opened == nil {
		_ = f.Handle.Close() // it was only read, and may be nil
	}
}

// StdinBytes returns stdin for a reader that takes a known number of bytes from it, and leaves the rest.
func StdinBytes() io.Reader {
	return &File{Input: Input{Name: "stdin", Path: Stdin}, Handle: os.Stdin, End: -1}
}
