package input

import (
	"bytes"
	"io"

	"mrtools/internal/source"
	"mrtools/internal/store"
)

// openUnconverted makes a piece UTF-8, and its Head too.
func (f *file) openUnconverted(stored io.Reader, encoding string) (err error) {
	if f.text, err = source.Convert(stored, encoding); err != nil || f.text.Verbatim || f.shape.Head == nil {
		return store.Named(f.origin.Name, err)
	}
	text, err := source.Convert(bytes.NewReader(f.shape.Head), encoding)
	if err != nil {
		return store.Named(f.origin.Name, err)
	}
	defer text.Close()
	shape := *f.shape
	if shape.Head, err = io.ReadAll(text); err != nil {
		return store.Named(f.origin.Name, err)
	}
	// The piece starts at the same line as before, or still beyond the Head.
	shape.Offset = int64(len(shape.Head)) + 1
	if f.shape.Offset <= int64(len(f.shape.Head)) {
		rest := shape.Head
		for range bytes.Count(f.shape.Head[:f.shape.Offset], []byte{'\n'}) {
			_, rest, _ = bytes.Cut(rest, []byte{'\n'})
		}
		shape.Offset = int64(len(shape.Head) - len(rest))
	}
	f.shape = &shape
	return nil
}
