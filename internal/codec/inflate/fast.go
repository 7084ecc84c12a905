package inflate

import "mrtools/internal/memory"

const move = 32

// decodeFast decodes until the window is full, the input is nearly used up, or a symbol needs decodeSymbol.
func (r *Reader) decodeFast() {
	const margin = 24 // the loop reads this far ahead
	if end := len(r.in) - margin; r.bit/8 < end {
		r.bit, r.ready = decodeSteps(&r.tables, r.in[:end], r.bit, r.window[:windowSize], r.ready)
	}
}

// decodeStepsPortable reads and writes a little past the ends of in and window.
//
// In text, literals and matches alternate at random, and a mispredicted branch costs more than either. So every
// round stores two literals and moves a match, and only the amounts by which it advances differ.
func decodeStepsPortable(t *tables, in []byte, bit int, window []byte, out int) (newBit, newOut int) {
	ahead := memory.Word(in, bit>>3) >> (bit & 7)
	for out < len(window) && bit>>3 < len(in) {
		// A round takes at most 38 bits of 57, so those that are left can find the next step while more are loaded.
		step := t.steps[ahead%(1<<stepBits)]
		ahead = memory.Word(in, bit>>3) >> (bit & 7)
		rest := ahead >> (step & 63)
		reach := t.reaches[step>>31][rest%(1<<reachBits)]
		length := (int(step>>16&0xff) + 3 + int(ahead&(1<<(step&63)-1)>>(step>>24&15))) & int(int32(step)>>31)
		distance := int(reach>>16) + int(rest&(1<<(reach&63)-1)>>(reach>>8&63))
		to := out + int(step>>6&3)
		if step == 0 || reach == 0 || distance > to {
			break
		}
		literals := window[out : out+2]
		literals[0], literals[1] = byte(step>>8), byte(step>>16)
		if memory.Move32(window, to, window, to-distance); length > move || uint(distance) < uint(length) {
			copyMatch(window, to, to-distance, length)
		}
		ahead, bit, out = rest>>(reach&63), bit+int(step&63)+int(reach&63), to+length
	}
	return bit, out
}

// copyMatch may overshoot by a move. A match that overlaps itself repeats, so what is right doubles with each move.
func copyMatch(window []byte, to, from, length int) {
	for end := to + length; to < end; {
		memory.Move32(window, to, window, from)
		if gap := to - from; gap < move {
			to += gap
		} else {
			to, from = to+move, from+move
		}
	}
}
