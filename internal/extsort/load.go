package extsort

import "math/bits"

// varying collects the bits in which prefixes differ.
type varying struct{ some, every uint64 }

var noBits = varying{0, ^uint64(0)}

func (v varying) with(prefix uint64) varying { return varying{v.some | prefix, v.every & prefix} }
func (v varying) join(w varying) varying     { return varying{v.some | w.some, v.every & w.every} }
func (v varying) mask() uint64               { return v.some &^ v.every }

func varyingIn(entries []entry) varying {
	v := noBits
	for i := range entries {
		v = v.with(entries[i].prefix)
	}
	return v
}

// topBits keeps the n highest set bits of mask.
func topBits(mask uint64, n int) uint64 {
	for surplus := bits.OnesCount64(mask) - n; surplus > 0; surplus-- {
		mask &= mask - 1
	}
	return mask
}

// lookAhead is how many records are fetched at once: misses cost little when many are in flight.
const lookAhead = 32

// descend loads the prefixes at the first place, from the cursor on, where the entries differ.
// It returns that place, or a settled cursor if there is none.
func (o Order) descend(entries []entry, at cursor, threads int) (cursor, varying) {
	// Long shared stretches are jumped. The reach grows only while jumps succeed, which bounds the waste.
	for reach := 128; at.side != settled; reach *= 4 {
		shared := guessShared(entries, at, reach)
		v, confirmed := o.loadAll(entries, at, shared, threads)
		if confirmed < len(shared) {
			v, _ = o.loadAll(entries, cursor{at.side, at.depth + confirmed}, nil, threads)
		}
		at.depth += confirmed
		if v.mask() != 0 {
			return at, v
		}
		at = o.after(at, entries[0].prefix)
	}
	return at, noBits
}

// guessShared returns the bytes after the cursor that a sample of the entries share.
func guessShared(entries []entry, at cursor, reach int) []byte {
	shared := entries[0].spans[at.side].Bytes()[at.depth:]
	shared = shared[:min(reach, len(shared))]
	stride := max(1, len(entries)/(2*bits.Len(uint(len(entries)))))
	for i := len(entries) - 1; i > 0 && len(shared) > 0; i -= stride {
		shared = shared[:CommonLength(shared, entries[i].spans[at.side].Bytes()[at.depth:])]
	}
	return shared
}

func (o Order) loadAll(entries []entry, at cursor, shared []byte, threads int) (v varying, confirmed int) {
	if threads == 1 {
		return o.load(entries, at, shared)
	}
	varyings, lengths := make([]varying, threads), make([]int, threads)
	inParallel(entries, threads, func(thread int, share []entry) {
		varyings[thread], lengths[thread] = o.load(share, at, shared)
	})
	v, confirmed = noBits, len(shared)
	for thread := range threads {
		v, confirmed = v.join(varyings[thread]), min(confirmed, lengths[thread])
	}
	return v, confirmed
}

// load sets each prefix to what follows shared, and returns how much of shared all entries really have.
// If that is less than all of it, the prefixes are of no use.
func (o Order) load(entries []entry, at cursor, shared []byte) (v varying, confirmed int) {
	flip, side := o.flip(at.side), at.side&1
	v = noBits
	prefetchAt(entries[:min(lookAhead, len(entries))], side, at.depth, at.depth+len(shared)+prefixBytes)
	for len(entries) > 0 {
		n := min(lookAhead, len(entries))
		prefetchAt(entries[n:min(n+lookAhead, len(entries))], side, at.depth, at.depth+len(shared)+prefixBytes)
		for i := range entries[:n] {
			e := &entries[i]
			text := e.spans[side].Bytes()[at.depth:]
			if len(shared) > 0 && (len(text) < len(shared) || string(text[:len(shared)]) != string(shared)) {
				shared = shared[:CommonLength(shared, text)]
			}
			e.prefix = prefixOf(text, len(shared)) ^ flip
			v = v.with(e.prefix)
		}
		entries = entries[n:]
	}
	return v, len(shared)
}
