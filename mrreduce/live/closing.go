package live

import (
	"cmp"
	"slices"

	"mrtools/internal/aggregate"
	"mrtools/internal/collect"
	"mrtools/internal/window"
	"mrtools/mrreduce/live/lsm"
	"mrtools/mrreduce/panes"
)

// closer is the policy with windows. It holds the state of each key in each bucket, stamped with the end
// of the bucket's last window. Keys start with their bucket, so the windows that close lie together.
type closer struct {
	*Job
	tree     *lsm.Tree
	marks    *marks
	before   marks // at the start of the tick
	flush    bool
	calendar *window.Calendar
	buckets  *panes.Buckets

	merger    *keyMerger
	output    aggregate.Output
	rows      *aggregate.Combiner // if buckets are windows
	panes     *panes.Merger       // if they are not
	revisions *revisions          // with panes

	held, closing *lsm.Reader // for the keys that have new records, and for those in windows that close
	fate          fate
	tops          revisedTops
	*keeper
}

func newCloser(j *Job, tree *lsm.Tree, m *marks) *closer {
	c := &closer{Job: j, tree: tree, marks: m, calendar: window.NewCalendar(j.Window), buckets: panes.NewBuckets(j.Plan, j.Window), merger: newKeyMerger(j)}
	resources := j.ForOutput
	if j.Plan.UsesPanes(j.Window) {
		resources = resources.Share(2)
		c.panes, c.revisions = panes.NewMerger(j.Plan, resources), newRevisions(resources.Share(2))
	}
	c.output = j.Rows(resources, func() aggregate.Margins {
		return j.WindowMargins(func(_, end int64) (word string, keepAll bool) {
			s := c.status(end)
			return string(s), s == late
		})
	})
	c.rows = aggregate.NewCombiner(j.Plan, c.output)
	return c
}

func (c *closer) close() {
	c.merger.close()
	if c.panes != nil {
		c.panes.Close()
		c.revisions.close()
	}
}

func (c *closer) begin(now moment) (due bool) {
	c.marks.rewind(now.clock.UnixMilli())
	c.marks.observe(now.events, max(leastStray, c.Window.Size).Milliseconds(), &c.Options)
	c.before, c.flush, c.fate.known = *c.marks, now.flush, false
	c.marks.Printed = slices.Clone(c.before.Printed)
	c.marks.advance(now, &c.Options)
	return c.isDue()
}

func (c *closer) isDue() bool { return c.flush || c.marks.NextEnd <= c.marks.Closed }

func (c *closer) join(fresh *collect.Collector) error {
	c.held, c.closing = c.tree.NewReader(), c.tree.NewReader()
	c.tops = revisedTops{held: c.tree.NewReader(), windows: map[panes.Interval]bool{}}
	if c.isDue() {
		if err := c.closing.Seek(c.firstOpenKey(c.before.Closed)); err != nil {
			return err
		}
	}
	err := c.tree.Update(func(w *lsm.Writer) error {
		c.keeper = newKeeper(w)
		if err := visitFresh(c.Plan, fresh, c); err != nil {
			return err
		}
		if err := c.reviseUpTo(nil); err != nil {
			return err
		}
		return c.closeUpTo(nil)
	})
	if err == nil {
		err = c.print()
	}
	if err != nil {
		return err
	}
	m := c.marks
	c.coarsenPrinted()
	if c.Revise == 0 {
		m.Discarded = m.Printed.within(m.Forgotten, never)
	}
	c.tree.Expire(m.Forgotten)
	if c.flush && c.Revise == 0 {
		c.tree.Expire(never)
	}
	m.NextEnd, err = c.findNextEnd()
	return err
}

func (c *closer) print() (err error) {
	if c.panes == nil {
		err = c.rows.Flush()
	} else if err = cmp.Or(c.revisions.drain(c), c.mergeRevisedTops()); err == nil {
		err = c.panes.Drain(c.output)
	}
	if err != nil {
		return err
	}
	return c.output.Finish()
}

// firstOpenKey returns the least key that can belong to a window that ends after closed.
func (c *closer) firstOpenKey(closed int64) (key []byte) {
	if closed == aggregate.NoTime {
		return nil
	}
	for start := range c.calendar.Covering(closed) {
		key = aggregate.AppendWindow(key[:0], start)
	}
	return key
}

func (c *closer) findNextEnd() (int64, error) {
	held := c.tree.NewReader()
	err := held.Seek(c.firstOpenKey(c.marks.Closed))
	for ; err == nil && held.Valid(); err = held.Seek(aggregate.AppendWindow(nil, aggregate.Window(held.Key())+1)) {
		for _, w := range slices.Backward(c.buckets.Windows(held.Key())) {
			if !c.marks.isClosed(w.End) {
				return w.End, nil
			}
		}
	}
	return never, err
}

// closeUpTo prints the held keys of windows that close, up to one that has new records, or all if that is nil.
func (c *closer) closeUpTo(fresh []byte) error {
	for c.closing.Valid() {
		key, order := c.closing.Key(), -1
		if fresh != nil {
			order = c.Plan.Compare(key, fresh)
		}
		if order > 0 {
			return nil
		}
		c.judge(key)
		if c.fate.allLater {
			c.closing = c.tree.NewReader()
			return nil
		}
		if order < 0 && len(c.fate.due) > 0 {
			if err := c.printHeld(c.closing, key); err != nil {
				return err
			}
		}
		if err := c.closing.Next(); err != nil {
			return err
		}
	}
	return nil
}

func (c *closer) printHeld(held *lsm.Reader, key []byte) error {
	c.key = key
	if c.panes != nil {
		return held.Get(key, func(_ int64, piece []byte) error { return c.panes.Add(c.fate.due, key, piece) })
	}
	c.merger.begin(key)
	if err := held.Get(key, c.addHeld); err != nil {
		return err
	}
	return c.merger.end(nil, c.rows)
}

func (c *closer) beginKey(key []byte) error {
	if err := c.reviseUpTo(key); err != nil {
		return err
	}
	if err := c.closeUpTo(key); err != nil {
		return err
	}
	c.judge(key)
	if err := c.reviseTop(key); err != nil {
		return err
	}
	c.noteCorrections()
	c.key, c.stamp = key, c.fate.lastEnd
	c.merger.begin(key)
	if c.panes == nil && len(c.fate.late) > 0 {
		return nil
	}
	if c.panes != nil && c.Top < 0 && len(c.fate.revised) > 0 {
		if err := c.revisions.add(key); err != nil {
			return err
		}
	}
	return c.held.Get(key, c.addHeld)
}

func (c *closer) addHeld(_ int64, piece []byte) (err error) {
	if c.panes != nil {
		err = c.panes.Add(c.fate.due, c.key, piece)
	}
	if c.panes == nil || c.holds() {
		err = cmp.Or(err, c.merger.add(piece))
	}
	return err
}

func (c *closer) addFresh(piece []byte) error {
	if c.panes != nil {
		if err := c.panes.Add(c.fate.late, c.key, piece); err != nil {
			return err
		}
	}
	return c.addHeld(0, piece)
}

// holds reports whether the present key goes into the tree. Revisions of panes are read from there.
func (c *closer) holds() bool { return c.fate.needed || c.panes != nil && len(c.fate.revised) > 0 }

func (c *closer) endKey() error {
	var keep func([]byte) error
	if c.holds() {
		keep = c.keep
	}
	if f := &c.fate; c.panes != nil || len(f.due)+len(f.late)+len(f.revised) == 0 {
		return c.merger.end(keep, nil)
	}
	return c.merger.end(keep, c.rows)
}
