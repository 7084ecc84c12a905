package filter

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/mikelolasagasti/xz"

	"mrtools/internal/memory"
)

// An xz stream is a header, blocks, an index of their sizes, and a footer. Each block is made a stream of its own for
// the decoder, which checks it. Blocks that state their sizes, as those of xz -T do, are decoded side by side.
const (
	xzSignature  = "\xfd7zXZ\x00"
	xzHeaderSize = 12
)

// xzSizes are those of a block, as the index has them.
type xzSizes struct{ unpadded, content uint64 }

// xzSplitter cuts streams into blocks.
type xzSplitter struct {
	*turns
	in        *bufio.Reader
	out       io.Writer
	header    [xzHeaderSize]byte // of the stream
	mostAhead uint64             // a larger block is not held in memory, but decoded in its turn
}

func copyXz(out io.Writer, compressed *bufio.Reader, threads int) error {
	return takeTurns(threads, func(t *turns) error {
		s := &xzSplitter{turns: t, in: compressed, out: out}
		if threads > 1 {
			s.mostAhead = uint64(memory.Allowed()) / 8 / uint64(threads+1)
		}
		for {
			if err := s.splitStream(); errors.Is(err, io.EOF) {
				return io.ErrUnexpectedEOF
			} else if err != nil {
				return err
			}
			if more := s.skipPadding(); !more {
				return nil
			}
		}
	})
}

// skipPadding passes over the zeros that may follow a stream, four at a time.
func (s *xzSplitter) skipPadding() (more bool) {
	for {
		switch ahead, err := s.in.Peek(4); {
		case len(ahead) == 0 && errors.Is(err, io.EOF):
			return false
		case string(ahead) != "\x00\x00\x00\x00":
			return true
		}
		_, _ = s.in.Discard(4) // they have been seen
	}
}

func (s *xzSplitter) splitStream() error {
	n, err := io.ReadFull(s.in, s.header[:])
	if n = min(n, len(xzSignature)); string(s.header[:n]) != xzSignature[:n] {
		return xz.ErrFormat
	} else if err != nil {
		return err
	}
	var index []xzSizes
	for {
		ahead, err := s.in.Peek(1)
		if err != nil {
			return err
		} else if ahead[0] == 0 {
			break
		}
		blockHeader := make([]byte, 4*(int(ahead[0])+1))
		if _, err := io.ReadFull(s.in, blockHeader); err != nil {
			return err
		}
		sizes, err := s.splitBlock(blockHeader)
		if err != nil {
			return err
		}
		index = append(index, sizes)
	}
	want := s.ending(index...)
	got := make([]byte, len(want))
	if _, err := io.ReadFull(s.in, got); err != nil || bytes.Equal(got, want) {
		return err
	}
	return xz.ErrData
}

// ending returns the index and the footer of a stream. There is only one way to write them.
func (s *xzSplitter) ending(blocks ...xzSizes) []byte {
	index := binary.AppendUvarint([]byte{0}, uint64(len(blocks)))
	for _, b := range blocks {
		index = binary.AppendUvarint(binary.AppendUvarint(index, b.unpadded), b.content)
	}
	index = append(index, make([]byte, -len(index)&3)...)
	flags := s.header[len(xzSignature):][:2]
	footer := append(binary.LittleEndian.AppendUint32(nil, uint32(len(index)/4)), flags...)
	checksum := func(data []byte) []byte { return binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE(data)) }
	return slices.Concat(index, checksum(index), checksum(footer), footer, []byte("YZ"))
}

// splitBlock has the block with the given header decoded.
func (s *xzSplitter) splitBlock(header []byte) (xzSizes, error) {
	const statesBothSizes = 0xc0
	packed, n := binary.Uvarint(header[2:])
	content, _ := binary.Uvarint(header[2+max(n, 0):])
	if header[1]&statesBothSizes != statesBothSizes || max(packed, content) >= s.mostAhead {
		stream, feed := io.Pipe()
		defer feed.Close() //nolint:errcheck // it cannot fail
		defer context.AfterFunc(s.ended, func() { _ = stream.Close() })()
		if err := s.add(func() error { return decodeXz(s.out, stream) }); err != nil {
			return xzSizes{}, err
		}
		return s.copyBlock(feed, header, ^uint64(0))
	}
	stream := bytes.NewBuffer(make([]byte, 0, packed+2*memory.KiB))
	sizes, err := s.copyBlock(stream, header, packed)
	if err != nil {
		return sizes, err
	}
	return sizes, s.addDecoded(func() ([]byte, error) {
		decoded := bytes.NewBuffer(make([]byte, 0, content))
		err := decodeXz(decoded, stream)
		return decoded.Bytes(), err
	}, func(decoded []byte, fault error) error {
		_, err := s.out.Write(decoded)
		return cmp.Or(fault, err)
	})
}

// copyBlock writes a stream of one block. Its end is found from the sizes of its LZMA2 chunks, which may add up to limit.
func (s *xzSplitter) copyBlock(stream io.Writer, header []byte, limit uint64) (sizes xzSizes, err error) {
	if _, err := stream.Write(slices.Concat(s.header[:], header)); err != nil {
		return sizes, err
	}
	for size := 0; size != 1; { // that is the chunk at the end
		var content int
		if size, content, err = measureChunk(s.in); err != nil {
			return sizes, err
		}
		sizes.unpadded, sizes.content = sizes.unpadded+uint64(size), sizes.content+uint64(content)
		if sizes.unpadded > limit {
			return sizes, xz.ErrData
		}
		if _, err := io.CopyN(stream, s.in, int64(size)); err != nil {
			return sizes, err
		}
	}
	var checkSize uint64
	if kind := s.header[len(xzSignature)+1] & 0xf; kind > 0 {
		checkSize = 4 << ((kind - 1) / 3)
	}
	if _, err := io.CopyN(stream, s.in, int64(-sizes.unpadded&3+checkSize)); err != nil {
		return sizes, err
	}
	sizes.unpadded += uint64(len(header)) + checkSize
	_, err = stream.Write(s.ending(sizes))
	return sizes, err
}

// measureChunk returns the size of the LZMA2 chunk that comes next, and that of its content.
func measureChunk(in *bufio.Reader) (size, content int, err error) {
	const isCompressed, hasProperties = 0x80, 0xc0
	head, err := in.Peek(5) // an index follows even the last chunk
	switch {
	case err != nil:
		return 0, 0, err
	case head[0] == 0:
		return 1, 0, nil
	}
	content = int(binary.BigEndian.Uint16(head[1:])) + 1
	if head[0] < isCompressed {
		return 3 + content, content, nil
	}
	size = len(head) + int(binary.BigEndian.Uint16(head[3:])) + 1
	if head[0] >= hasProperties {
		size++
	}
	return size, content + int(head[0]&0x1f)<<16, nil
}

// xzDecoders keep their dictionaries, which may be larger than a block.
var xzDecoders = sync.Pool{New: func() any {
	const largestDictionary = 1536 * memory.MiB // that xz makes. Memory is taken only for the one that a block names.
	decoder, _ := xz.NewReader(nil, largestDictionary)
	return decoder
}}

func decodeXz(out io.Writer, stream io.Reader) error {
	decoder, _ := xzDecoders.Get().(*xz.Reader)
	defer xzDecoders.Put(decoder)
	err := decoder.Reset(stream)
	if err == nil {
		_, err = io.CopyBuffer(struct{ io.Writer }{out}, decoder, make([]byte, bufferSize))
	}
	if errors.Is(err, xz.ErrBuf) {
		return io.ErrUnexpectedEOF
	}
	return err
}
