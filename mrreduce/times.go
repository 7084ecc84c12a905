package mrreduce

import (
	"bytes"
	"errors"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/window"
	"mrtools/mrreduce/aggregate"
)

// timeReader finds the time of each record, and the buckets in which it is counted. Each thread needs its own.
type timeReader struct {
	parser  *window.Parser
	columns []int // several hold a date and a time of day
	joined  []byte

	windows *aggregate.Buckets // nil for sessions
	gap     int64
	bucket  [1]int64
}

func newTimeReader(q *query, columns []int, firstTime []byte) *timeReader {
	r := &timeReader{parser: window.NewParser(q.TimeFormat, q.Window.Zone, q.Batch.Clock), columns: columns, joined: memory.Scratch()}
	r.parser.Settle(firstTime)
	if r.gap = q.Session.Milliseconds(); r.gap == 0 {
		r.windows = aggregate.NewBuckets(q.plan, q.Window)
	}
	return r
}

// join puts together a time that has several fields.
func (r *timeReader) join(field func(i int) []byte) []byte {
	r.joined = append(r.joined[:0], bytes.Trim(field(0), " ")...)
	for i := 1; i < len(r.columns); i++ {
		part := bytes.Trim(field(i), " ")
		if len(part) == 0 || len(r.joined) == 0 { // a date alone would pass for its midnight
			return nil
		}
		r.joined = append(append(r.joined, ' '), part...)
	}
	return r.joined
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

// reject reports a row whose time gave an error. The function describe words that for a field.
func (r *timeReader) reject(block *record.Block, row int, text []byte, cause error, describe func() error) error {
	explain := func() error { return hint.With(describe(), r.parser.Remedy(text, cause, window.AsOption)) }
	if errors.Is(cause, window.ErrAmbiguous) { // the record is good, so it must not be skipped
		return block.At(row, explain())
	}
	return block.RejectFunc(row, explain)
}
