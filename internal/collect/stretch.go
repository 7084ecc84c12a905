package collect

import (
	"bytes"

	"mrtools/internal/aggregate"
)

// Stretch is what became of a stretch of input that is in key order. Its first and last keys may go on
// in its neighbours, so they are still entries of portable states. Last is empty if it has only one key.
type Stretch struct {
	First, Last []byte
	inner       []byte
}

// DrainStretch is Drain for a collector of one thread, whose least and greatest keys are given.
func (c *Collector) DrainStretch(output aggregate.Output, first, last []byte, into *Stretch) error {
	*into = Stretch{into.First[:0], into.Last[:0], into.inner[:0]}
	return c.Drain(aggregate.Output{
		NewWriter: func(out *[]byte) aggregate.Writer {
			return &stretchWriter{
				first: first, last: last, inner: output.NewWriter(out),
				toFirst: aggregate.StateWriter{Plan: c.plan, Frame: aggregate.AppendEntry, Out: &into.First},
				toLast:  aggregate.StateWriter{Plan: c.plan, Frame: aggregate.AppendEntry, Out: &into.Last},
			}
		},
		Write: func(encoded []byte) error {
			into.inner = append(into.inner, encoded...)
			return nil
		},
	})
}

// WriteInner passes on the keys between the first and the last, to the output that they were drained for.
func (s *Stretch) WriteInner(output aggregate.Output) error { return output.Write(s.inner) }

type stretchWriter struct {
	aggregate.Writer // of the current key
	first, last      []byte
	inner            aggregate.Writer
	toFirst, toLast  aggregate.StateWriter
}

func (w *stretchWriter) Begin(key []byte, state aggregate.State) {
	switch {
	case bytes.Equal(key, w.first):
		w.Writer = &w.toFirst
	case bytes.Equal(key, w.last):
		w.Writer = &w.toLast
	default:
		w.Writer = w.inner
	}
	w.Writer.Begin(key, state)
}
