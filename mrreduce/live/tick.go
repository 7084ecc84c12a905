package live

import (
	"bytes"
	"time"

	"mrtools/internal/aggregate"
	"mrtools/internal/collect"
	"mrtools/mrreduce/live/lsm"
)

// moment describes a tick.
type moment struct {
	clock    time.Time
	events   EventTimes
	caughtUp bool
	flush    bool // every window is to be closed
}

// policy is what ticks do with keys: keep running totals, or close windows.
type policy interface {
	// begin starts a tick, and reports whether that has work even if no records are new.
	begin(now moment) (due bool)
	// join updates the tree with the new states, and prints what is due.
	join(fresh *collect.Collector) error
	close()
}

// progress is what lasts from tick to tick, besides the tree.
type progress struct {
	Marks   *marks   `json:"marks,omitempty"`
	Leaders *leaders `json:"leaders,omitempty"`
}

func newPolicy(j *Job, tree *lsm.Tree, p *progress) policy {
	if !j.Plan.Windowed {
		return newTotals(j, tree, p)
	}
	if p.Marks == nil {
		p.Marks = newMarks()
	}
	return newCloser(j, tree, p.Marks)
}

// keyVisitor is told of each key in order, and of the pieces of its new state.
type keyVisitor interface {
	beginKey(key []byte) error // the key stays valid until endKey
	addFresh(piece []byte) error
	endKey() error
}

// visitFresh drains the new states.
func visitFresh(plan *aggregate.Plan, fresh *collect.Collector, v keyVisitor) error {
	key, begun := []byte{}, false
	err := fresh.Drain(aggregate.Entries(plan, func(next, piece []byte) error {
		if begun && bytes.Equal(next, key) {
			return v.addFresh(piece)
		}
		if begun {
			if err := v.endKey(); err != nil {
				return err
			}
		}
		key, begun = append(key[:0], next...), true
		if err := v.beginKey(key); err != nil {
			return err
		}
		return v.addFresh(piece)
	}))
	if err != nil || !begun {
		return err
	}
	return v.endKey()
}

// keeper writes the state of one key at a time to a tree.
type keeper struct {
	key   []byte
	stamp int64
	keep  func(piece []byte) error // as a method value, it would be allocated for each key
}

func newKeeper(w *lsm.Writer) *keeper {
	k := &keeper{}
	k.keep = func(piece []byte) error { return w.Add(k.key, k.stamp, piece) }
	return k
}
