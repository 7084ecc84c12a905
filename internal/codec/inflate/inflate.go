// Package inflate decodes DEFLATE (RFC 1951). One gzip member can only be decoded by one thread, so this step
// bounds a whole job.
//
// Nearly all symbols go through the loop in fast.go. Whatever that declines is decoded here, a symbol at a time:
// long codes, the ends of blocks and of the input, and damage.
package inflate

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
)

const (
	historySize = 32 << 10
	windowSize  = historySize + 128<<10
	windowSlack = 512 // for the last match, and the moves that overshoot it
)

// ErrCorrupt is data that no compressor wrote.
var ErrCorrupt = errors.New("the compressed bits are not valid")

// errShort means that the input ran out within a step, which is to be taken again with more.
var errShort = errors.New("more input is needed")

type state int

const (
	betweenBlocks state = iota
	inStoredBlock
	inCodedBlock
)

// Reader decodes one stream. It waits for input only when it has nothing to return.
type Reader struct {
	source *bufio.Reader
	in     []byte // what source holds
	bit    int    // how much of in has been used
	err    error

	state  state
	last   bool // the block is the final one
	stored int  // bytes left in a stored block
	fixed  bool // the codes are the predefined ones

	symbols, distances code
	tables

	window        [windowSize + windowSlack]byte
	passed, ready int // offsets in window
}

// Reset starts on a new stream. After io.EOF, source stands at the first byte that follows it.
func (r *Reader) Reset(source *bufio.Reader) {
	r.source, r.in, r.bit, r.err = source, nil, 0, nil
	r.state, r.last, r.passed, r.ready = betweenBlocks, false, 0, 0
}

func (r *Reader) Read(p []byte) (int, error) {
	for r.passed == r.ready {
		if r.err != nil {
			return 0, r.err
		}
		if r.ready >= windowSize {
			r.ready = copy(r.window[:], r.window[r.ready-historySize:r.ready])
			r.passed = r.ready
		}
		if err := r.decode(); !errors.Is(err, errShort) {
			r.err = err
		} else if r.passed == r.ready {
			r.err = r.fill()
		}
	}
	n := copy(p, r.window[r.passed:r.ready])
	r.passed += n
	return n, nil
}

// fill gets at least one more byte of input.
func (r *Reader) fill() error {
	used := r.bit / 8
	_, _ = r.source.Discard(used) // they are in its buffer
	_, err := r.source.Peek(len(r.in) - used + 1)
	r.in, _ = r.source.Peek(r.source.Buffered())
	r.bit %= 8
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// decode fills the window, or says why not.
func (r *Reader) decode() (err error) {
	for err == nil && r.ready < windowSize {
		switch {
		case r.state == inCodedBlock:
			r.decodeFast()
			if r.ready < windowSize {
				err = r.decodeSymbol()
			}
		case r.state == inStoredBlock:
			err = r.copyStored()
		case r.last:
			_, _ = r.source.Discard((r.bit + 7) / 8)
			return io.EOF
		default:
			err = r.startBlock()
		}
	}
	return err
}

// cursor reads the bits of one step. Past the end of the input they are zeros.
type cursor struct {
	in  []byte
	bit int
}

// peek returns at least 57 bits.
func (c *cursor) peek() uint64 {
	if at := c.bit / 8; at+8 <= len(c.in) {
		return binary.LittleEndian.Uint64(c.in[at:]) >> (c.bit & 7)
	}
	var tail [8]byte
	copy(tail[:], c.in[min(c.bit/8, len(c.in)):])
	return binary.LittleEndian.Uint64(tail[:]) >> (c.bit & 7)
}

func (c *cursor) take(n uint8) int {
	value := c.peek() & (1<<n - 1)
	c.bit += int(n)
	return int(value)
}

// commit ends a step. One that read past the input has proved nothing, valid or not.
func (r *Reader) commit(c *cursor, valid bool) error {
	switch {
	case c.bit > 8*len(r.in):
		return errShort
	case !valid:
		return ErrCorrupt
	}
	r.bit = c.bit
	return nil
}

func (r *Reader) startBlock() error {
	c := &cursor{r.in, r.bit}
	last, next, valid := c.take(1) == 1, inCodedBlock, true
	switch c.take(2) {
	case 0:
		c.bit = (c.bit + 7) &^ 7
		r.stored, next = c.take(16), inStoredBlock
		valid = c.take(16) == r.stored^0xffff
	case 1:
		r.useFixedCodes()
	case 2:
		valid = r.readCodes(c)
	default:
		valid = false
	}
	err := r.commit(c, valid)
	if err == nil {
		r.last, r.state = last, next
	}
	return err
}

func (r *Reader) copyStored() error {
	n := copy(r.window[r.ready:min(r.ready+r.stored, windowSize)], r.in[r.bit/8:])
	r.ready, r.stored, r.bit = r.ready+n, r.stored-n, r.bit+8*n
	if r.stored == 0 {
		r.state = betweenBlocks
	} else if n == 0 {
		return errShort
	}
	return nil
}

func (r *Reader) decodeSymbol() error {
	c := &cursor{r.in, r.bit}
	symbol := r.symbols.read(c)
	length, distance, valid := 0, 0, symbol < symbolCount
	if valid && symbol > endOfBlock {
		base, extra := lengthOf(symbol)
		length = base + c.take(extra)
		if which := r.distances.read(c); which < distanceCount {
			base, extra = distanceOf(which)
			distance = base + c.take(extra)
		}
		valid = distance > 0 && distance <= r.ready
	}
	if err := r.commit(c, valid); err != nil {
		return err
	}
	switch {
	case symbol < endOfBlock:
		r.window[r.ready] = byte(symbol)
		r.ready++
	case symbol == endOfBlock:
		r.state = betweenBlocks
	default:
		copyMatch(r.window[:], r.ready, r.ready-distance, length)
		r.ready += length
	}
	return nil
}
