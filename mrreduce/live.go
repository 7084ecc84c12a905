package mrreduce

import (
	"bytes"
	"errors"
	"io"
	"time"

	"mrtools/internal/extsort"
	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/progress"
	"mrtools/mrreduce/aggregate"
)

// now is the clock. A run that is one tick has one reading of it, so that it can be repeated.
func (j *job) now() time.Time {
	if j.Every > 0 {
		return time.Now()
	}
	return j.Batch.Clock
}

// moment describes a tick.
type moment struct {
	clock    time.Time
	caughtUp bool
	closing  bool // every window is to be closed
}

// policy is what ticks do with keys: keep running totals (totals.go), or close windows (closing.go).
type policy interface {
	// begin starts a tick, and reports whether that has work even if no records are new.
	begin(now moment, newest int64) (due bool)
	// visit is given each key in order, with what was held for it and its new state, either of which
	// may be empty. It prints what is due, and returns what to hold now.
	visit(key, held, fresh []byte) (hold []byte, err error)
	// end prints the rest.
	end() error
}

// live is what lasts from tick to tick. New records gather in a collector. What is held is a sorted run,
// which each tick reads, joins with the new states, and writes again; so it is never all in memory.
type live struct {
	*job
	fresh  *aggregate.Collector
	policy policy
	marks  *marks
}

func (j *job) newLive(marks *marks) *live {
	own, forOutput := j.divide()
	l := &live{job: j, fresh: aggregate.NewCollector(j.plan, own, own.Threads), marks: marks}
	if j.plan.Windowed {
		l.policy = j.newCloser(marks, forOutput)
	} else {
		l.policy = j.newTotals(forOutput)
	}
	return l
}

// join is the work of a tick. It reads what was held from old, and passes what is held now to hold.
func (l *live) join(old *heldCursor, hold func(key, value []byte) error) error {
	var size int64
	visit := func(key, held, fresh []byte) error {
		value, err := l.policy.visit(key, held, fresh)
		if err != nil || len(value) == 0 {
			return err
		}
		if size += int64(len(key) + len(value)); size > l.Resources.Budget {
			return l.tooLarge()
		}
		return hold(key, value)
	}
	// passOld visits the held keys before limit, or all of them, and stops at the next.
	passOld := func(limit []byte, all bool) error {
		for old.ok && (all || l.plan.Compare(old.key, limit) < 0) {
			if err := visit(old.key, old.value, nil); err != nil {
				return err
			}
			old.next()
		}
		return old.err
	}
	err := l.eachFresh(func(key, state []byte) error {
		if err := passOld(key, false); err != nil {
			return err
		}
		if !old.ok || !bytes.Equal(old.key, key) {
			return visit(key, nil, state)
		}
		defer old.next()
		return visit(key, old.value, state)
	})
	if err != nil {
		return err
	}
	if err := passOld(nil, true); err != nil {
		return err
	}
	return l.policy.end()
}

// eachFresh drains the new states, and puts the pieces of each together.
func (l *live) eachFresh(use func(key, state []byte) error) error {
	var key, state []byte
	err := l.fresh.Drain(aggregate.Entries(l.plan, func(next, piece []byte) (err error) {
		if len(state) > 0 && !bytes.Equal(next, key) {
			err, state = use(key, state), state[:0]
		}
		if key, state = append(key[:0], next...), append(state, piece...); int64(len(state)) > l.Resources.Budget {
			return l.tooLarge()
		}
		return err
	}))
	if err != nil || len(state) == 0 {
		return err
	}
	return use(key, state)
}

func (j *job) tooLarge() error {
	remedy := "raise -S, or forget old keys with --ttl"
	if j.plan.Windowed {
		remedy = "raise -S; windows stay open until the reader has caught up and later times arrive, or until --idle"
	}
	return hint.Errorf(remedy, "the state has outgrown the memory budget of %s", progress.Bytes(j.Resources.Budget))
}

// heldExtent is the extent size of held runs.
const heldExtent = 64 * memory.KiB

// heldCursor reads a run a record at a time. Its zero value is at the end.
type heldCursor struct {
	key, value []byte
	ok         bool
	err        error

	run   *extsort.RunReader
	batch extsort.Batch
	index int
}

func newHeldCursor(run *extsort.RunReader) *heldCursor {
	c := &heldCursor{run: run}
	c.next()
	return c
}

func (c *heldCursor) next() {
	for c.index >= c.batch.Len() {
		if err := c.run.Next(&c.batch); err != nil {
			if c.ok = false; !errors.Is(err, io.EOF) {
				c.err = err
			}
			return
		}
		c.index = 0
	}
	c.key, c.value = c.batch.Record(c.index)
	c.index, c.ok = c.index+1, true
}

// merger joins two states of a key into one.
type merger struct {
	combiner *aggregate.Combiner
	merged   []byte
}

func newMerger(plan *aggregate.Plan) *merger {
	m := new(merger)
	bare := func(dst, _, piece []byte) []byte { return append(dst, piece...) }
	m.combiner = aggregate.NewCombiner(plan, aggregate.States(plan, bare, func(pieces []byte) error {
		m.merged = append(m.merged, pieces...)
		return nil
	}))
	return m
}

// merge returns the merged state, valid until the next call.
func (m *merger) merge(older, newer []byte) ([]byte, error) {
	if len(older) == 0 {
		return newer, nil
	} else if len(newer) == 0 {
		return older, nil
	}
	m.merged = m.merged[:0]
	err := errors.Join(m.combiner.Write(nil, older, newer), m.combiner.Flush())
	return m.merged, err
}
