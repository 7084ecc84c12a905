package source

import (
	"io"
	"os"

	"mrtools/internal/parquet"
	"mrtools/internal/store"
	"mrtools/internal/temp"
)

// Parquet reads the footer of a local Parquet file, which lasts until Close. That is read from its end, so a
// stream is first copied to a temporary file.
func (f *File) Parquet(tempDir string) (opened *parquet.File, err error) {
	if size, isRegular := f.Size(); isRegular && f.Start == 0 {
		opened, err = parquet.Open(f.Handle, size, false)
	} else {
		opened, f.copied, err = CopyParquet(f, tempDir)
	}
	return opened, store.Named(f.Name, err)
}

// CopyParquet opens a Parquet file that comes as a stream. The copy, unless it is nil, must be closed.
func CopyParquet(stream io.Reader, tempDir string) (_ *parquet.File, copied *os.File, err error) {
	if copied, err = temp.File(tempDir); err != nil {
		return nil, nil, err
	}
	out := &store.WatchedWriter{Writer: copied}
	size, err := io.Copy(out, stream)
	if out.Err != nil {
		return nil, copied, temp.Error(tempDir, out.Err)
	} else if err != nil {
		return nil, copied, err
	}
	opened, err := parquet.Open(copied, size, false)
	return opened, copied, err
}
