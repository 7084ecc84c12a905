package mrtail

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
	"mrtools/internal/store"
)

// holdUnfinished keeps the start of a record that a tool left unread: one of CSV, whose quote is still open.
func (r *runner) holdUnfinished(u input.Unfinished, p *pending, lines *os.File, next *checkpoint) (err error) {
	h := held{piece: p.Pieces[u.Piece], InQuotes: true}
	if h.Head, err = p.headOf(u.Piece, lines); err != nil {
		return err
	}
	start := p.offsetOf(u.Piece)
	end := start + h.Size
	from, err := store.LinesBack(lines, start, end, u.Lines+1)
	if err == nil {
		h.Text, err = io.ReadAll(io.NewSectionReader(lines, from, end-from))
	}
	if err == nil && h.Line != unknownLine {
		var before lineCount
		_, err = io.Copy(&before, io.NewSectionReader(lines, start, from-start))
		h.Line += int64(before)
	}
	if err != nil {
		return store.Named(lines.Name(), err)
	}
	if earlier, ok := r.Held[h.Source]; ok && from == start && earlier.Line == h.Line { // it has been open since then
		h.Modified = earlier.Modified
	}
	all := map[sealed.Text]held{}
	maps.Copy(all, next.Held)
	all[h.Source] = h.trimmed()
	next.Held = all
	return nil
}

type lineCount int64

func (c *lineCount) Write(lines []byte) (int, error) {
	*c += lineCount(countLines(lines))
	return len(lines), nil
}

// overdue returns the records whose quotes are unlikely to be closed any more. They fail the run but no batch,
// so that an end which does come sets all right.
func (p place) overdue() (records []held) {
	for _, source := range slices.Sorted(maps.Keys(p.Held)) {
		if h := p.Held[source]; h.InQuotes && time.Since(h.Modified) > recordPatience {
			records = append(records, h)
		}
	}
	return records
}

func (h held) fault() error {
	err := hint.With(errors.New("a quote is not closed, or a partial line not ended, so this line and all after it are held back"), "to set them aside, add --skip-gap")
	if h.Line == unknownLine {
		return store.Named(string(h.File), err)
	}
	return &record.Error{File: string(h.File), Line: h.Line + 1, Err: err}
}

// checkOverdue returns the faults of the overdue records, or under --skip-gap sets them aside.
func (r *runner) checkOverdue() (faults []error, err error) {
	for _, h := range r.overdue() {
		if !r.Read.SkipGap {
			faults = append(faults, h.fault())
			continue
		}
		path, err := r.keepSkipped(uniqueName("record-"), bytes.NewReader(h.Text))
		if err != nil {
			return nil, err
		}
		next := r.checkpoint
		next.Held = maps.Clone(next.Held)
		delete(next.Held, h.Source)
		if err := r.commit(next); err != nil {
			return nil, err
		}
		r.Read.Warn(fmt.Errorf("%s: the lines from a quote that is not closed are set aside in %s", h.File, path))
	}
	return faults, nil
}
