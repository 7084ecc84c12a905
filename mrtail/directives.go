package mrtail

import (
	"bytes"
	"maps"

	"mrtools/internal/record"
	"mrtools/internal/sealed"
)

// directiveWatcher stands before a sink, and tells each piece of a W3C log which fields it has. A piece's head shows
// those that the file starts with, so only a change is remembered.
type directiveWatcher struct {
	sink
	changed map[sealed.Text]sealed.Text // by source

	source  sealed.Text
	first   []byte // the directive that its file starts with; nil if it is no such log
	atStart bool   // the next lines are the first of that file
}

func newDirectiveWatcher(next sink, earlier map[sealed.Text]sealed.Text) *directiveWatcher {
	w := &directiveWatcher{sink: next, changed: map[sealed.Text]sealed.Text{}}
	maps.Copy(w.changed, earlier)
	return w
}

func (w *directiveWatcher) Begin(p piece) error {
	isNewFile := p.Line == 0
	if !isNewFile {
		p.Directive = w.changed[p.Source]
	}
	if err := w.sink.Begin(p); err != nil {
		return err
	}
	if isNewFile {
		delete(w.changed, p.Source)
	}
	w.source = p.Source
	w.first = firstDirective(p.Head)
	w.atStart = isNewFile && p.Head == nil
	return nil
}

func (w *directiveWatcher) Lines(lines []byte) error {
	if w.atStart && len(lines) > 0 {
		w.first, w.atStart = bytes.Clone(firstDirective(lines)), false
	}
	if w.first != nil {
		if last := record.LastDirective(lines); bytes.Equal(last, w.first) {
			delete(w.changed, w.source)
		} else if last != nil {
			w.changed[w.source] = sealed.Text(last)
		}
	}
	return w.sink.Lines(lines)
}

// firstDirective returns the one under which a file's first record is read.
func firstDirective(head []byte) []byte {
	size := 0
	for line := range bytes.Lines(head) {
		if line[0] != '#' && len(bytes.TrimSpace(line)) > 0 {
			break
		}
		size += len(line)
	}
	return record.LastDirective(head[:size])
}
