// Package filter converts streams: xz, lz4 and the encodings of text.
package filter

import (
	"bufio"
	"io"

	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"

	"mrtools/internal/codec"
)

const bufferSize = 64 << 10

// Decompress writes the content of all members of xz or lz4 data. Data that is cut short is an error.
func Decompress(out io.Writer, compressed io.Reader, c codec.Codec) (err error) {
	var content io.Reader
	if c == codec.Lz4 {
		content = lz4.NewReader(bufio.NewReaderSize(compressed, bufferSize))
	} else if content, err = newXzStreams(compressed); err != nil {
		return err
	}
	// Only the Read of lz4 is known to join members and to see every cut, so its WriteTo is hidden.
	_, err = io.CopyBuffer(struct{ io.Writer }{out}, struct{ io.Reader }{content}, make([]byte, bufferSize))
	return err
}

// Compress writes content as one member of xz or lz4.
func Compress(out io.Writer, content io.Reader, c codec.Codec) error {
	buffered := bufio.NewWriterSize(out, bufferSize)
	member, err := newMember(buffered, c)
	if err != nil {
		return err
	}
	if _, err := io.Copy(struct{ io.Writer }{member}, content); err != nil {
		return err
	}
	if err := member.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}

func newMember(out io.Writer, c codec.Codec) (io.WriteCloser, error) {
	if c == codec.Xz {
		return xz.WriterConfig{DictCap: codec.MemberSize}.NewWriter(out)
	}
	member := lz4.NewWriter(out)
	return member, member.Apply(lz4.BlockSizeOption(lz4.Block1Mb))
}
