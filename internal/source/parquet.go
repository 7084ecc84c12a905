package source

import (
	"io"

	"mrtools/internal/delegate"
	"mrtools/internal/store"
	"mrtools/internal/temp"
)

// Parquet returns the file as a Parquet file, which lasts until Close. That is read from its end, so a
// stream is first copied to a temporary file.
func (f *File) Parquet(tempDir string) (_ delegate.Parquet, err error) {
	switch {
	case f.Object != nil:
		return delegate.Parquet{Object: *f.Object}, nil
	case f.Info.Mode().IsRegular() && f.Start == 0:
		return delegate.Parquet{File: f.Handle}, nil
	}
	if f.copied, err = temp.File(tempDir); err != nil {
		return delegate.Parquet{}, err
	}
	out := &store.WatchedWriter{Writer: f.copied}
	_, err = io.Copy(out, f)
	if out.Err != nil {
		return delegate.Parquet{}, temp.Error(tempDir, out.Err)
	}
	return delegate.Parquet{File: f.copied}, store.Named(f.Name, err)
}
