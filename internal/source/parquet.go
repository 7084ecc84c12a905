package source

import (
	"errors"
	"io"

	"mrtools/internal/codec"
	"mrtools/internal/delegate"
	"mrtools/internal/store"
	"mrtools/internal/temp"
)

// IsParquet looks at the first bytes of a regular file or an object. It leaves a stream alone.
func (in Input) IsParquet() (bool, error) {
	if size, _ := in.Size(); size == 0 {
		return false, nil
	}
	f, err := in.Open()
	if err != nil {
		return false, err
	}
	defer f.Close()
	head := make([]byte, codec.MagicSize)
	if _, err := f.ReadAt(head, f.Start); err != nil && !errors.Is(err, io.EOF) {
		return false, store.Named(in.Name, err)
	}
	return codec.IsParquet(head), nil
}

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
