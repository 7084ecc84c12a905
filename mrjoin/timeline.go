package mrjoin

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"math/bits"
	"runtime"
	"slices"
	"sort"
	"sync/atomic"

	"mrtools/internal/extsort"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// searchGroup is how many rows are looked up at once, so that their cache misses overlap.
const searchGroup = 64

// timeline is RIGHT in memory, in the order of key and value.
type timeline struct {
	region   []byte   // backs the next three, in huge pages: the searches are all over them
	data     []byte   // each row's value and then its text, followed by its ordinal
	entries  []entry  // with one more, for the end
	prefixes []uint64 // the first bytes of each value: all that most searches touch
	samples  []uint64 // one prefix in sampleStep, few enough to stay in a cache
	matched  []atomic.Bool
	spans    []keySpan // an open-addressed table of the keys
}

const sampleStep = 16

type entry struct {
	start            int64
	keyLen, valueLen uint32
}

// keySpan is the entries of one key. It is free if that is none.
type keySpan struct {
	prefix                 uint64 // of the key, which for most is all of it
	keyLen, hash, from, to uint32
}

func timelineCost(rows, bytes int64) int64 {
	const perRow, mostRows = 16 + 8 + 1 + 4 + 5*24, 1<<32 - 1
	if rows >= mostRows {
		return 1 << 62
	}
	return bytes + rows*perRow
}

func prefixOf(value []byte) uint64 {
	if cap(value) < 8 {
		value = append(make([]byte, 0, 8), value...)
	}
	return binary.BigEndian.Uint64(value[:8]) &^ (math.MaxUint64 >> (8 * min(len(value), 8)))
}

func (t *timeline) value(i uint32) []byte { return t.data[t.entries[i].start:][:t.entries[i].valueLen] }

func (t *timeline) row(i uint32) row {
	e := t.entries[i]
	return row{text: t.data[e.start+int64(e.valueLen) : t.entries[i+1].start-ordinalSize], keyLen: e.keyLen}
}

func (a *asofJoin) newTimeline() (*timeline, error) {
	entriesAt, dataAt := 8*a.rows, 8*a.rows+16*(a.rows+1)
	region, err := memory.Reserve(int(dataAt + a.bytes + memory.Padding))
	if err != nil {
		return nil, err
	}
	t := &timeline{region: region, prefixes: memory.View[uint64](region)[:0], entries: memory.View[entry](region[entriesAt:])[:0], data: region[dataAt:dataAt]}
	var keys []keySpan
	var lastKey []byte
	err = a.sorter.Drain(extsort.Each(func(sortKey, stored []byte) error {
		r, i := parseSorted(sortKey, stored), uint32(len(t.entries))
		t.entries = append(t.entries, entry{int64(len(t.data)), r.keyLen, uint32(len(r.value))})
		t.prefixes = append(t.prefixes, prefixOf(r.value))
		t.data = append(append(t.data, r.value...), r.text[:len(r.text)+ordinalSize]...)
		if isMissing(r.value) {
			return nil
		}
		if keys == nil || !bytes.Equal(r.key(), lastKey) {
			hashed := [1]row{r.row}
			inputHasher.hashAll(hashed[:])
			keys = append(keys, keySpan{prefix: prefixOf(r.key()), keyLen: r.keyLen, hash: hashed[0].hash, from: i})
			lastKey = append(lastKey[:0], r.key()...)
		}
		keys[len(keys)-1].to = i + 1
		return nil
	}))
	t.entries = append(t.entries, entry{start: int64(len(t.data))})
	t.spans = make([]keySpan, 1<<bits.Len(uint(len(keys)*3/2)))
	for i := 0; i < len(t.prefixes); i += sampleStep {
		t.samples = append(t.samples, t.prefixes[i])
	}
	for _, span := range keys {
		at := span.hash
		for t.span(at).to != 0 {
			at++
		}
		*t.span(at) = span
	}
	if a.keepsRight {
		t.matched = make([]atomic.Bool, a.rows)
	}
	if err != nil {
		memory.Release(region)
	}
	return t, err
}

func (t *timeline) span(at uint32) *keySpan { return &t.spans[int(at)&(len(t.spans)-1)] }

func (t *timeline) holds(span *keySpan, key []byte) bool {
	if len(key) <= 8 {
		return int(span.keyLen) == len(key) && span.prefix == prefixOf(key)
	}
	first := t.row(span.from)
	return bytes.Equal(first.key(), key)
}

// search is the state of one row's search: its match is among the count entries from base on, if anywhere.
type search struct {
	prefix                uint64
	from, to, base, count uint32
}

// searchAll finds the last entries whose prefixes are not above those of some rows. The searches go in step, so
// that their cache misses overlap.
func (a *asofJoin) searchAll(t *timeline, v *valuedRows, first int, searches []search) {
	var touched, longest uint32
	for i := range searches {
		touched += t.span(v.list[first+i].hash).to
	}
	for i := range searches {
		left := &v.list[first+i]
		searches[i] = search{prefix: prefixOf(v.value(first + i))}
		for at := left.hash; t.span(at).to != 0 && a.canMatch(left.key()); at++ {
			if span := t.span(at); span.hash == left.hash && t.holds(span, left.key()) {
				s := &searches[i]
				s.from = span.from
				s.to = span.to
				s.base = span.from / sampleStep
				s.count = (span.to-1)/sampleStep - span.from/sampleStep + 1
				longest = max(longest, s.count)
				break
			}
		}
	}
	narrow(searches, t.samples, longest)
	var places [searchGroup]uint32
	longest = 0
	for i := range searches {
		s := &searches[i]
		base := max(s.from, s.base*sampleStep)
		s.base, s.count = base, min(s.to-base, sampleStep-base%sampleStep)
		places[i], longest = base&^(sampleStep-1), max(longest, s.count)
	}
	memory.Prefetch(t.prefixes, places[:len(searches)], 0)
	memory.Prefetch(t.prefixes, places[:len(searches)], sampleStep/2)
	narrow(searches, t.prefixes, longest)
	for _, s := range searches {
		touched += t.entries[s.base].keyLen
	}
	for _, s := range searches {
		if s.count > 0 {
			touched += uint32(t.data[t.entries[s.base].start]) + uint32(t.data[t.entries[s.base+1].start-1])
		}
	}
	runtime.KeepAlive(touched)
}

// narrow halves searches until each has one place left. It never depends on what is at a search's first place.
func narrow(searches []search, prefixes []uint64, longest uint32) {
	for ; longest > 1; longest -= longest / 2 {
		for i := range searches {
			s := &searches[i]
			half := s.count / 2
			_, above := bits.Sub64(s.prefix, prefixes[s.base+half], 0)
			s.base, s.count = s.base+half&uint32(above-1), s.count-half
		}
	}
}

// match ends a search by the whole value.
func (t *timeline) match(s search, value []byte) (entry uint32, found bool) {
	if s.count == 0 || t.prefixes[s.base] > s.prefix {
		return 0, false
	}
	if t.prefixes[s.base] < s.prefix || bytes.Compare(t.value(s.base), value) <= 0 {
		return s.base, true
	}
	n := sort.Search(int(s.base-s.from), func(i int) bool { return bytes.Compare(t.value(s.from+uint32(i)), value) > 0 })
	return s.from + uint32(n) - 1, n > 0
}

func (a *asofJoin) streamLeft(out io.Writer) error {
	t, err := a.newTimeline()
	if err != nil {
		return err
	}
	defer memory.Release(t.region)
	type joined struct {
		valuedRows
		done  int
		lines []byte
	}
	advance := func(b *joined) {
		var searches [searchGroup]search
		for b.lines = b.lines[:0]; b.done < len(b.list) && len(b.lines) <= outputLimit; {
			group := searches[:min(searchGroup, len(b.list)-b.done)]
			a.searchAll(t, &b.valuedRows, b.done, group)
			for i := 0; i < len(group) && len(b.lines) <= outputLimit; i, b.done = i+1, b.done+1 {
				var match *row
				if entry, found := t.match(group[i], b.value(b.done)); found {
					right := t.row(entry)
					match = &right
					if a.keepsRight {
						t.matched[entry].Store(true)
					}
				}
				b.lines = a.appendResult(b.lines, &b.list[b.done], match)
			}
		}
	}
	err = pipeline.Run(a.left, a.Resources.Threads, func() pipeline.Work[joined] {
		parser := a.newValueParser(a.left)
		return func(block *record.Block, b *joined) error {
			err := parser.parse(block, &b.valuedRows)
			b.done = 0
			advance(b)
			return err
		}
	}, func(block *record.Block, b *joined) error {
		if err := a.checkKinds(leftSide, block, &b.valuedRows); err != nil {
			return err
		}
		for ; ; advance(b) {
			if _, err := out.Write(b.lines); err != nil || b.done == len(b.list) {
				return err
			}
		}
	})
	if err != nil || !a.keepsRight {
		return err
	}
	return a.writeUnmatched(t, out)
}

// writeUnmatched puts the rows back into RIGHT's order.
func (a *asofJoin) writeUnmatched(t *timeline, out io.Writer) error {
	var unmatched []uint32
	for i := range t.matched {
		if !t.matched[i].Load() {
			unmatched = append(unmatched, uint32(i))
		}
	}
	slices.SortFunc(unmatched, func(x, y uint32) int { return bytes.Compare(ordinalOf(t.row(x).text), ordinalOf(t.row(y).text)) })
	buffered := bufio.NewWriterSize(out, record.BlockSize)
	for _, i := range unmatched {
		right := t.row(i)
		if _, err := buffered.Write(a.appendRightAlone(buffered.AvailableBuffer(), &right)); err != nil {
			return err
		}
	}
	return buffered.Flush()
}
