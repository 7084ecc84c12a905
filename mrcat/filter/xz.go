package filter

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"

	"github.com/ulikunitz/xz"
)

const xzFooterSize = 12

// xzStreams checks that the data ends in a footer, because package xz takes a cut before a block for the end.
type xzStreams struct {
	content io.Reader
	tail    *tailReader
}

func newXzStreams(compressed io.Reader) (io.Reader, error) {
	const largestDictionary = 1536 << 20 // that xz makes. Memory is taken only for the one that a file names.
	tail := &tailReader{Reader: compressed}
	content, err := xz.ReaderConfig{DictCap: largestDictionary}.NewReader(bufio.NewReaderSize(tail, 64<<10))
	return &xzStreams{content, tail}, err
}

func (x *xzStreams) Read(p []byte) (int, error) {
	n, err := x.content.Read(p)
	if footer := x.tail.last; err == io.EOF && (len(footer) < xzFooterSize || string(footer[10:]) != "YZ" ||
		binary.LittleEndian.Uint32(footer) != crc32.ChecksumIEEE(footer[4:10])) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// tailReader keeps the bytes that would be a footer: the last ones, before any padding of zeros.
type tailReader struct {
	io.Reader
	last  []byte
	zeros int // that followed last
}

func (t *tailReader) Read(p []byte) (int, error) {
	n, err := t.Reader.Read(p)
	data := bytes.TrimRight(p[:n], "\x00")
	if len(data) > 0 {
		t.last = append(t.last, make([]byte, min(t.zeros, xzFooterSize))...)
		t.last = append(t.last, data[max(0, len(data)-xzFooterSize):]...)
		t.last, t.zeros = t.last[max(0, len(t.last)-xzFooterSize):], 0
	}
	t.zeros += n - len(data)
	return n, err
}
