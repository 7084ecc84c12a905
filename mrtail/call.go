package mrtail

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"

	"mrtools/internal/caller"
	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/sealed"
	"mrtools/internal/store"
)

// lead is the start of the first input whose records named their own fields. Every later batch gets those fields.
type lead struct {
	Name   sealed.Text `json:"name"`
	Head   []byte      `json:"head"`
	Marked bool        `json:"marked,omitempty"`
}

// shapes tells the tool that reads a batch what its pieces are. The first piece includes the batch's header.
func (r *runner) shapes(p *pending) (shapes []input.Shape) {
	if len(p.Pieces) == 0 {
		return nil
	}
	if p.Lead != nil {
		shapes = append(shapes, input.Lead(string(p.Lead.Name), p.Lead.Head))
		shapes[0].Unconverted = !p.Lead.Marked
	}
	first := len(shapes)
	for _, piece := range p.Pieces {
		shapes = append(shapes, piece.shape(r.rewriter))
	}
	if size := p.headerSize(); size > 0 {
		shapes[first].Size += size
		shapes[first].Repeated = 1
	}
	for i := first; i < len(shapes) && r.Read.Input.Raw; i++ {
		leaveDecoding(&shapes[i])
	}
	return shapes
}

// leaveDecoding lets the tool drop the byte order mark that mrtail --raw has kept.
func leaveDecoding(shape *input.Shape) {
	const mark = "\ufeff"
	shape.Decoded = shape.Line > 0 && shape.Repeated == 0
	if head, marked := bytes.CutPrefix(shape.Head, []byte(mark)); marked {
		shape.Head, shape.Offset = head, max(shape.Offset-int64(len(mark)), 0)
	}
}

func (p *pending) headerSize() int64 { return p.offsetOf(0) }

// offsetOf returns where a piece starts in the batch.
func (p *pending) offsetOf(index int) int64 {
	offset := p.Lines.Size
	for _, piece := range p.Pieces[index:] {
		offset -= piece.Size
	}
	return offset
}

// learn puts into next what the tools have found in a batch.
func (r *runner) learn(reports []caller.Report, p *pending, lines *os.File, next *checkpoint) error {
	for _, report := range reports {
		for _, u := range report.Unfinished {
			if p.Lead != nil {
				u.Piece--
			}
			if err := r.holdUnfinished(u, p, lines, next); err != nil {
				return err
			}
		}
		if !report.AnyRecord || next.Lead != nil {
			continue
		}
		var err error
		if next.Lead, err = r.leadOf(p, lines); err != nil {
			return err
		}
		if len(report.Unseen) == 0 {
			continue
		}
		// A later record may have the field, unless there is to be none.
		unseen := format.UnseenError(report.Unseen[0], report.FirstKeys)
		if r.endsAfter(p.CaughtUp) {
			return unseen
		}
		r.Read.Warn(fmt.Errorf("so far %w", unseen))
	}
	return nil
}

func (r *runner) leadOf(p *pending, lines *os.File) (*lead, error) {
	for i, piece := range p.Pieces {
		head, err := p.headOf(i, lines)
		if err != nil {
			return nil, err
		}
		if len(bytes.TrimSpace(head)) > 0 {
			return &lead{piece.File, bytes.Clone(r.rewriter.rewrite(piece.Source, shortened(head))), piece.Marked}, nil
		}
	}
	return nil, nil
}

// headOf returns a piece's head, which for one that starts its file is in the batch.
func (p *pending) headOf(index int, lines *os.File) (head []byte, err error) {
	piece := p.Pieces[index]
	if piece.Head != nil || piece.Line != 0 {
		return piece.Head, nil
	}
	head, err = firstLines(io.NewSectionReader(lines, p.offsetOf(index), piece.Size))
	return head, store.Named(lines.Name(), err)
}

// firstLines returns as many as a head should have.
func firstLines(lines io.Reader) (head []byte, err error) {
	text := bufio.NewReader(lines)
	for err == nil && len(head) < input.HeadSize {
		var line []byte
		line, err = text.ReadBytes('\n')
		head = append(head, line...)
	}
	return head, unlessEOF(err)
}
