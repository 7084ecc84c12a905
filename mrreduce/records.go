package mrreduce

import (
	"errors"
	"slices"

	"mrtools/internal/decimal"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/mrreduce/aggregate"
)

// recordLoader turns blocks into batches for a table. A record enters a batch only once all of its
// numbers and its time have been read, so one that is skipped counts nowhere.
type recordLoader struct {
	*loader
	table   *aggregate.Table
	scanned record.Table
	numbers []int // columns
	batch   aggregate.Batch
	pieces  [][]aggregate.Span // for each range of the key
	joined  []byte             // keys that are no single stretch of their line

	times  *timeReader
	starts []int64 // of each record's bucket
}

func newRecordLoader(shared *loader, table *aggregate.Table) blockLoader {
	const n = aggregate.BatchRows
	l := &recordLoader{loader: shared, table: table}
	l.batch.Rows, l.batch.Keys = make([]uint32, n), make([]aggregate.Span, n)
	for _, name := range l.plan.NumberFields {
		l.numbers, l.batch.Numbers = append(l.numbers, l.fields.columns[name]), append(l.batch.Numbers, make([]aggregate.Value, n))
	}
	for range l.fields.keys {
		l.pieces = append(l.pieces, make([]aggregate.Span, n))
	}
	for range l.plan.TextFields {
		l.batch.Texts = append(l.batch.Texts, make([]aggregate.Span, n))
	}
	if l.plan.Windowed {
		l.times, l.batch.Times, l.starts = newTimeReader(l.query, l.fields.times, l.fields.firstTime), make([]int64, n), make([]int64, n)
	}
	return l.load
}

func (l *recordLoader) load(block *record.Block, keys *keyRange) error {
	t := &l.scanned
	if l.fields.keys.IsOpen() {
		t.ScanAll(block, l.fields.need)
	} else {
		t.Scan(block, l.fields.need)
	}
	keys.reset()
	l.batch.Data, l.batch.Base = t.Data, baseOrdinal(block)
	if l.plan.Windowed {
		return l.loadTimed(keys)
	}
	for row := 0; row < t.Len(); {
		n, rows := 0, l.batch.Rows[:aggregate.BatchRows]
		for end := min(row+len(rows), t.Len()); row < end; row++ {
			ok, err := t.Sure(row), error(nil)
			if !ok {
				ok, err = t.Accept(row)
			}
			if ok && len(l.numbers) > 0 {
				ok, err = l.readNumbers(row, n)
			}
			if ok {
				rows[n] = uint32(row)
				n++
			} else if err != nil {
				return l.failAfter(n, keys, err)
			}
		}
		if err := l.add(n, keys); err != nil {
			return err
		}
	}
	return nil
}

// failAfter returns the error of a record, unless one of those before it in the batch has its own.
func (l *recordLoader) failAfter(n int, keys *keyRange, err error) error {
	if earlier := l.add(n, keys); earlier != nil {
		return earlier
	}
	return err
}

const longLine = memory.KiB

// loadTimed enters each record once for each of its buckets.
func (l *recordLoader) loadTimed(keys *keyRange) error {
	n := 0
	for row := range l.scanned.Len() {
		eventTime, starts, err := l.readTime(row)
		for _, start := range starts {
			var ok bool
			if ok, err = l.readNumbers(row, n); !ok {
				break
			}
			l.batch.Rows[n], l.batch.Times[n], l.starts[n] = uint32(row), eventTime, start
			// A long key is copied for each bucket, so few of them make a batch.
			if n++; n == aggregate.BatchRows || len(starts) > 1 && len(l.scanned.Line(row)) > longLine {
				if err := l.add(n, keys); err != nil {
					return err
				}
				n = 0
			}
		}
		if err != nil {
			return l.failAfter(n, keys, err)
		}
	}
	return l.add(n, keys)
}

// readTime returns no buckets for a row that is no good record.
func (l *recordLoader) readTime(row int) (eventTime int64, buckets []int64, err error) {
	t := &l.scanned
	if ok, err := t.Accept(row); !ok {
		return 0, nil, err
	}
	text := t.Field(row, l.times.columns[0])
	if len(l.times.columns) > 1 {
		text = l.times.join(func(i int) []byte { return t.Field(row, l.times.columns[i]) })
	}
	if eventTime, err = l.times.parser.Parse(text); err != nil {
		return 0, nil, l.badTime(row, text, err)
	}
	return eventTime, l.times.buckets(eventTime), nil
}

func (l *recordLoader) badTime(row int, text []byte, err error) error {
	t := &l.scanned
	return l.times.reject(t.Block, row, text, err, func() error { return t.Block.Origin.BadValue(t.Original(row), l.times.columns[0], text, err) })
}

// readNumbers makes a row's numbers the nth of the batch.
func (l *recordLoader) readNumbers(row, n int) (ok bool, err error) {
	t := &l.scanned
	starts := t.Starts[t.Rows[row]:]
	for i, column := range l.numbers {
		start, end := int(starts[column]), int(starts[column+1]-1)
		value := &l.batch.Numbers[i][n]
		if length := end - start; uint(length-1) < 8 {
			if units, scale, ok := decimal.ParseWord(memory.Word(t.Data, start), length); ok {
				*value = aggregate.Value{Number: decimal.New(units, scale)}
				continue
			}
		}
		value.Number, err = decimal.Parse(t.Data[start:end])
		if value.Empty = errors.Is(err, decimal.ErrEmpty); err != nil && !value.Empty {
			return false, t.BadNumber(row, column, err)
		}
	}
	return true, nil
}

// add completes a batch of n records, and counts it.
func (l *recordLoader) add(n int, keys *keyRange) error {
	b := l.batch
	b.Rows, b.Keys = b.Rows[:n], b.Keys[:n]
	l.findKeys(&b)
	for i, name := range l.plan.TextFields {
		fields := record.Range{First: l.fields.columns[name], End: l.fields.columns[name] + 1}
		if name == wholeLine {
			fields.End = record.Open
		}
		l.locate(b.Texts[i], b.Rows, fields)
	}
	if l.Sorted {
		for i, key := range b.Keys {
			if err := keys.extend(l.loader, l.scanned.Block, int(b.Rows[i]), key.In(b.KeyData)); err != nil {
				return err
			}
		}
	}
	return l.table.Add(&b)
}

func (l *recordLoader) findKeys(b *aggregate.Batch) {
	list := l.fields.keys
	if b.KeyData = b.Data; !l.plan.Windowed && len(list) <= 1 {
		if len(list) == 1 {
			l.locate(b.Keys, b.Rows, list[0])
		}
		return
	}
	for r, fields := range list {
		l.locate(l.pieces[r], b.Rows, fields)
	}
	joined := l.joined[:0]
	for i := range b.Rows {
		start := len(joined)
		if l.plan.Windowed {
			joined = aggregate.AppendWindow(joined, l.starts[i])
		}
		for r := range list {
			if r > 0 {
				joined = append(joined, l.plan.Separator)
			}
			joined = appendPadded(joined, b.Data, l.pieces[r][i])
		}
		b.Keys[i] = aggregate.Span{Start: uint32(start), End: uint32(len(joined))}
	}
	l.joined = slices.Grow(joined, memory.Padding)
	b.KeyData = l.joined
}

// appendPadded copies short spans without a call.
func appendPadded(dst, data []byte, span aggregate.Span) []byte {
	length := int(span.End - span.Start)
	if length > 32 || cap(dst)-len(dst) < 32 {
		return append(dst, span.In(data)...)
	}
	memory.Move32(dst, len(dst), data, int(span.Start))
	return dst[:len(dst)+length]
}

// locate finds a range of fields in each of some rows.
func (l *recordLoader) locate(spans []aggregate.Span, rows []uint32, fields record.Range) {
	starts, firsts := l.scanned.Starts, l.scanned.Rows
	spans = spans[:len(rows)]
	for i, row := range rows {
		first := int(firsts[row])
		end := first + fields.End
		if fields.End == record.Open {
			end = int(firsts[row+1])
		}
		spans[i] = aggregate.Span{Start: starts[first+fields.First], End: starts[end] - 1}
	}
}
