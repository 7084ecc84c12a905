package filter

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"

	"mrtools/internal/memory"
)

// largestHadoopBlock is 256 times the size that Hadoop writes by default.
const largestHadoopBlock = 64 * memory.MiB

var errNotHadoop = errors.New("it has neither a known signature nor Hadoop's blocks")

// unpackBlock fills the start of content, and returns how much.
type unpackBlock func(packed, content []byte) (int, error)

func unpackSnappy(packed, content []byte) (int, error) {
	size, err := s2.DecodedLen(packed)
	if err != nil || size > len(content) {
		return 0, errNotHadoop
	}
	_, err = s2.Decode(content, packed)
	return size, err
}

// copyHadoopBlocks reads what Hadoop's BlockCompressorStream writes. Each block is the size of its content,
// and then one or more packed pieces, each after its own size.
func copyHadoopBlocks(out io.Writer, stream io.Reader, unpack unpackBlock) error {
	var packed, content []byte
	for {
		size, err := readSize(stream)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		content = slices.Grow(content[:0], size)[:size]
		for rest := content; len(rest) > 0; rest = rest[size:] {
			if size, err = readSize(stream); err == nil {
				packed = slices.Grow(packed[:0], size)[:size]
				_, err = io.ReadFull(stream, packed)
			}
			if errors.Is(err, io.EOF) {
				return io.ErrUnexpectedEOF
			} else if err != nil {
				return err
			}
			if size, err = unpack(packed, rest); err != nil {
				return err
			}
		}
		if _, err := out.Write(content); err != nil {
			return err
		}
	}
}

func readSize(stream io.Reader) (int, error) {
	var size uint32
	if err := binary.Read(stream, binary.BigEndian, &size); err != nil {
		return 0, err
	} else if size > largestHadoopBlock {
		return 0, errNotHadoop
	}
	return int(size), nil
}
