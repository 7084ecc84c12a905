package mrtail

import (
	"io"
	"time"

	"mrtools/internal/cleanup"
	"mrtools/internal/pipe"
)

// orderlyWriter lets a signal end the output between two lines. A signal is the only way to end -f, so the
// next tool in the pipeline must not take it for a failure.
type orderlyWriter struct {
	out     io.Writer
	turn    chan struct{} // full from the start of a line to its end
	midLine bool
}

// endOrderly returns the writer to use, and what undoes the arrangement.
func endOrderly(out io.Writer) (w *orderlyWriter, forget func()) {
	w = &orderlyWriter{out: out, turn: make(chan struct{}, 1)}
	return w, cleanup.Add(func() {
		const patience = 5 * time.Second
		select {
		case w.turn <- struct{}{}:
			pipe.UnmarkStdout()
		case <-time.After(patience): // the reader has stalled, and will find a torn line
		}
	})
}

func (w *orderlyWriter) Write(data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	if !w.midLine {
		w.turn <- struct{}{}
	}
	n, err := w.out.Write(data)
	if w.midLine = err != nil || data[n-1] != '\n'; !w.midLine {
		<-w.turn
	}
	return n, err
}
