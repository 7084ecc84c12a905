package gunzip

import "encoding/binary"

func (r *Reader) blockHeader() {
	const stored, fixed, dynamic = 0, 1, 2
	r.lastBlock, r.step = r.take(1) == 1, (*Reader).codedData
	switch kind := r.take(2); {
	case kind == stored:
		r.take(r.count % 8)
		if r.stored, r.step = int(r.take(16)), (*Reader).storedData; r.stored != int(r.take(16)^0xffff) {
			r.fail(errCode)
		}
	case kind == fixed:
		r.setFixed()
	case kind != dynamic || !r.readCodes():
		r.fail(errCode)
	}
}

func (r *Reader) endBlock() {
	if r.step = (*Reader).blockHeader; r.lastBlock {
		r.step = (*Reader).trailer
	}
}

// storedData finds no bits left over: the block's header has used up any.
func (r *Reader) storedData() {
	if r.stored == 0 {
		r.endBlock()
	} else if r.inAt < r.inEnd || r.fetch() {
		n := copy(r.out[r.outAt:outSize], r.in[r.inAt:min(r.inEnd, r.inAt+r.stored)])
		r.inAt, r.outAt, r.stored = r.inAt+n, r.outAt+n, r.stored-n
	}
}

func (r *Reader) codedData() {
	for r.err == nil {
		start := r.inAt
		r.decodeMany()
		// Whole bytes go back, so that the careful steps see only the bits that they asked for.
		spare := min(int(r.count/8), r.inAt-start)
		r.inAt, r.count = r.inAt-spare, r.count-8*uint(spare)
		r.bits &= 1<<r.count - 1
		if r.outAt >= outSize || !r.decodeOne() {
			return
		}
	}
}

// decodeOne decodes a symbol with every check. It returns false at the end of the block, and rather than
// wait for input while there is output.
func (r *Reader) decodeOne() bool {
	for {
		e, d := r.symbols.lookUp(r.bits, symbolBits), isMatch
		if e&isMatch != 0 {
			d = r.distances.lookUp(r.bits>>e.size(), distanceBits)
		}
		if size := e.size() + d.size(); size <= r.count {
			length, distance := e.value(r.bits), d.value(r.bits>>e.size())
			r.bits, r.count = r.bits>>size, r.count-size
			return r.apply(e, d, length, distance)
		}
		if r.inAt == r.inEnd && r.outAt > r.delivered || !r.pull() {
			return false
		}
	}
}

func (r *Reader) apply(e, d entry, length, distance int) bool {
	switch {
	case e&isLiteral != 0:
		r.out[r.outAt] = byte(e >> 16)
		r.outAt++
	case e&isEnd != 0:
		r.endBlock()
		return false
	case e&d&isMatch == 0 || distance > r.outAt-r.floor:
		r.fail(errCode)
	default:
		for end := r.outAt + length; r.outAt < end; distance *= 2 {
			r.outAt += copy(r.out[r.outAt:end], r.out[r.outAt-distance:r.outAt])
		}
	}
	return true
}

// decodeManyPortable decodes literals and plain matches while the ends of both buffers are far off.
// It leaves anything else to decodeOne.
func (r *Reader) decodeManyPortable() {
	bits, count, inAt, outAt := r.bits, r.count, r.inAt, r.outAt
	for inAt+8 <= r.inEnd && outAt < outSize {
		bits |= binary.LittleEndian.Uint64(r.in[inAt&(inSize-1):]) << (count & 63)
		inAt, count = inAt+int(63-count)>>3, count|56
		e := r.symbols.lookUp(bits, symbolBits)
		if e&isLiteral != 0 {
			r.out[outAt] = byte(e >> 16)
			bits, count, outAt = bits>>e.size(), count-e.size(), outAt+1
			continue
		}
		rest := bits >> e.size()
		d := r.distances.lookUp(rest, distanceBits)
		length, distance := e.value(bits), d.value(rest)
		if e&d&isMatch == 0 || distance > outAt-r.floor || distance < 8 {
			break
		}
		bits, count = rest>>d.size(), count-e.size()-d.size()
		from, to := (*[slack]byte)(r.out[(outAt-distance)&(outSize-1):]), (*[slack]byte)(r.out[outAt&(outSize-1):])
		for i := 0; i < length; i += 16 {
			*(*[8]byte)(to[i:]) = [8]byte(from[i:])
			*(*[8]byte)(to[i+8:]) = [8]byte(from[i+8:])
		}
		outAt += length
	}
	r.bits, r.count, r.inAt, r.outAt = bits, count, inAt, outAt
}
