package codec

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
)

// gzipMembers joins the members of a stream. As zcat does, it accepts the zeros with which tapes and
// block devices pad the last. Zeros before another member are damage, where data may have been lost.
type gzipMembers struct {
	member gzip.Reader
	stream *bufio.Reader
	padded bool // zeros may follow
}

func (g *gzipMembers) next() error {
	err := g.member.Reset(g.stream)
	g.member.Multistream(false)
	return err
}

func (g *gzipMembers) Read(p []byte) (int, error) {
	for {
		n, err := g.member.Read(p)
		if !errors.Is(err, io.EOF) {
			return n, err
		} else if n > 0 {
			return n, nil
		}
		if ahead, err := g.stream.Peek(1); err != nil {
			return 0, err
		} else if ahead[0] == 0 && g.padded {
			return 0, g.skipPadding()
		}
		if err := g.next(); err != nil {
			return 0, err
		}
	}
}

// skipPadding returns io.EOF if only zeros are left.
func (g *gzipMembers) skipPadding() error {
	for {
		ahead, err := g.stream.Peek(g.stream.Size())
		if len(bytes.TrimLeft(ahead, "\x00")) > 0 {
			return gzip.ErrHeader
		}
		_, _ = g.stream.Discard(len(ahead))
		if err != nil {
			return err
		}
	}
}
