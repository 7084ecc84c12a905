package mrreduce

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"mrtools/internal/aggregate"
	"mrtools/internal/expr"
	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/vector"
	"mrtools/internal/window"
	"mrtools/mrreduce/live"
	"mrtools/mrreduce/panes"
)

var errNoTime = errors.New("stands for a missing time")

// timeReader finds the time of each record, and the buckets in which it is counted. Each thread needs its own.
type timeReader struct {
	scanner *scanner
	parser  *window.Parser
	parts   []*chooser // several hold a date and a time of day
	texts   []expr.Texts
	joined  []byte

	windows *panes.Buckets // nil for sessions
	gap     int64
	bucket  [1]int64

	// An entry is a record in one of its buckets.
	records       []uint32 // each entry's index in the batch
	times, starts []int64
	selector      aggregate.Selector
	keys          expr.Texts
	entries       aggregate.Batch
}

func newTimeReader(q *query, s *scanner) *timeReader {
	r := &timeReader{scanner: s, parser: window.NewParser(q.TimeFormat, q.Window.Zone, q.Batch.Clock), joined: memory.Scratch()}
	if q.Window.Size >= 24*time.Hour {
		r.parser.SuspectSpreadsheetDays()
	}
	r.parser.Settle(s.fields.firstTime)
	for _, c := range s.fields.times {
		r.parts = append(r.parts, newChooser(s, c))
	}
	r.texts = make([]expr.Texts, len(r.parts))
	if r.gap = q.Session.Milliseconds(); r.gap == 0 {
		r.windows = panes.NewBuckets(q.plan, q.Window)
	}
	return r
}

// enterBuckets passes on each record of a batch once for each of its buckets, with that in front of its key.
func (r *timeReader) enterBuckets(b *aggregate.Batch, add func(*aggregate.Batch) error) error {
	for i, part := range r.parts {
		r.texts[i] = part.texts(b.Rows)
	}
	r.parser.CountBackFrom(r.scanner.table.Block.Origin.Changed)
	oneEach, copied, nulls := true, 0, &r.scanner.table.Block.Origin.Nulls
	for i, row := range b.Rows {
		text := r.text(i)
		t, err := r.parser.Parse(text)
		if len(nulls.Texts) > 0 && nulls.Has(text) {
			err = errNoTime
		}
		if err != nil {
			oneEach, err = false, r.reject(b, int(row), text, err)
			if err != nil {
				if earlier := r.pass(b, false, add); earlier != nil {
					return earlier
				}
				return err
			}
			continue
		}
		starts := r.buckets(t)
		for _, start := range starts {
			r.records = append(r.records, uint32(i))
			r.times = append(r.times, t)
			r.starts = append(r.starts, start)
			if oneEach = oneEach && len(starts) == 1; oneEach {
				continue
			}
			// A key is copied for each entry, so few long ones make a batch.
			copied += len(b.Keys.At(i))
			if len(r.records) == aggregate.BatchRows || copied > record.BlockSize {
				if err := r.pass(b, false, add); err != nil {
					return err
				}
				copied = 0
			}
		}
	}
	return r.pass(b, oneEach, add)
}

// text puts together a time that has several fields.
func (r *timeReader) text(i int) []byte {
	if len(r.texts) == 1 {
		return r.texts[0].At(i)
	}
	r.joined = r.joined[:0]
	for p := range r.texts {
		part := bytes.Trim(r.texts[p].At(i), " ")
		if len(part) == 0 { // a date alone would pass for its midnight
			return nil
		}
		r.joined = append(append(r.joined, part...), ' ')
	}
	return r.joined[:len(r.joined)-1]
}

// buckets returns the starts of a time's buckets, valid until the next call.
func (r *timeReader) buckets(t int64) []int64 {
	if r.windows != nil {
		return r.windows.Of(t)
	}
	if start := r.bucket[0]; t < start || t >= start+r.gap {
		r.bucket[0] = t - (t%r.gap+r.gap)%r.gap
	}
	return r.bucket[:]
}

// pass adds the entries so far. oneEach says that they are the batch's records.
func (r *timeReader) pass(b *aggregate.Batch, oneEach bool, add func(*aggregate.Batch) error) error {
	r.entries = *b
	if !oneEach {
		r.entries = *r.selector.Select(b, r.records)
	}
	data, spans := r.keys.Data[:0], r.keys.Spans[:0]
	for i, key := range r.entries.Keys.Spans {
		from := len(data)
		data = vector.AppendSpan(aggregate.AppendWindow(data, r.starts[i]), r.entries.Keys.Data, key)
		spans = append(spans, expr.Span{From: uint32(from), To: uint32(len(data))})
	}
	r.keys = expr.Texts{Data: slices.Grow(data, memory.Padding), Spans: spans}
	r.entries.Keys, r.entries.Times = r.keys, r.times
	r.records, r.times, r.starts = r.records[:0], r.times[:0], r.starts[:0]
	return add(&r.entries)
}

func (r *timeReader) reject(b *aggregate.Batch, row int, text []byte, cause error) error {
	t, f := &r.scanner.table, r.scanner.fields
	describe := func() error {
		var err error
		if f.program.Computed(f.timeColumn) {
			err = fmt.Errorf("the time from --set, %s, %w", record.Excerpt(text), cause)
		} else {
			err = t.Block.Origin.BadValue(t.Original(row), f.timeColumn, text, cause)
		}
		switch {
		case !r.isMissing(text):
			return hint.With(err, r.parser.Remedy(text, cause, window.AsOption))
		case r.anyHasTime(b):
			return hint.With(err, "a record with no time is in no window; leave such records out with --skip-bad")
		}
		return hint.With(err, "no record so far has a time there; name the field that has it with --time")
	}
	if errors.Is(cause, window.ErrAmbiguous) { // the record is good, so it must not be skipped
		return t.Block.At(row, describe())
	}
	return t.Block.RejectFunc(row, describe)
}

func (r *timeReader) isMissing(text []byte) bool {
	return record.IsBlank(text) || record.IsNullWord(text) || r.scanner.table.Block.Origin.Nulls.Has(text)
}

// anyHasTime reports whether the first record, or one of a batch, shows that --skip-bad would leave something.
func (r *timeReader) anyHasTime(b *aggregate.Batch) bool {
	for i := range b.Rows {
		if !r.isMissing(r.text(i)) {
			return true
		}
	}
	return !r.isMissing(r.scanner.fields.firstTime)
}

// noteEvents passes over the times beyond the horizon. A record that is in several buckets counts once.
func noteEvents(events *live.EventTimes, b *aggregate.Batch, horizon int64) {
	for i, t := range b.Times {
		if t <= horizon && (i == 0 || b.Rows[i] != b.Rows[i-1]) {
			events.Note(t)
		}
	}
}
