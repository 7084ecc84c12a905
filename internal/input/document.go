package input

import (
	"bytes"
	"io"

	"mrtools/internal/format"
)

// lookAhead reads on from pending without passing anything.
type lookAhead struct {
	file   *file
	offset int
	err    error
}

func (l *lookAhead) Read(p []byte) (int, error) {
	for f := l.file; l.offset == len(f.pending); {
		if f.atEOF {
			return 0, io.EOF
		}
		if l.err = f.fill(); l.err != nil {
			return 0, l.err
		}
	}
	n := copy(p, l.file.pending[l.offset:])
	l.offset += n
	return n, nil
}

// detectDocument has the rest of an input put on lines, if its records are not on lines of their own.
func (f *file) detectDocument(r *Reader) error {
	documents, ok := r.parser.(format.Documents)
	if !ok || r.StartsRecord != nil {
		return nil
	}
	start := &lookAhead{file: f}
	if documents.IsDocument(start) && start.err == nil {
		f.readAsDocument(documents, format.Place{Open: f.isHead || f.shape != nil && f.shape.Open})
	}
	return start.err
}

func (f *file) readAsDocument(documents format.Documents, place format.Place) {
	rest := io.Reader(bytes.NewReader(bytes.Clone(f.pending)))
	if !f.atEOF {
		rest = io.MultiReader(rest, f.stream)
	}
	place.Name, place.Line = f.origin.Name, f.origin.Skipped+f.origin.Gap
	f.document = documents.Lines(rest, place)
	f.lines = lines{stream: f.document, backing: f.backing}
	if f.text != nil {
		f.text.Verbatim = false
	}
}
