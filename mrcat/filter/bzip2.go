package filter

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"

	"mrtools/internal/memory"
)

// A bzip2 stream is a header, blocks, and an end. Blocks and the end start at any bit, with a mark and a checksum.
//
// A block does not say where it ends, so the data is cut at every mark, and each piece is decoded as a stream of its
// own. A mark may also occur by chance inside a block. Its piece then fails, and is tried again together with the next.
const (
	bzip2Header   = "BZh9" // the last byte limits the size of a block, and this allows all
	blockMark     = 0x314159265359
	endMark       = 0x177245385090
	markBits      = 48
	checksumBits  = 32
	longestPiece  = 4 * memory.MiB // a block of 900,000 symbols of up to 20 bits fits
	mostBlockCuts = 8
)

var errNoBlock = errors.New("no block starts where one should")

// bitString is the bits of data from one offset up to another, the highest of each byte first.
type bitString struct {
	data     []byte
	from, to int
}

// number returns the count bits at an offset, which are at most 56. Those beyond the data are zeros.
func (s bitString) number(offset, count int) uint64 {
	var word [8]byte
	at := s.from + offset
	copy(word[:], s.data[min(at/8, len(s.data)):])
	return binary.BigEndian.Uint64(word[:]) << (at % 8) >> (64 - count)
}

func (s bitString) size() int        { return s.to - s.from }
func (s bitString) mark() uint64     { return s.number(0, markBits) }
func (s bitString) checksum() uint32 { return uint32(s.number(markBits, checksumBits)) }

// appendNumber appends count bits, at most 56.
func (s *bitString) appendNumber(n uint64, count int) {
	word := n << (64 - count) >> (s.to % 8)
	if s.to%8 != 0 {
		word |= uint64(s.data[s.to/8]) << 56
	}
	s.data = binary.BigEndian.AppendUint64(s.data[:s.to/8], word)
	s.to += count
	s.data = s.data[:(s.to+7)/8]
}

// decodeBzip2Block succeeds only if the pieces are one block exactly.
func decodeBzip2Block(pieces ...bitString) ([]byte, error) {
	const step = 56
	stream := bitString{data: append(make([]byte, 0, len(pieces[0].data)+32), bzip2Header...), to: 8 * len(bzip2Header)}
	for _, piece := range pieces {
		for at := 0; at < piece.size(); at += step {
			count := min(step, piece.size()-at)
			stream.appendNumber(piece.number(at, count), count)
		}
	}
	stream.appendNumber(endMark, markBits)
	stream.appendNumber(uint64(pieces[0].checksum()), checksumBits)
	content := bytes.NewBuffer(make([]byte, 0, memory.MiB))
	_, err := content.ReadFrom(bzip2.NewReader(bytes.NewReader(stream.data)))
	return content.Bytes(), err
}

func copyBzip2(out io.Writer, compressed *bufio.Reader, threads int) error {
	w := &bzip2Writer{out: out}
	return takeTurns(threads, func(t *turns) error {
		return cutAtMarks(compressed, func(piece bitString, isLast bool) error {
			return t.addDecoded(
				func() ([]byte, error) { return decodeBzip2Block(piece) },
				func(content []byte, err error) error { return w.take(piece, isLast, content, err) })
		})
	})
}

// cutAtMarks passes on the first header, and then each piece from a mark up to the next.
func cutAtMarks(stream *bufio.Reader, use func(piece bitString, isLast bool) error) error {
	var mayBeInMark [256]bool // as the last byte but one
	for shift := range 8 {
		mayBeInMark[byte(uint64(blockMark)<<shift>>8)] = true
		mayBeInMark[byte(uint64(endMark)<<shift>>8)] = true
	}
	var piece bitString
	for latest := uint64(0); len(piece.data) < longestPiece; {
		c, err := stream.ReadByte()
		if errors.Is(err, io.EOF) {
			piece.to = 8 * len(piece.data)
			return use(piece, true)
		} else if err != nil {
			return err
		}
		piece.data, latest = append(piece.data, c), latest<<8|uint64(c)
		for shift := 7; mayBeInMark[byte(latest>>8)] && shift >= 0; shift-- {
			piece.to = 8*len(piece.data) - shift - markBits
			if mark := latest >> shift & (1<<markBits - 1); mark != blockMark && mark != endMark || piece.to < 0 {
				continue
			}
			if err := use(piece, false); err != nil {
				return err
			}
			piece = bitString{data: bytes.Clone(piece.data[piece.to/8:]), from: piece.to % 8}
		}
	}
	return errNoBlock
}

// bzip2Writer takes the pieces in order, and checks all that lies between the blocks.
type bzip2Writer struct {
	out      io.Writer
	started  bool
	checksum uint32      // of the stream's blocks so far
	failed   []bitString // the pieces of a block that is cut, or damaged
}

// take is given what came of decoding the piece as a block.
func (w *bzip2Writer) take(piece bitString, isLast bool, content []byte, fault error) error {
	switch {
	case !w.started:
		w.started = true
		return checkBzip2Header(piece.data[:piece.to/8], piece.to%8 == 0, isLast)
	case len(w.failed) == 0 && piece.mark() == endMark:
		return w.takeEnd(piece, isLast)
	case isLast && (piece.mark() != endMark || piece.size() < markBits+checksumBits):
		return io.ErrUnexpectedEOF
	case isLast || len(w.failed) == mostBlockCuts:
		return bzip2.StructuralError("a block cannot be decoded")
	}
	block := append(w.failed, piece) //nolint:gocritic // it takes the place of w.failed
	if len(block) > 1 {
		content, fault = decodeBzip2Block(block...)
	}
	if fault != nil {
		w.failed = block
		return nil //nolint:nilerr // it is tried again with the next piece
	}
	w.failed, w.checksum = nil, bits.RotateLeft32(w.checksum, 1)^block[0].checksum()
	_, err := w.out.Write(content)
	return err
}

// takeEnd checks the end of a stream, and the header of the next.
func (w *bzip2Writer) takeEnd(end bitString, isLast bool) error {
	switch {
	case end.size() < markBits+checksumBits && isLast:
		return io.ErrUnexpectedEOF
	case end.size() < markBits+checksumBits || end.checksum() != w.checksum:
		return bzip2.StructuralError("file checksum mismatch")
	}
	w.checksum = 0
	header := end.data[min((end.from+markBits+checksumBits+7)/8, end.to/8) : end.to/8]
	if isLast && len(header) == 0 {
		return nil
	}
	return checkBzip2Header(header, end.to%8 == 0, isLast)
}

// checkBzip2Header is given all that stands before a stream's first mark, or before the end of the data.
func checkBzip2Header(header []byte, endsWithByte, isLast bool) error {
	signature := bzip2Header[:min(len(header), len("BZh"))]
	switch {
	case !bytes.HasPrefix(header, []byte(signature)):
		return errNoBlock
	case isLast && len(header) < len(bzip2Header)+markBits/8:
		return io.ErrUnexpectedEOF
	case len(header) != len(bzip2Header) || !endsWithByte || header[3] < '1' || header[3] > '9':
		return errNoBlock
	}
	return nil
}
