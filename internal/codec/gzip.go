package codec

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/gzip"

	"mrtools/internal/codec/inflate"
)

// gzipMembers joins the members of a stream. As zcat does, it accepts the zeros with which tapes and
// block devices pad the last. Zeros before another member are damage, where data may have been lost.
type gzipMembers struct {
	stream *bufio.Reader
	padded bool // zeros may follow
	err    error

	header    gzip.Reader // reads no more than that
	content   inflate.Reader
	sum, size uint32 // of the member's content so far
}

func (g *gzipMembers) next() error {
	g.sum, g.size = 0, 0
	g.content.Reset(g.stream)
	return g.header.Reset(g.stream)
}

func (g *gzipMembers) checkTrailer() error {
	var trailer [8]byte
	if _, err := io.ReadFull(g.stream, trailer[:]); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	if binary.LittleEndian.Uint32(trailer[:]) != g.sum || binary.LittleEndian.Uint32(trailer[4:]) != g.size {
		return gzip.ErrChecksum
	}
	return nil
}

func (g *gzipMembers) Read(p []byte) (n int, err error) {
	if g.err == nil {
		n, g.err = g.read(p)
	}
	return n, g.err
}

func (g *gzipMembers) read(p []byte) (int, error) {
	for {
		n, err := g.content.Read(p)
		g.sum, g.size = crc32.Update(g.sum, crc32.IEEETable, p[:n]), g.size+uint32(n)
		if !errors.Is(err, io.EOF) {
			return n, err
		}
		if err := g.checkTrailer(); err != nil {
			return 0, err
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
		if _, _ = g.stream.Discard(len(ahead)); err != nil {
			return err
		}
	}
}
