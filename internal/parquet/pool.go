package parquet

import (
	"bytes"
	"sync/atomic"

	"mrtools/internal/record"
	"mrtools/internal/vector"
)

// A pool is the values that a window's codes stand for: a dictionary, or those of the window alone. The code after
// the last stands for null. Their numbers and texts are made when they are first needed.
type pool struct {
	*leaf
	count    int
	integers []int64      // if that is how they are stored
	stored   vector.Texts // otherwise; with no spans if they are plain and of one width
	own      vector.Store // backs the above, unless the page does

	dictionary uint64 // tells it from all others; 0 if it is none
	asked      int    // for how many rows it has been used

	hasNull            bool // integers and spans have an entry for it
	numbered, printed  effort
	numbers            vector.Numbers
	texts              vector.Texts
	numberStore, print vector.Store
}

// effort is how far some work on a whole pool has come.
type effort uint8

const (
	untried effort = iota
	done
	impossible
)

var dictionaries atomic.Uint64

func (p *pool) reset(l *leaf, count int) {
	p.leaf, p.count, p.integers, p.stored = l, count, nil, vector.Texts{}
	p.dictionary = 0
	p.asked = 0
	p.hasNull = false
	p.numbered = untried
	p.printed = untried
}

// addNull gives null a value, 0 or the empty text, so that no loop needs a test for it.
func (p *pool) addNull() {
	p.hasNull = true
	if p.isInteger() {
		p.own.Units = append(append(p.own.Units[:0], p.integers...), 0)
		p.integers = p.own.Units
	} else if p.stored.Spans != nil {
		p.stored.Spans = append(p.stored.Spans, vector.Span{})
		p.own.Spans = p.stored.Spans
	}
}

// size returns how many codes have a value.
func (p *pool) size() int {
	if p.hasNull {
		return p.count + 1
	}
	return p.count
}

// repaysWholeWork notes that some rows are asked for. Once they are many, it is best to work on all values at once.
func (p *pool) repaysWholeWork(rows int) bool {
	p.asked += rows
	return 8*p.asked >= p.count
}

// bytesOf returns a value that is not stored as an integer.
func (p *pool) bytesOf(code int) []byte {
	if p.stored.Spans != nil {
		return p.stored.At(code)
	}
	return p.stored.Data[code*p.width:][:p.width]
}

// appendText appends a value's text, in which a TAB, LF or CR is still itself.
func (p *pool) appendText(dst []byte, code int) []byte {
	switch {
	case code == p.count:
		return dst
	case p.isInteger():
		return p.printInteger(dst, p.integers[code])
	case p.printBytes != nil:
		return p.printBytes(dst, p.bytesOf(code))
	}
	return append(dst, p.bytesOf(code)...)
}

// textsOf returns the values as fields.
func (p *pool) textsOf(codes []uint32, store *vector.Store) vector.Texts {
	if p.printed == untried {
		p.printAll(len(codes))
	}
	if p.printed == done {
		return vector.Texts{Data: p.texts.Data, Spans: choose(&store.Spans, p.texts.Spans, codes)}
	}
	return p.printEach(codes, store)
}

// printAll makes the texts of all values, if that costs nothing or will be repaid.
func (p *pool) printAll(rows int) {
	switch {
	case p.isVerbatim() && p.stored.Spans != nil && !breaksLines(p.stored.Data) && !record.HasPicture(p.stored.Data):
		p.texts, p.printed = p.stored, done
	case p.dictionary == 0:
		p.printed = impossible
	case p.repaysWholeWork(rows):
		p.texts, p.printed = p.printEach(countTo(p.size()), &p.print), done
	}
}

func (p *pool) printEach(codes []uint32, store *vector.Store) vector.Texts {
	data, spans := store.Data[:0], vector.Resize(&store.Spans, len(codes))
	for i, code := range codes {
		start := len(data)
		switch {
		case int(code) == p.count:
		case p.integers != nil:
			data = p.printInteger(data, p.integers[code])
		case p.isVerbatim():
			data = record.AppendValue(data, p.bytesOf(int(code)))
		default:
			data = p.printBytes(data, p.bytesOf(int(code)))
		}
		spans[i] = vector.Span{From: uint32(start), To: uint32(len(data))}
	}
	store.Data = padded(data, len(data))
	return vector.Texts{Data: store.Data, Spans: spans}
}

func breaksLine(c byte) bool { return c == '\t' || c == '\n' || c == '\r' }

func breaksLines(data []byte) bool {
	return bytes.IndexByte(data, '\t') >= 0 || bytes.IndexByte(data, '\n') >= 0 || bytes.IndexByte(data, '\r') >= 0
}

// counting is 0, 1, 2 and so on. It is only ever replaced by a longer list.
var counting atomic.Pointer[[]uint32]

// countTo returns the numbers from 0 up to end, which must not be changed.
func countTo(end int) []uint32 {
	if known := counting.Load(); known != nil && len(*known) >= end {
		return (*known)[:end]
	}
	numbers := make([]uint32, max(2*end, windowSize))
	for i := range numbers {
		numbers[i] = uint32(i)
	}
	counting.Store(&numbers)
	return numbers[:end]
}

// choose returns the values at some indexes. If those are a part of countTo's list, it copies nothing.
func choose[T any](store *[]T, values []T, indexes []uint32) []T {
	if len(indexes) > 0 {
		first := int(indexes[0])
		if known := countTo(0); first < cap(known) && &known[:first+1][first] == &indexes[0] {
			return values[first:][:len(indexes)]
		}
	}
	return vector.Gather(vector.Resize(store, len(indexes)), values, indexes)
}
