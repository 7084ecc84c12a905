package live

import (
	"bytes"
	"slices"
	"sort"

	"mrtools/internal/aggregate"
	"mrtools/internal/extsort"
	"mrtools/internal/memory"
	"mrtools/mrreduce/panes"
)

// revisions makes the corrected rows of overlapping windows, each of which needs its key's state in all
// of its panes. Keys are gathered in groups, and the tree is read once, forwards, for each group.
type revisions struct {
	panes *extsort.Sorter // the panes that have late records, by the fields of their keys
	group []revision
	size  int
}

// revision is the windows to be corrected for a key, in order.
type revision struct {
	fields  []byte
	windows []panes.Interval
}

const groupSize = memory.MiB

func newRevisions(resources memory.Resources) *revisions {
	return &revisions{panes: extsort.New(extsort.Config{Resources: resources})}
}

func (r *revisions) close() { r.panes.Close() }

// add takes the key of a pane. They must come in order.
func (r *revisions) add(key []byte) error {
	return r.panes.Add(key[aggregate.WindowSize:], key[:aggregate.WindowSize])
}

// drain gives c's pane merger the states of the windows that are revised.
func (r *revisions) drain(c *closer) error {
	err := r.panes.Drain(extsort.Each(func(fields, pane []byte) error {
		if len(r.group) == 0 || !bytes.Equal(fields, r.group[len(r.group)-1].fields) {
			if r.size >= groupSize {
				if err := r.mergeGroup(c); err != nil {
					return err
				}
			}
			r.group, r.size = append(r.group, revision{fields: bytes.Clone(fields)}), r.size+len(fields)+64
		}
		last := &r.group[len(r.group)-1]
		for _, w := range slices.Backward(c.buckets.Windows(pane)) {
			if n := len(last.windows); (n == 0 || w.Start > last.windows[n-1].Start) && c.status(w.End) == revised {
				last.windows, r.size = append(last.windows, w), r.size+16
			}
		}
		return nil
	}))
	if err != nil {
		return err
	}
	return r.mergeGroup(c)
}

func (r *revisions) mergeGroup(c *closer) error {
	group := r.group
	r.group, r.size = nil, 0
	slices.SortFunc(group, func(a, b revision) int {
		return c.Plan.CompareFields(a.fields, b.fields)
	})
	held := c.tree.NewReader()
	var key []byte
	for pane := int64(aggregate.NoTime); ; pane = aggregate.Window(key) + 1 {
		first := int64(never)
		for i := range group {
			if g := &group[i]; g.dropBefore(pane) {
				first = min(first, max(g.windows[0].Start, pane))
			}
		}
		if first == never {
			return nil
		}
		if err := held.Seek(aggregate.AppendWindow(key[:0], first)); err != nil || !held.Valid() {
			return err
		}
		key = append(key[:0], held.Key()[:aggregate.WindowSize]...)
		for i := range group {
			windows := group[i].covering(aggregate.Window(key))
			if len(windows) == 0 {
				continue
			}
			key = append(key[:aggregate.WindowSize], group[i].fields...)
			if err := held.Get(key, func(_ int64, piece []byte) error { return c.panes.Add(windows, key, piece) }); err != nil {
				return err
			}
		}
	}
}

// dropBefore forgets the windows that end by a pane, and reports whether any are left.
func (r *revision) dropBefore(pane int64) bool {
	for len(r.windows) > 0 && r.windows[0].End <= pane {
		r.windows = r.windows[1:]
	}
	return len(r.windows) > 0
}

// covering returns the windows that hold a pane. Panes must come in order.
func (r *revision) covering(pane int64) []panes.Interval {
	r.dropBefore(pane)
	return r.windows[:sort.Search(len(r.windows), func(i int) bool { return r.windows[i].Start > pane })]
}
