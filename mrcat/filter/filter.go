// Package filter converts streams: the rarer codecs, and the encodings of text.
package filter

import (
	"bufio"
	"errors"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zlib"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"

	"mrtools/internal/codec"
)

const bufferSize = 64 << 10

// Decompress writes the content of all members of compressed data. Data that is cut short is an error.
func Decompress(out io.Writer, compressed io.Reader, c codec.Codec, threads int) error {
	buffered := bufio.NewReaderSize(compressed, bufferSize)
	var content io.Reader
	switch c {
	case codec.HadoopSnappy:
		return copyHadoopBlocks(out, buffered, unpackSnappy)
	case codec.HadoopLz4:
		return copyHadoopBlocks(out, buffered, lz4.UncompressBlock)
	case codec.Zlib:
		return copyZlibMembers(out, buffered)
	case codec.Brotli:
		content = brotli.NewReader(buffered)
	case codec.Snappy:
		content = s2.NewReader(buffered)
	case codec.Lz4:
		content = lz4.NewReader(buffered)
	case codec.Bzip2:
		return copyBzip2(out, buffered, max(threads, 1))
	default:
		return copyXz(out, buffered, max(threads, 1))
	}
	// Only the Read of lz4 is known to join members and to see every cut, so its WriteTo is hidden.
	_, err := io.CopyBuffer(struct{ io.Writer }{out}, struct{ io.Reader }{content}, make([]byte, bufferSize))
	return err
}

func copyZlibMembers(out io.Writer, members *bufio.Reader) error {
	for {
		content, err := zlib.NewReader(members)
		if err != nil {
			return err
		}
		if _, err := io.Copy(out, content); err != nil {
			return err
		}
		if _, err := members.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
	}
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
