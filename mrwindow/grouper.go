package mrwindow

import (
	"slices"
	"strings"

	"mrtools/internal/aggregate"
	"mrtools/internal/expr"
	"mrtools/internal/memory"
)

// grouper is group_OP on records that are in order. It drains its collector whenever keys have ended. There a key is
// known by its number among those of the drain.
type grouper struct {
	groupResults
	input  groupTable
	absent string // the aggregate of no values
	keys   int    // that have begun since the last drain
	seen   uint64 // more than the ordinal of any record so far
}

func newGrouper(call *groupCall, resources memory.Resources) *grouper {
	resources.Threads = 1
	g := &grouper{groupResults: newGroupResults(call, resources, 1), absent: strings.TrimSuffix(string(call.plan.RowOfNoRecords()), "\n")}
	g.input = groupTable{groupCall: call, table: g.collector.NewTable()}
	return g
}

func (g *grouper) see(c *chunk) error {
	if c == nil {
		return g.endKeys()
	}
	rest := c.rows
	for i, row := range slices.Backward(c.rows) {
		if c.marks[row] != nextKey {
			continue
		}
		if err := g.add(c, c.rows[:i]); err != nil {
			return err
		}
		if err := g.endKeys(); err != nil {
			return err
		}
		rest = c.rows[i:]
		break
	}
	return g.add(c, rest)
}

func (g *grouper) add(c *chunk, rows []uint32) error {
	for rows := range slices.Chunk(rows, aggregate.BatchRows) {
		g.startBatch(c, rows)
		if err := g.input.add(c.columns); err != nil {
			return err
		}
	}
	g.seen += uint64(len(c.marks))
	return nil
}

// startBatch gives the batch its rows and their keys. An aggregate of texts is spared the empty ones.
func (g *grouper) startBatch(c *chunk, rows []uint32) {
	var texts []expr.Span
	if g.takesTexts() {
		texts = c.columns[g.texts].Texts.Spans
	}
	b := &g.input.batch
	data := aggregate.AppendCounter(b.Keys.Data[:0], g.keys)
	spans := b.Keys.Spans[:0]
	kept := b.Rows[:0]
	for _, row := range rows {
		if c.marks[row] == nextKey {
			g.keys++
			data = aggregate.AppendCounter(data, g.keys)
		}
		if texts == nil || texts[row].To > texts[row].From {
			end := uint32(len(data))
			kept = append(kept, row)
			spans = append(spans, expr.Span{From: end - aggregate.CounterSize, To: end})
		}
	}
	b.Base = g.seen + 1
	b.Rows = kept
	b.Keys = expr.Texts{Data: slices.Grow(data, memory.Padding), Spans: spans}
}

// endKeys queues the results of the keys that have begun.
func (g *grouper) endKeys() error {
	queued := 0
	passTo := func(last int) {
		for ; queued < last; queued++ {
			g.results.PushBack(g.absent)
		}
	}
	err := g.drain(func(key, result string) {
		passTo(aggregate.Counter([]byte(key)) - 1)
		g.results.PushBack(result)
		queued++
	})
	passTo(g.keys)
	g.keys = 0
	return err
}

func (g *grouper) ready(c *chunk) bool {
	begun := 0
	for _, row := range c.rows {
		if c.marks[row] == nextKey {
			begun++
		}
	}
	return g.results.Len() >= begun
}
