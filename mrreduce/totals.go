package mrreduce

import (
	"encoding/binary"
	"time"

	"mrtools/internal/memory"
	"mrtools/internal/window"
	"mrtools/mrreduce/aggregate"
)

// totals is the policy without windows. What it holds for a key is the clock of the tick that last
// changed it, as a varint of milliseconds, and then its state.
type totals struct {
	*job
	output  aggregate.Output
	printer *aggregate.Combiner
	merger  *merger

	clock        int64
	margin, hold []byte
}

func (j *job) newTotals(resources memory.Resources) *totals {
	t := &totals{job: j, merger: newMerger(j.plan)}
	t.output = j.rows(resources, func() aggregate.Margins {
		return func([]byte) (before, after []byte, keepAll bool) { return t.margin, nil, false }
	})
	t.printer = aggregate.NewCombiner(j.plan, t.output)
	return t
}

func (t *totals) begin(now moment, _ int64) (due bool) {
	layout := time.RFC3339
	if t.Every%time.Second != 0 {
		layout = window.MilliLayout
	}
	t.clock = now.clock.UnixMilli()
	t.margin = append(now.clock.In(t.Window.Zone).AppendFormat(t.margin[:0], layout), t.plan.Separator)
	return t.Top != NoLimit
}

func (t *totals) visit(key, held, fresh []byte) ([]byte, error) {
	changed, used := binary.Varint(held)
	older := held[max(used, 0):]
	if t.TTL > 0 && t.clock-changed >= t.TTL.Milliseconds() {
		held, older = nil, nil
	}
	state, err := t.merger.merge(older, fresh)
	if err == nil && len(state) > 0 && (len(fresh) > 0 || t.Top != NoLimit) {
		err = t.printer.Write(key, state, nil)
	}
	if len(fresh) == 0 {
		return held, err
	}
	t.hold = append(binary.AppendVarint(t.hold[:0], t.clock), state...)
	return t.hold, err
}

func (t *totals) end() error {
	if err := t.printer.Flush(); err != nil {
		return err
	}
	return t.output.Finish()
}
