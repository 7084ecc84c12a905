package aggregate

import "bytes"

// Stretch is what became of a stretch of input that is in key order. Its first and last keys may go on
// in its neighbours, so they are still entries of portable states. Last is empty if it has only one key.
type Stretch struct {
	First, Last []byte
	inner       []byte
}

// DrainStretch is Drain for a collector of one thread, whose least and greatest keys are given.
func (c *Collector) DrainStretch(output Output, first, last []byte, into *Stretch) error {
	*into = Stretch{into.First[:0], into.Last[:0], into.inner[:0]}
	return c.Drain(Output{
		newWriter: func(out *[]byte) writer {
			return &stretchWriter{
				first: first, last: last, inner: output.newWriter(out),
				toFirst: stateWriter{plan: c.plan, frame: AppendEntry, out: &into.First},
				toLast:  stateWriter{plan: c.plan, frame: AppendEntry, out: &into.Last},
			}
		},
		write: func(encoded []byte) error {
			into.inner = append(into.inner, encoded...)
			return nil
		},
	})
}

// WriteInner passes on the keys between the first and the last, to the output that they were drained for.
func (s *Stretch) WriteInner(output Output) error { return output.write(s.inner) }

type stretchWriter struct {
	writer          // of the current key
	first, last     []byte
	inner           writer
	toFirst, toLast stateWriter
}

func (w *stretchWriter) begin(key []byte, state cellView) {
	switch {
	case bytes.Equal(key, w.first):
		w.writer = &w.toFirst
	case bytes.Equal(key, w.last):
		w.writer = &w.toLast
	default:
		w.writer = w.inner
	}
	w.writer.begin(key, state)
}
