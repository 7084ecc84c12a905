package mrjoin

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"mrtools/internal/decimal"
	"mrtools/internal/extsort"
	"mrtools/internal/hint"
	"mrtools/internal/key"
	"mrtools/internal/pipeline"
	"mrtools/internal/progress"
	"mrtools/internal/record"
	"mrtools/internal/window"
)

// asofJoin matches each row of LEFT with the last of RIGHT's that has its key and the greatest value not above its own.
//
// RIGHT is sorted by key and value. If it fits, it becomes a timeline, past which LEFT streams (timeline.go). If not,
// LEFT is sorted in among it, so that each row follows its match, and the result is sorted back into LEFT's order.
type asofJoin struct {
	*join
	sorter      *extsort.Sorter
	rows, bytes int64 // of RIGHT
	kind        valueKind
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
		parser := s.newValueParser()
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
		var ordinal [8]byte
		for i := range b.batch.Len() {
			_, stored := b.batch.Record(i)
			binary.BigEndian.PutUint64(ordinal[:], next)
			copy(stored[len(stored)-trailerSize:], ordinal[8-ordinalSize:])
			next++
		}
		a.rows, a.bytes = a.rows+int64(b.batch.Len()), a.bytes+int64(b.batch.Size())
		if err := a.checkKind(block, &b.valuedRows); err != nil {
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
	if out = a.appendUnmatchedRight(out, right); len(a.right.keys) == 0 {
		return slices.Delete(out, start, start+1)
	}
	return out
}

// valueKind is what the values of --asof are. Numbers and times cannot be compared.
type valueKind string

const (
	aNumber valueKind = "a number"
	aTime   valueKind = "a time"
)

// isMissing reports whether an encoded value was empty. Those sort first, and match nothing.
func isMissing(value []byte) bool { return value[0] == 0 }

// valuedRows is rows, each with its value in bytes that compare rightly.
type valuedRows struct {
	rows
	values []byte
	ends   []int32

	firstNumber, firstTime int // the rows of the block that hold the first of each kind, or -1
}

func (v *valuedRows) value(i int) []byte { return v.values[v.ends[i]:v.ends[i+1]] }

type valueParser struct {
	*parser
	times *window.Parser
}

func (s *side) newValueParser() *valueParser {
	return &valueParser{s.newParser(), window.NewParser("", time.UTC, time.Now())}
}

func (p *valueParser) parse(block *record.Block, v *valuedRows) error {
	laterFault := p.parser.parse(block, &v.rows)
	v.values, v.ends, v.firstNumber, v.firstTime = v.values[:0], append(v.ends[:0], 0), -1, -1
	kept := v.list[:0]
	defer func() { v.list = kept }()
	for i, r := range v.list {
		place := int(v.places[i])
		text := p.table.Field(place, p.asofColumn)
		if err := p.appendValue(v, place, text); err == nil {
			kept, v.ends = append(kept, r), append(v.ends, int32(len(v.values)))
		} else if err := block.RejectFunc(place, func() error { return p.explain(block.Origin, place, text, err) }); err != nil {
			return err
		}
	}
	return laterFault
}

var errNoValue = errors.New("is neither a number nor a time")

func (p *valueParser) appendValue(v *valuedRows, place int, text []byte) (err error) {
	if nulls := &p.first.Nulls; nulls.Texts != nil && nulls.Has(text) {
		text = nil
	}
	start := len(v.values)
	if isDate := len(text) > 4 && text[4] == '-' && text[3] != 'e' && text[3] != 'E'; !isDate {
		if v.values, err = key.AppendNumber(v.values, text); !errors.Is(err, decimal.ErrSyntax) {
			if err == nil && v.firstNumber < 0 && !isMissing(v.values[start:]) {
				v.firstNumber = place
			}
			return err
		}
	}
	t, err := p.times.ParseTime(text)
	if err != nil {
		return errNoValue
	}
	if v.firstTime < 0 {
		v.firstTime = place
	}
	// A byte that is not 0, 5 of seconds, and 4 of nanoseconds.
	v.values = binary.BigEndian.AppendUint64(v.values, uint64(1<<40+1<<39+t.Seconds)<<16|uint64(t.Nanos)>>16)
	v.values = binary.BigEndian.AppendUint16(v.values, uint16(t.Nanos))
	return nil
}

func (p *valueParser) explain(origin *record.Origin, place int, text []byte, cause error) error {
	err := origin.BadValue(p.table.Original(place), p.asofColumn, text, cause)
	if formats := window.GuessFormats(text); len(formats) > 0 {
		return hint.With(err, "make it a number in both inputs, with mrmap --set 'FIELD=time(FIELD,\"FORMAT\")'; it fits "+strings.Join(formats, " and "))
	}
	return err
}

// checkKind follows the blocks of both sides in order.
func (a *asofJoin) checkKind(block *record.Block, v *valuedRows) error {
	firsts := []struct {
		row  int
		kind valueKind
	}{{v.firstNumber, aNumber}, {v.firstTime, aTime}}
	if v.firstTime < v.firstNumber {
		slices.Reverse(firsts)
	}
	for _, first := range firsts {
		if first.row >= 0 && a.kind == "" {
			a.kind = first.kind
		} else if first.row >= 0 && a.kind != first.kind {
			return block.At(first.row, hint.Errorf("make both seconds since 1970, with mrmap --set 'FIELD=time(FIELD)'",
				"the value for --asof is %s, but the first one was %s", first.kind, a.kind))
		}
	}
	return nil
}
