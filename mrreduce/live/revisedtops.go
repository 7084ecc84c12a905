package live

import (
	"slices"

	"mrtools/internal/aggregate"
	"mrtools/mrreduce/live/lsm"
	"mrtools/mrreduce/panes"
)

// revisedTops is --revise with --top. A late record can change any place of its window's top, so the output is
// offered all keys of that window again.
type revisedTops struct {
	held    *lsm.Reader
	windows map[panes.Interval]bool // those that this tick revises

	// Without panes, the held keys are offered between the fresh ones.
	inWindow bool
	start    int64
}

// reviseTop is called for each key with new records, once its fate is known.
func (c *closer) reviseTop(fresh []byte) error {
	t := &c.tops
	if c.Top < 0 || c.fate.noted || len(c.fate.revised) == 0 {
		return nil
	}
	for _, w := range c.fate.revised {
		t.windows[w] = true
	}
	if c.panes != nil {
		return nil
	}
	t.inWindow, t.start = true, aggregate.Window(fresh)
	if err := t.held.Seek(fresh[:aggregate.WindowSize]); err != nil {
		return err
	}
	return c.reviseUpTo(fresh)
}

// reviseUpTo offers the held keys of the window at hand, up to one that has new records, or all if that is nil.
func (c *closer) reviseUpTo(fresh []byte) error {
	t := &c.tops
	for t.inWindow && t.held.Valid() && aggregate.Window(t.held.Key()) == t.start {
		order := -1
		if fresh != nil {
			order = c.Plan.Compare(t.held.Key(), fresh)
		}
		if order > 0 {
			return nil
		} else if order < 0 {
			if err := c.printHeld(t.held, t.held.Key()); err != nil {
				return err
			}
		}
		if err := t.held.Next(); err != nil {
			return err
		}
	}
	t.inWindow = false
	return nil
}

// mergeRevisedTops gives the pane merger all that the revised windows hold, once the tree has the new records.
func (c *closer) mergeRevisedTops() error {
	first, end := int64(never), int64(aggregate.NoTime)
	for w := range c.tops.windows {
		first, end = min(first, w.Start), max(end, w.End)
	}
	held := c.tree.NewReader()
	var windows []panes.Interval
	err := held.Seek(aggregate.AppendWindow(nil, first))
	for ; err == nil && held.Valid() && aggregate.Window(held.Key()) < end; err = held.Next() {
		key := held.Key()
		windows = slices.DeleteFunc(append(windows[:0], c.buckets.Windows(key)...), func(w panes.Interval) bool { return !c.tops.windows[w] })
		if err := held.Get(key, func(_ int64, piece []byte) error { return c.panes.Add(windows, key, piece) }); err != nil {
			return err
		}
	}
	return err
}
