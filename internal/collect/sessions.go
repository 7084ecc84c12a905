package collect

import (
	"bytes"
	"time"

	"mrtools/internal/aggregate"
	"mrtools/internal/extsort"
)

// For sessions, records are counted in buckets as long as the gap, so that those of a key in one bucket
// are always of one session. The states are sorted by their fields and their first time, which shows
// where each session starts. Under that start they are sorted again, and merged as any others are.

// JoinSessions makes Drain merge the buckets of each key that no pause over gap separates. The window of
// each state is then the first time of its session. It must be called before any table is in use.
func (c *Collector) JoinSessions(gap time.Duration) { c.sessionGap = gap.Milliseconds() }

// sessionFinder follows states that are sorted by their fields and their first time.
type sessionFinder struct {
	gap         int64
	fields      []byte
	first, last int64 // of the current session, so far
	sortKey     []byte
}

// rekey returns a record's sort key with the start of its session in front.
func (f *sessionFinder) rekey(sortKey, value []byte) []byte {
	keyLength := len(keyOf(sortKey, value))
	fields := sortKey[:keyLength-aggregate.WindowSize]
	if value[0] == aggregate.HeadTag {
		first, last := aggregate.Window(sortKey[len(fields):]), aggregate.LastTime(value)
		if !bytes.Equal(fields, f.fields) {
			f.fields, f.first, f.last = append(f.fields[:0], fields...), first, last
		} else if first-f.last > f.gap {
			f.first = first
		}
		f.last = max(f.last, last)
	}
	f.sortKey = append(append(aggregate.AppendWindow(f.sortKey[:0], f.first), fields...), sortKey[keyLength:]...)
	return f.sortKey
}

func (c *Collector) drainSessions(output aggregate.Output) error {
	for _, t := range c.tables {
		t.release() // their half of the budget goes to the second sorter
	}
	byStart := extsort.New(extsort.Config{Resources: c.resources.Share(2)})
	defer byStart.Close()
	finder := sessionFinder{gap: c.sessionGap}
	err := c.sorter.Drain(extsort.Each(func(sortKey, value []byte) error { return byStart.Add(finder.rekey(sortKey, value), value) }))
	if err != nil {
		return err
	}
	c.sorter.Close()
	return merge(c.plan, byStart, output, nil)
}
