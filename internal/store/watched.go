package store

import "io"

// WatchedWriter keeps its last write's error, which tells a failure to write from one of whatever feeds it.
type WatchedWriter struct {
	io.Writer
	Err error
}

func (w *WatchedWriter) Write(p []byte) (n int, err error) {
	n, w.Err = w.Writer.Write(p)
	return n, w.Err
}
