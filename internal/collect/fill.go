package collect

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"mrtools/internal/aggregate"
	"mrtools/internal/extsort"
	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/spool"
	"mrtools/internal/window"
)

// To fill the windows, a table emits each of its keys a second time, in a window before all others. So the
// sorter first gives the list of all keys, which is then merged with each window in turn.
const keyListWindow = math.MinInt64

// One stray time can ask for billions of rows.
const (
	maxFilledWindows = 10_000_000
	maxFilledRows    = 1_000_000_000
)

// ErrFillLimit refuses to fill, before any state is given.
var ErrFillLimit = errors.New("--fill would pass the limit")

// Fill makes Drain give a state for each key in every window from the first to the last.
// It must be called before any table is in use.
func (c *Collector) Fill(windows window.Spec) {
	c.fill = &windows
	c.firstWindow = math.MaxInt64
	c.lastWindow = math.MinInt64
}

// emitKeyList is the part of a flush that Fill needs.
func (t *Table) emitKeyList() error {
	c := t.collector
	first, last := int64(math.MaxInt64), int64(math.MinInt64)
	t.value = t.value[:0]
	for _, key := range t.groups.All() {
		first, last = min(first, aggregate.Window(key)), max(last, aggregate.Window(key))
		t.sortKey = appendSortableFields(&c.plan.Keys, aggregate.AppendWindow(t.sortKey[:0], keyListWindow), key[aggregate.WindowSize:])
		if err := t.emit(); err != nil {
			return err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.firstWindow, c.lastWindow = min(c.firstWindow, first), max(c.lastWindow, last)
	return nil
}

// filler gives a merger the sorted records, and an empty state for each key that a window lacks.
type filler struct {
	merger    *merger
	calendar  *window.Calendar
	emptyHead []byte
	keys      keyList

	window, lastWindow, slide int64
	expected                  []byte // the next sort key that must have a state; empty at the start and at the end
	started                   bool
}

func (c *Collector) drainFilled(output aggregate.Output) error {
	f := &filler{
		merger: newMerger(c.plan, output), calendar: window.NewCalendar(*c.fill),
		emptyHead: c.plan.AppendHead(nil, aggregate.NewLoneState(c.plan), false), window: c.firstWindow, lastWindow: c.lastWindow,
		slide: c.fill.Slide.Milliseconds(),
	}
	if f.window > f.lastWindow {
		return nil
	}
	spill := spool.NewSpill(c.resources.TempDir)
	defer spill.Close()
	f.keys.file = spill.NewStream()
	if err := c.sorter.Drain(extsort.Each(f.add)); err != nil {
		return err
	}
	if err := f.fillBefore(nil); err != nil {
		return err
	}
	f.merger.end()
	return f.merger.passOn(0)
}

func (f *filler) add(sortKey, value []byte) error {
	if aggregate.Window(sortKey) == keyListWindow {
		return f.keys.add(sortKey[aggregate.WindowSize:])
	}
	if !f.started {
		if err := f.checkLimits(); err != nil {
			return err
		}
		f.started = true
		f.keys.rewind()
		if err := f.advance(); err != nil {
			return err
		}
	}
	if err := f.fillBefore(sortKey); err != nil {
		return err
	}
	f.merger.add(sortKey, value)
	return f.merger.passOn(aggregate.StageSize)
}

func (f *filler) checkLimits() error {
	var limit string
	switch windows := (f.lastWindow-f.window)/f.slide + 1; {
	case windows > maxFilledWindows:
		limit = fmt.Sprintf("%d windows", maxFilledWindows)
	case windows*f.keys.count > maxFilledRows:
		limit = fmt.Sprintf("%d rows, with %d keys in %d windows", maxFilledRows, f.keys.count, windows)
	default:
		return nil
	}
	return hint.Errorf("use longer windows, or leave out stray times with --if",
		"%w of %s, from %s to %s", ErrFillLimit, limit, f.calendar.AppendStart(nil, f.window), f.calendar.AppendStart(nil, f.lastWindow))
}

// fillBefore passes the expected keys up to limit, or all of them if that is nil.
func (f *filler) fillBefore(limit []byte) error {
	for len(f.expected) > 0 {
		order := bytes.Compare(f.expected, limit)
		if limit != nil && order > 0 {
			break
		}
		if order != 0 {
			f.merger.add(f.expected, f.emptyHead)
		}
		if err := f.merger.passOn(aggregate.StageSize); err != nil {
			return err
		}
		if err := f.advance(); err != nil {
			return err
		}
	}
	return nil
}

func (f *filler) advance() error {
	fields, err := f.keys.next()
	if err == nil && fields == nil && f.window < f.lastWindow {
		f.window = f.calendar.Next(f.window)
		f.keys.rewind()
		fields, err = f.keys.next()
	}
	f.expected = f.expected[:0]
	if fields != nil {
		f.expected = append(aggregate.AppendWindow(f.expected, f.window), fields...)
	}
	return err
}

// keyList holds sorted keys, once each, to be read many times. All but its last page are in a file.
type keyList struct {
	file      *spool.Stream
	pageSizes []int
	lastPage  []byte
	lastKey   []byte
	count     int64

	reader io.Reader
	page   int // the next to be read
	buffer []byte
	unread aggregate.Decoder
}

func (l *keyList) add(key []byte) (err error) {
	if bytes.Equal(key, l.lastKey) {
		return nil
	}
	if len(l.lastPage) >= 256*memory.KiB {
		_, err = l.file.Write(l.lastPage)
		l.pageSizes, l.lastPage = append(l.pageSizes, len(l.lastPage)), l.lastPage[:0]
	}
	l.count++
	l.lastKey, l.lastPage = append(l.lastKey[:0], key...), aggregate.AppendText(l.lastPage, key)
	return err
}

func (l *keyList) rewind() { l.reader, l.page = l.file.Reader(), 0 }

// next returns nil at the end.
func (l *keyList) next() ([]byte, error) {
	if len(l.unread.Rest) > 0 {
		return l.unread.Text(), nil
	}
	switch {
	case l.page > len(l.pageSizes):
		return nil, nil
	case l.page == len(l.pageSizes):
		l.unread.Rest = l.lastPage
	default:
		l.buffer = slices.Grow(l.buffer[:0], l.pageSizes[l.page])[:l.pageSizes[l.page]]
		if _, err := io.ReadFull(l.reader, l.buffer); err != nil {
			return nil, err
		}
		l.unread.Rest = l.buffer
	}
	l.page++
	return l.unread.Text(), nil
}
