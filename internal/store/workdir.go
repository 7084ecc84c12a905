package store

import (
	"io"
	"os"
	"path/filepath"

	"mrtools/internal/delegate"
)

// Beside checks that CreateDir could write the directory at path. It returns a hidden name next to it,
// on the same file system, that is the same in every run.
func Beside(path, suffix string) (string, error) {
	d, err := CreateDir(path)
	if err != nil {
		return "", err
	}
	d.Abort()
	return filepath.Join(filepath.Dir(d.target), "."+filepath.Base(d.target)+suffix), nil
}

// WritePart fills a file of a directory that is not yet in its place, and removes it if write fails.
// It is not made durable.
func WritePart(path string, write func(io.Writer) error) error {
	if delegate.IsURL(path) {
		return Produce(path, write)
	}
	file, err := os.Create(path)
	if err != nil {
		return Named(path, err)
	}
	if err = write(&partWriter{file: file}); err == nil {
		err = Named(path, file.Close())
	} else {
		_ = file.Close()
	}
	if err != nil {
		_ = os.Remove(path)
	}
	return err
}

type partWriter struct {
	file    *os.File
	flusher Flusher
}

func (w *partWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	w.flusher.Wrote(w.file, n)
	return n, Named(w.file.Name(), err)
}
