package mrtail

import (
	"errors"
	"maps"
	"slices"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
	"mrtools/mrtail/follow"
)

// held is the start of a record whose end is not known yet. Its lines are behind the source's cursor, so it
// commits with that. The piece says where the record starts.
type held struct {
	piece
	Text     []byte `json:"text"`
	InQuotes bool   `json:"inQuotes,omitempty"` // the command has left it; otherwise --record-start has
}

// precedes reports whether a piece goes on where the record stops.
func (h held) precedes(p piece) bool {
	if h.Line == unknownLine || p.Line == unknownLine {
		return h.Line == p.Line && h.Offset < p.Offset
	}
	return h.Line+countLines(h.Text) == p.Line
}

// holder stands between the sources and a sink. It puts each held record in front of the lines that follow it
// and, under --record-start, holds back the last record of each piece.
type holder struct {
	sink
	*rewriter
	held      map[sealed.Text]held // by source
	withHeads bool

	current held // the piece in progress, from its last record on
	pieces  int  // in this poll
	changed bool // this poll took or released something
}

func newHolder(next sink, w *rewriter, earlier map[sealed.Text]held) *holder {
	if w.period != nil {
		next = &periodSink{sink: next, filter: w.period}
	}
	h := &holder{sink: next, rewriter: w, held: map[sealed.Text]held{}}
	maps.Copy(h.held, earlier)
	return h
}

// fullHeads keeps a batch of thousands of files from taking 64 KiB for each.
const fullHeads = 32

// Begin implements follow.Sink.
func (h *holder) Begin(found follow.Piece) error {
	headSize := 0
	h.pieces++
	switch {
	case !h.withHeads, found.Line == 0 && found.Header == nil && h.isIdle(): // such a piece is its own head
	case h.pieces <= fullHeads:
		headSize = input.HeadSize
	default:
		headSize = smallHead
	}
	p, err := pieceOf(found, headSize)
	if err != nil {
		return err
	}
	h.endPiece()
	earlier, isHeld := h.held[p.Source]
	if isHeld && !earlier.precedes(p) {
		if err := h.release(earlier); err != nil {
			return err
		}
		isHeld = false
	}
	p.Open = h.isIdle()
	if isHeld {
		p.Offset, p.Line = earlier.Offset, earlier.Line
	}
	if err := h.sink.Begin(p); err != nil {
		return err
	}
	h.current, h.changed = held{piece: p}, true
	if !isHeld {
		return nil
	}
	delete(h.held, p.Source)
	return h.Lines(earlier.Text)
}

// Lines implements follow.Sink.
func (h *holder) Lines(lines []byte) error {
	if h.starts == nil {
		return h.sink.Lines(lines)
	}
	c := &h.current
	if last := input.LastStart(lines, h.starts); last >= 0 {
		whole := append(c.Text, lines[:last]...) //nolint:gocritic // it replaces c.Text below
		if err := h.sink.Lines(whole); err != nil {
			return err
		}
		if c.Line != unknownLine {
			c.Line += countLines(whole)
		}
		c.Text, lines = whole[:0], lines[last:]
	}
	if len(c.Text)+len(lines) > record.MaxLine {
		return hint.Errorf("--record-start must match the first line of each record", "%s: a record is longer than the limit of 256 MiB", c.File)
	}
	c.Text = append(c.Text, lines...)
	return nil
}

func (h *holder) endPiece() {
	if len(h.current.Text) > 0 {
		h.held[h.current.Source] = h.current.trimmed()
	}
	h.current = held{}
}

// trimmed keeps no more than a checkpoint needs.
func (h held) trimmed() held {
	h.Text = append([]byte{}, h.Text...)
	h.Head = append([]byte{}, shortened(h.Head)...)
	h.Size = 0
	h.Open = false
	return h
}

// releaseOtherHeaders releases the records that could not go into one batch with the pieces that follow them.
func (h *holder) releaseOtherHeaders(next []sentPiece) error {
	h.endPiece()
	for _, sent := range next {
		if earlier, isHeld := h.held[sent.Piece.Source]; isHeld && earlier.Header != sent.Piece.Header {
			if err := h.release(earlier); err != nil {
				return err
			}
		}
	}
	return nil
}

// release passes on a record as it is.
func (h *holder) release(r held) error {
	if err := h.sink.Begin(r.piece); err != nil {
		return err
	}
	delete(h.held, r.Source)
	h.changed = true
	return h.sink.Lines(r.Text)
}

// endPoll releases the records whose files were last written before a time, and reports whether the poll
// changed anything.
func (h *holder) endPoll(quietSince time.Time) (changed bool, err error) {
	h.endPiece()
	for _, source := range slices.Sorted(maps.Keys(h.held)) {
		if r := h.held[source]; r.Modified.Before(quietSince) && (!r.InQuotes || quietSince.Equal(forever)) {
			if err := h.release(r); err != nil && !errors.Is(err, follow.ErrLater) {
				return false, err
			}
		}
	}
	changed, h.changed, h.pieces = h.changed, false, 0
	return changed, nil
}

// endAll releases every record, as there will be no more lines.
func (h *holder) endAll() error {
	_, err := h.endPoll(forever)
	return err
}

var forever = time.Unix(1<<40, 0)
