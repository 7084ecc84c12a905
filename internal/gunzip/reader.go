// Package gunzip reads gzip (RFC 1952) and the DEFLATE data in it (RFC 1951).
//
// Decompression is the one serial step of a job on a gzip file. The decoders of the standard library and
// of klauspost/compress take their input a byte at a time; this one takes eight, and is about three times as fast.
package gunzip

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
)

const (
	inSize  = 1 << 16
	outSize = 1 << 18
	history = 1 << 15 // how far back a match may reach
	slack   = 512     // past each buffer, so that whole words can be moved with no check
)

var (
	errHeader   = errors.New("invalid header")
	errTrailing = errors.New("other data follows the last member")
	errChecksum = errors.New("invalid checksum")
	errCode     = errors.New("invalid code")
)

// Reader returns the content of all members of a stream. A truncated one ends in io.ErrUnexpectedEOF.
// It waits for input only when it has no output left.
type Reader struct {
	// bits holds count bits from before in[inAt]. Any bits above those repeat what follows.
	bits         uint64
	count        uint
	inAt, inEnd  int
	outAt, floor int // matches cannot reach below floor, where the member starts
	codes
	in  [inSize + slack]byte
	out [outSize + slack]byte

	source    io.Reader
	step      func(*Reader) // reads the next piece of the stream
	err       error
	delivered int // in out
	lastBlock bool
	stored    int // bytes left of a stored block
	sum, size uint32
}

// Reset starts to read a stream. It makes the zero Reader ready too.
func (r *Reader) Reset(source io.Reader) {
	r.source, r.step, r.err = source, (*Reader).header, nil
	r.bits, r.count, r.inAt, r.inEnd, r.outAt, r.delivered = 0, 0, 0, 0, 0, 0
}

func (r *Reader) Read(p []byte) (int, error) {
	for r.delivered == r.outAt {
		if r.err != nil {
			return 0, r.err
		}
		if r.outAt > outSize-history {
			r.floor = max(0, r.floor-(r.outAt-history))
			r.outAt = copy(r.out[:], r.out[r.outAt-history:r.outAt])
			r.delivered = r.outAt
		}
		r.step(r)
		r.sum = crc32.Update(r.sum, crc32.IEEETable, r.out[r.delivered:r.outAt])
		r.size += uint32(r.outAt - r.delivered)
	}
	n := copy(p, r.out[r.delivered:r.outAt])
	r.delivered += n
	return n, nil
}

// fail keeps the first error: after one, the stream reads as zeros.
func (r *Reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// fetch waits for more input, once all has been taken.
func (r *Reader) fetch() bool {
	if r.err != nil {
		return false
	}
	var err error
	r.inAt = 0
	if r.inEnd, err = io.ReadAtLeast(r.source, r.in[:inSize], 1); errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	r.fail(err)
	return err == nil
}

// pull adds a byte to the bits.
func (r *Reader) pull() bool {
	if r.inAt == r.inEnd && !r.fetch() {
		return false
	}
	r.bits |= uint64(r.in[r.inAt]) << r.count
	r.inAt, r.count = r.inAt+1, r.count+8
	return true
}

// take reads up to 32 bits.
func (r *Reader) take(n uint) uint32 {
	for r.count < n {
		if !r.pull() {
			return 0
		}
	}
	value := uint32(r.bits & (1<<n - 1))
	r.bits, r.count = r.bits>>n, r.count-n
	return value
}

func (r *Reader) header() {
	const magic, hasSum, hasExtra, hasName, hasComment, reserved = 0x088b1f, 2, 4, 8, 16, 0xe0
	var seen []byte
	next := func(n int) []byte {
		for range n {
			seen = append(seen, byte(r.take(8)))
		}
		return seen[len(seen)-n:]
	}
	start := binary.LittleEndian.Uint32(next(10))
	flags := start >> 24
	if start&0xffffff != magic || flags&reserved != 0 {
		r.fail(errHeader)
	}
	if flags&hasExtra != 0 {
		next(int(binary.LittleEndian.Uint16(next(2))))
	}
	for _, text := range []uint32{hasName, hasComment} {
		for flags&text != 0 && next(1)[0] != 0 && r.err == nil {
			if len(seen) > 1<<20 {
				r.fail(errHeader)
			}
		}
	}
	if flags&hasSum != 0 && r.take(16) != crc32.ChecksumIEEE(seen)&0xffff {
		r.fail(errHeader)
	}
	r.floor, r.sum, r.size, r.step = r.outAt, 0, 0, (*Reader).blockHeader
}

func (r *Reader) trailer() {
	r.take(r.count % 8)
	if r.take(32) != r.sum || r.take(32) != r.size {
		r.fail(errChecksum)
	}
	r.step = (*Reader).nextMember
}

// nextMember accepts zeros after the last member, as gzip does: tapes and tar pad with them.
func (r *Reader) nextMember() {
	if r.count > 0 || r.pull() {
		if byte(r.bits) == 0x1f {
			r.step = (*Reader).header
			return
		}
		for zeros := r.take(r.count) == 0; r.err == nil; r.fetch() {
			if !zeros || len(bytes.TrimLeft(r.in[r.inAt:r.inEnd], "\x00")) > 0 {
				r.fail(errTrailing)
			}
		}
	}
	if errors.Is(r.err, io.ErrUnexpectedEOF) {
		r.err = io.EOF
	}
}
