package mrtail

import (
	"io"

	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
)

// printer is the sink for stdout.
type printer struct {
	*rewriter
	out     io.Writer
	first   *record.Origin
	printed []byte // the line that has been printed as the header; nil until then
	source  sealed.Text
}

func (p *printer) Header(origin *record.Origin) error {
	if p.first == nil {
		p.first = origin
	} else if err := origin.CheckHeader(p.first); err != nil {
		return hint.With(err, "read them apart, or leave the headers out with --skip 1 in place of -H")
	}
	return p.printHeader(origin.HeaderLine)
}

func (p *printer) printHeader(names []byte) (err error) {
	if p.printed == nil && len(names) > 0 {
		p.printed = p.header(names)
		_, err = p.out.Write(p.printed)
	}
	return err
}

func (p *printer) Begin(next piece) error {
	p.source = next.Source
	return p.printHeader([]byte(next.Header)) // a record that an earlier run held back comes with no call of Header
}

func (p *printer) Lines(lines []byte) error {
	_, err := p.out.Write(p.rewrite(p.source, lines))
	return err
}
