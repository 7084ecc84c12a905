package mrjoin

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"mrtools/internal/extsort"
	"mrtools/internal/key"
	"mrtools/internal/pipeline"
	"mrtools/internal/progress"
	"mrtools/internal/record"
)

// asofJoin matches each row of LEFT with the last of RIGHT's that has its key and the greatest value not above its own.
//
// RIGHT is sorted by key and value. If it fits, it becomes a timeline, past which LEFT streams (timeline.go). If not,
// LEFT is sorted in among it, so that each row follows its match, and the result is sorted back into LEFT's order.
type asofJoin struct {
	*join
	sorter      *extsort.Sorter
	rows, bytes int64 // of RIGHT
	seen        valuesSeen
}

// A sorted record's key is the row's key, its value and its side. The record's value is the row's text, its ordinal,
// and the lengths of the row's key and of the value.
const (
	rightSide, leftSide = 0, 1
	trailerSize         = ordinalSize + 4 + 2
)

// sortedRow is such a record.
type sortedRow struct {
	row
	value, ordinal []byte
	side           byte
}

func parseSorted(sortKey, stored []byte) sortedRow {
	text, trailer := stored[:len(stored)-trailerSize], stored[len(stored)-trailerSize:]
	valueEnd := len(sortKey) - 1
	return sortedRow{
		row:   row{text: text, keyLen: binary.LittleEndian.Uint32(trailer[ordinalSize:])},
		value: sortKey[valueEnd-int(binary.LittleEndian.Uint16(trailer[ordinalSize+4:])) : valueEnd],
		side:  sortKey[valueEnd], ordinal: trailer[:ordinalSize],
	}
}

func (j *join) asof(out io.Writer) error {
	half := j.Resources.Share(2)
	a := &asofJoin{join: j, sorter: extsort.New(extsort.Config{Order: extsort.Order{Tie: extsort.ByArrival}, Resources: half})}
	defer a.sorter.Close()
	if err := a.addSide(j.right, rightSide); err != nil {
		return err
	}
	if timelineCost(a.rows, a.bytes) <= half.Budget {
		return a.streamLeft(out)
	}
	if err := a.addSide(j.left, leftSide); err != nil {
		return err
	}
	progress.Phase("joining")
	joined := extsort.New(extsort.Config{Resources: half})
	defer joined.Close()
	if err := a.scan(joined); err != nil {
		return err
	}
	return joined.Drain(extsort.Lines(out, '\n'))
}

func (a *asofJoin) addSide(s *side, which byte) error {
	type sortable struct {
		valuedRows
		batch extsort.Batch
	}
	next := uint64(firstRightOrdinal) * uint64(1-which)
	return pipeline.Run(s, a.Resources.Threads, func() pipeline.Work[sortable] {
		parser := a.newValueParser(s)
		var sortKey, stored []byte
		return func(block *record.Block, b *sortable) error {
			err := parser.parse(block, &b.valuedRows)
			b.batch.Reset()
			for i := range b.list {
				r, value := &b.list[i], b.value(i)
				sortKey = append(append(key.AppendText(sortKey[:0], r.key()), value...), which)
				stored = append(append(stored[:0], r.text...), make([]byte, ordinalSize)...)
				stored = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint32(stored, r.keyLen), uint16(len(value)))
				b.batch.Add(sortKey, stored)
			}
			return err
		}
	}, func(block *record.Block, b *sortable) error {
		for i := range b.batch.Len() {
			_, stored := b.batch.Record(i)
			putOrdinal(stored[len(stored)-trailerSize:], next)
			next++
		}
		a.rows, a.bytes = a.rows+int64(b.batch.Len()), a.bytes+int64(b.batch.Size())
		if err := a.checkKinds(which, block, &b.valuedRows); err != nil {
			return err
		}
		return a.sorter.AddBatch(&b.batch)
	})
}

// scan joins both sides, sorted together, into lines whose keys are their ordinals.
func (a *asofJoin) scan(joined *extsort.Sorter) error {
	var latest sortedRow // of RIGHT
	var storage, line []byte
	var matched bool
	add := func(ordinal []byte) error {
		if len(line) == 0 {
			return nil
		}
		return joined.Add(ordinal, line[:len(line)-1])
	}
	leaveLatest := func() error {
		if latest.ordinal == nil || matched || !a.keepsRight {
			return nil
		}
		line = a.appendRightAlone(line[:0], &latest.row)
		return add(latest.ordinal)
	}
	err := a.sorter.Drain(extsort.Each(func(sortKey, stored []byte) error {
		r := parseSorted(sortKey, stored)
		if r.side == rightSide {
			err := leaveLatest()
			storage = append(append(storage[:0], sortKey...), stored...)
			latest, matched = parseSorted(storage[:len(sortKey)], storage[len(sortKey):]), false
			return err
		}
		var match *row
		if latest.ordinal != nil && bytes.Equal(latest.key(), r.key()) && a.canMatch(r.key()) && !isMissing(latest.value) {
			match, matched = &latest.row, true
		}
		line = a.appendResult(line[:0], &r.row, match)
		return add(r.ordinal)
	}))
	if err != nil {
		return err
	}
	return leaveLatest()
}

// appendResult appends what the kind of join makes of a row of LEFT and its match, which may be nil.
func (a *asofJoin) appendResult(out []byte, left, match *row) []byte {
	if len(a.left.keys) == 0 && !a.filters { // no key stands before the first separator
		left = &row{text: left.text[1:]}
	}
	if match != nil && !a.filters {
		return a.appendPair(out, left, match.rest())
	}
	return a.appendAlone(out, left, match != nil)
}

func (a *asofJoin) appendRightAlone(out []byte, right *row) []byte {
	start := len(out)
	out = a.appendUnmatchedRight(out, right)
	if len(a.right.keys) == 0 {
		return slices.Delete(out, start, start+1)
	}
	return out
}
