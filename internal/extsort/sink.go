package extsort

import (
	"io"
	"iter"
	"slices"
	"sync"

	"mrtools/internal/memory"
)

// pieceSize bounds the records that a sink gets at once, unless one alone is larger.
const pieceSize = 768 * memory.KiB

// Records is a stretch of the sorted output. It is valid only during the call that receives it.
type Records struct {
	entries []entry
	size    int
}

// Len returns the number of records.
func (r Records) Len() int { return len(r.entries) }

// At returns the key and the value of one record.
func (r Records) At(i int) (key, value []byte) {
	e := &r.entries[i]
	return e.spans[keySide].Bytes(), e.spans[valueSide].Bytes()
}

// Slice returns the records from one index up to another.
func (r Records) Slice(from, to int) Records { return Records{r.entries[from:to], r.size} }

// All yields each key and value, fetching ahead.
func (r Records) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for i := range r.entries {
			if i%lookAhead == 0 {
				ahead := r.ahead(i)
				prefetchWhole(ahead, keySide)
				prefetchWhole(ahead, valueSide)
			}
			if e := &r.entries[i]; !yield(e.spans[keySide].Bytes(), e.spans[valueSide].Bytes()) {
				return
			}
		}
	}
}

// ahead returns the entries to fetch on reaching entry i.
func (r Records) ahead(i int) []entry {
	from := i + lookAhead
	if i == 0 {
		from = 0
	}
	return r.entries[min(from, len(r.entries)):min(i+2*lookAhead, len(r.entries))]
}

// Sink receives sorted records.
type Sink struct {
	// Encode, if not nil, appends what is to be written for some records. Calls are concurrent.
	Encode func(dst []byte, records Records) []byte
	// Write gets the same records, and what Encode made of them. Calls are in order.
	Write func(encoded []byte, records Records) error
}

// Lines returns the sink that writes each value as a line.
func Lines(w io.Writer, terminator byte) Sink {
	return Sink{
		Encode: func(dst []byte, r Records) []byte {
			n := len(dst)
			dst = slices.Grow(dst, r.size)[:n+r.size]
			for i := range r.entries {
				if i%lookAhead == 0 {
					prefetchWhole(r.ahead(i), valueSide)
				}
				n += copy(dst[n:], r.entries[i].spans[valueSide].Bytes())
				dst[n] = terminator
				n++
			}
			return dst[:n]
		},
		Write: func(lines []byte, _ Records) error {
			_, err := w.Write(lines)
			return err
		},
	}
}

// Each returns the sink that passes the records to use, one at a time.
func Each(use func(key, value []byte) error) Sink {
	return Sink{Write: func(_ []byte, records Records) error {
		for key, value := range records.All() {
			if err := use(key, value); err != nil {
				return err
			}
		}
		return nil
	}}
}

// DrainInto is Drain for a sink that makes something other than bytes of the records. Calls of convert are
// concurrent, and those of use in order.
func DrainInto[T any](s *Sorter, convert func(Records) T, use func(T) error) error {
	var made sync.Map // by the first entries of their records
	return s.Drain(Sink{
		Encode: func(dst []byte, records Records) []byte {
			if records.size <= 4*pieceSize { // the copies of a long record wait for its turn
				made.Store(&records.entries[0], convert(records))
			}
			return dst
		},
		Write: func(_ []byte, records Records) error {
			stored, _ := made.LoadAndDelete(&records.entries[0])
			value, isMade := stored.(T)
			if !isMade {
				value = convert(records)
			}
			return use(value)
		},
	})
}

// cutPiece takes the leading entries that make a piece. Its size allows for a terminator each.
func cutPiece(entries []entry) Records {
	size, withKeys := 0, 0
	for i := range entries {
		valueLen := len(entries[i].spans[valueSide].Bytes()) + 1
		withKeys += max(valueLen, len(entries[i].spans[keySide].Bytes()))
		if withKeys > pieceSize && i > 0 {
			return Records{entries[:i], size}
		}
		size += valueLen
	}
	return Records{entries, size}
}
