package live

import (
	"time"

	"mrtools/internal/aggregate"
	"mrtools/internal/collect"
	"mrtools/internal/window"
	"mrtools/mrreduce/live/lsm"
	"mrtools/mrreduce/top"
)

// totals is the policy without windows. A key's stamp is the clock of the tick that last changed it.
type totals struct {
	*Job
	*progress
	tree   *lsm.Tree
	merger *keyMerger
	output aggregate.Output
	rows   *aggregate.Combiner
	ranks  *aggregate.Combiner // to the leaders

	clock  int64
	margin []byte
	held   *lsm.Reader
	*keeper
	changed *aggregate.Combiner // where the keys that change go, or nil
}

func newTotals(j *Job, tree *lsm.Tree, p *progress) *totals {
	t := &totals{Job: j, progress: p, tree: tree, merger: newKeyMerger(j)}
	if p.Leaders != nil {
		p.Leaders.keys = j.Plan.Keys
	}
	t.output = j.Rows(j.ForOutput, func() aggregate.Margins {
		return func([]byte) (before, after []byte, keepAll bool) { return t.margin, nil, false }
	})
	t.rows = aggregate.NewCombiner(j.Plan, t.output)
	t.ranks = aggregate.NewCombiner(j.Plan, top.Ranks(j.Plan, func(key, rank []byte) error {
		t.Leaders.offer(key, rank)
		return nil
	}))
	return t
}

func (t *totals) close() { t.merger.close() }

func (t *totals) begin(now moment) (due bool) {
	layout := time.RFC3339
	if t.Every%time.Second != 0 {
		layout = window.MilliLayout
	}
	t.clock = now.clock.UnixMilli()
	t.margin = append(now.clock.In(t.Window.Zone).AppendFormat(t.margin[:0], layout), t.Plan.Separator)
	if t.TTL > 0 {
		t.tree.Expire(t.clock - t.TTL.Milliseconds())
	}
	return t.Top >= 0
}

func (t *totals) join(fresh *collect.Collector) error {
	switch {
	case t.Top < 0:
		t.changed, t.Leaders = t.rows, nil
	case t.Leaders != nil:
		t.changed = t.ranks
	default:
		t.changed = nil
	}
	t.held = t.tree.NewReader()
	err := t.tree.Update(func(w *lsm.Writer) error {
		t.keeper = newKeeper(w)
		return visitFresh(t.Plan, fresh, t)
	})
	if err == nil && t.Top >= 0 {
		err = t.printTop()
	}
	if err == nil {
		err = t.rows.Flush()
	}
	if err != nil {
		return err
	}
	return t.output.Finish()
}

func (t *totals) beginKey(key []byte) error {
	t.key, t.stamp = key, t.clock
	t.merger.begin(key)
	return t.held.Get(key, t.addHeld)
}

func (t *totals) addHeld(stamp int64, piece []byte) error {
	t.stamp = max(t.stamp, stamp) // the clock may have gone back, but stamps must not
	return t.merger.add(piece)
}

func (t *totals) addFresh(piece []byte) error { return t.merger.add(piece) }

func (t *totals) endKey() error { return t.merger.end(t.keep, t.changed) }

// pass gives a held key's state to printer.
func (t *totals) pass(held *lsm.Reader, key []byte, printer *aggregate.Combiner) error {
	t.merger.begin(key)
	if err := held.Get(key, t.addHeld); err != nil {
		return err
	}
	return t.merger.end(nil, printer)
}

func (t *totals) passAll(printer *aggregate.Combiner) error {
	held := t.tree.NewReader()
	if err := held.Each(func(key []byte) error { return t.pass(held, key, printer) }); err != nil {
		return err
	}
	return printer.Flush()
}

// printTop offers the leaders to the output or, where there can be none, every key.
func (t *totals) printTop() error {
	if err := t.findLeaders(); err != nil {
		return err
	}
	if t.Leaders == nil {
		return t.passAll(t.rows)
	}
	held := t.tree.NewReader()
	for _, key := range t.Leaders.best(int(t.Top)) {
		if err := t.pass(held, key, t.rows); err != nil {
			return err
		}
	}
	return nil
}

// findLeaders ranks every key anew, if too few leaders are left.
func (t *totals) findLeaders() error {
	if err := t.ranks.Flush(); err != nil {
		return err
	}
	if t.Top > mostLeaders || t.Aggregates[0].IsList() {
		t.Leaders = nil
		return nil
	}
	if t.Leaders != nil && t.TTL > 0 {
		if err := t.Leaders.dropExpired(t.tree.NewReader()); err != nil {
			return err
		}
	}
	if t.Leaders == nil || !t.Leaders.suffice(int(t.Top)) {
		t.Leaders = newLeaders(int(t.Top), t.Plan.Keys)
		if err := t.passAll(t.ranks); err != nil {
			return err
		}
	}
	if !t.Leaders.suffice(int(t.Top)) {
		t.Leaders = nil
	}
	return nil
}
