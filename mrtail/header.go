package mrtail

import (
	"io"
	"slices"

	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/mrtail/follow"
)

// heading holds the sources of a run to one header.
type heading struct{ first *record.Origin }

// Header implements follow.Sink.
func (h *heading) Header(origin *record.Origin) error {
	if h.first == nil {
		h.first = origin
	} else if !origin.SameHeader(h.first) {
		return origin.AtHeader(hint.Errorf("read them apart, or leave the headers out with --skip 1 in place of -H",
			"the header %s differs from that of %s, %s", record.Excerpt(origin.Header), h.first.Name, record.Excerpt(h.first.Header)))
	}
	return nil
}

// printer is the sink for stdout.
type printer struct {
	heading
	out    io.Writer
	header []byte // the line that has been printed as the header; nil until then
}

// Header implements follow.Sink.
func (p *printer) Header(origin *record.Origin) error {
	if err := p.heading.Header(origin); err != nil || p.header != nil {
		return err
	}
	p.header = append(slices.Clip(origin.Header), '\n')
	return p.Lines(p.header)
}

// Lines implements follow.Sink.
func (p *printer) Lines(lines []byte) error {
	_, err := p.out.Write(lines)
	return err
}

// Begin implements follow.Sink.
func (*heading) Begin(follow.Piece) error { return nil }
