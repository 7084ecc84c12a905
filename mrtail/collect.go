package mrtail

import (
	"bytes"
	"cmp"
	"strings"

	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
	"mrtools/mrtail/follow"
)

// collector is the sink that spools a batch. A batch has one header: files with another wait for the next.
type collector struct {
	*rewriter
	state     *state
	format    record.Format
	anyHeader bool
	keepsCRs  bool // they are in the lines that it gets, and are to be left out for the command

	latest   *record.Origin // what a new header is compared with
	heading  sealed.Text    // of the batch in hand, once that is decided
	deferred sealed.Text    // of files that it has turned away
	spool    *spool         // nil until it has a line
	pieces   []piece
	hasCRs   bool
}

func (c *collector) originOf(header sealed.Text) *record.Origin {
	return record.Headed("the last batch", c.format, []byte(header))
}

// Header accepts a change that leaves every column in its place.
func (c *collector) Header(origin *record.Origin) error {
	if c.latest == nil {
		c.latest = origin
	}
	err := origin.CheckHeader(c.latest)
	if err == nil || c.anyHeader || c.extends(origin.HeaderLine, c.latest.HeaderLine) || c.extends(c.latest.HeaderLine, origin.HeaderLine) {
		return nil
	}
	return hint.With(err, "if the command chooses its columns by name, add --any-header")
}

// extends reports whether a header is another with more columns at its end. mrtail need not have been given -t.
func (c *collector) extends(longer, shorter []byte) bool {
	rest, found := bytes.CutPrefix(longer, shorter)
	return found && len(rest) > 0 && (rest[0] == c.format.Separator || strings.IndexByte(",;| ", rest[0]) >= 0)
}

func (c *collector) Begin(p piece) error {
	c.heading = cmp.Or(c.heading, p.Header)
	if !c.originOf(p.Header).SameHeader(c.originOf(c.heading)) {
		c.deferred = cmp.Or(c.deferred, p.Header)
		return follow.ErrLater
	}
	if last := len(c.pieces) - 1; last >= 0 && c.pieces[last].Size == 0 { // all of it was held back
		c.pieces = c.pieces[:last]
	}
	c.pieces = append(c.pieces, p)
	return nil
}

func (c *collector) Lines(lines []byte) error {
	if len(lines) == 0 {
		return nil
	}
	if err := c.open(); err != nil {
		return err
	}
	p := &c.pieces[len(c.pieces)-1]
	c.hasCRs = c.hasCRs || c.keepsCRs && bytes.IndexByte(lines, '\r') >= 0
	n, err := c.spool.Write(c.rewrite(p.Source, lines))
	p.Size += int64(n)
	return err
}

// open starts the batch, which may then stay without lines.
func (c *collector) open() (err error) {
	if c.spool != nil {
		return nil
	}
	if c.spool, err = c.state.newSpool(spoolName); err != nil {
		return err
	}
	if c.heading == "" && c.latest != nil {
		c.heading = sealed.Text(c.latest.HeaderLine)
	}
	if c.heading != "" {
		c.latest = c.originOf(c.heading)
		_, err = c.spool.Write(c.header([]byte(c.heading)))
	}
	return err
}

// finish puts the batch in hand into p, if there is one. The files that it turned away are first in the next.
func (c *collector) finish(p *pending) (isBatch bool, err error) {
	if isBatch = c.spool != nil; isBatch {
		p.Lines, err = c.spool.close()
		p.Heading, p.HasCRs = c.heading, c.hasCRs
	}
	later := map[sealed.Text]bool{}
	for i := len(c.pieces) - 1; i >= 0; i-- {
		piece := &c.pieces[i]
		piece.Open, later[piece.Source] = piece.Open && !later[piece.Source], true
	}
	for _, piece := range c.pieces {
		if piece.Size > 0 {
			p.Pieces = append(p.Pieces, piece)
		}
	}
	c.heading = c.deferred
	c.deferred = ""
	c.spool = nil
	c.pieces = nil
	c.hasCRs = false
	return isBatch, err
}
