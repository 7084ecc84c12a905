package mrwindow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mrtools/internal/aggregate"
	"mrtools/internal/collect"
	"mrtools/internal/expr"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/schema"
	"mrtools/mrwindow/deque"
)

// grouper is group_OP. It gives the records to a collector, as mrreduce does, and drains that whenever keys have
// ended. There a key is known by its number among those of the drain.
type grouper struct {
	plan           *aggregate.Plan
	numbers, texts int // the argument; noColumn where the aggregate has no use for it
	result         int
	absent         string // the aggregate of no values

	collector *collect.Collector
	table     *collect.Table
	keys      uint32 // that have begun since the last drain
	seen      uint64 // more than the ordinal of any record so far
	batch     aggregate.Batch
	gatherer  expr.Gatherer
	drained   []byte

	results *deque.Deque[string] // for the keys whose first record compute has not had
	current string
}

func bindGroup(b *binder, call *expr.Call, op string) (result expr.Result, err error) {
	g := &grouper{numbers: noColumn, texts: noColumn}
	spec, isKnown := aggregate.SpecOf(op)
	switch {
	case !isKnown:
		return result, call.Mistake(expr.WholeCall, "in group_OP, OP is one of count "+aggregate.FieldOps(), "there is no function "+call.Name)
	case spec.Field != "" && call.Count() == 0:
		return result, call.CheckCount(1, 1)
	}
	countsValues := spec.Field == "" && call.Count() > 0
	if countsValues {
		spec, _ = aggregate.SpecOf("sum")
	}
	if g.plan, err = aggregate.NewPlan([]aggregate.Spec{spec}, aggregate.Keys{Separator: '\n', Keyed: true}); err != nil {
		return result, err
	}
	switch {
	case countsValues:
		g.numbers = call.Presence(0)
	case spec.TakesTimes():
		g.numbers, g.texts = call.NumbersOrTimes(0, g.plan.Kind(0))
	case len(g.plan.NumberFields) > 0:
		g.numbers = call.Numbers(0)
	case len(g.plan.TextFields) > 0:
		g.texts = call.PresentTexts(0)
	}
	switch {
	case spec.TakesTimes():
		g.result, result = call.ExtremeResult(0)
	case spec.Type(schema.Unknown) != schema.Unknown:
		g.result, result = call.TextResult(spec.Type(schema.Unknown))
	default:
		g.result, result = call.ResultLike(0)
	}
	g.absent = strings.TrimSuffix(string(g.plan.RowOfNoRecords()), "\n")
	b.add(call, func(resources memory.Resources) function {
		resources.Threads = 1
		g.results, g.collector = deque.New(textCodec, resources.Share(4)), collect.NewCollector(g.plan, resources, 1)
		g.table = g.collector.NewTable()
		return g
	})
	return result, nil
}

func (g *grouper) close() {
	g.results.Close()
	g.collector.Close()
}

func (g *grouper) see(c *chunk) error {
	if c == nil {
		return g.drain()
	}
	rest := c.rows
	for i, row := range slices.Backward(c.rows) {
		if c.marks[row] == nextKey { // the keys before this one are whole
			if err := cmp.Or(g.add(c, c.rows[:i]), g.drain()); err != nil {
				return err
			}
			rest = c.rows[i:]
			break
		}
	}
	return g.add(c, rest)
}

func (g *grouper) add(c *chunk, rows []uint32) error {
	for rows := range slices.Chunk(rows, aggregate.BatchRows) {
		g.startBatch(c, rows)
		g.gatherValues(c)
		if err := g.table.Add(&g.batch); err != nil {
			return err
		}
	}
	g.seen += uint64(len(c.marks))
	return nil
}

// startBatch gives the batch its rows and their keys. An aggregate of texts is spared the empty ones.
func (g *grouper) startBatch(c *chunk, rows []uint32) {
	var texts *expr.Texts
	if g.numbers == noColumn && g.texts != noColumn {
		texts = &c.columns[g.texts].Texts
	}
	b := &g.batch
	b.Base, b.Rows, b.Keys.Spans = g.seen+1, b.Rows[:0], b.Keys.Spans[:0]
	b.Keys.Data = aggregate.AppendCounter(b.Keys.Data[:0], int(g.keys))
	for _, row := range rows {
		if c.marks[row] == nextKey {
			g.keys++
			b.Keys.Data = aggregate.AppendCounter(b.Keys.Data, int(g.keys))
		}
		if texts == nil || texts.Spans[row].To > texts.Spans[row].From {
			end := uint32(len(b.Keys.Data))
			b.Rows, b.Keys.Spans = append(b.Rows, row), append(b.Keys.Spans, expr.Span{From: end - aggregate.CounterSize, To: end})
		}
	}
	b.Keys.Data = slices.Grow(b.Keys.Data, memory.Padding)
}

func (g *grouper) gatherValues(c *chunk) {
	b := &g.batch
	if g.numbers != noColumn {
		b.Numbers = append(b.Numbers[:0], *g.gatherer.Numbers(&c.columns[g.numbers], b.Rows))
	}
	switch {
	case g.texts == noColumn:
	case g.numbers == noColumn:
		b.Texts = append(b.Texts[:0], *g.gatherer.Texts(&c.columns[g.texts], b.Rows))
	case g.plan.Kind(0).HoldsTimes():
		b.Written = append(b.Written[:0], *g.gatherer.Texts(&c.columns[g.texts], b.Rows))
	}
}

// drain queues the results of the keys that have begun, all of which have ended.
func (g *grouper) drain() error {
	g.drained = g.drained[:0]
	err := g.collector.Drain(aggregate.Rows(g.plan, aggregate.RowFormat{ListSeparator: ","}, func(rows []byte) error {
		if g.drained = append(g.drained, rows...); len(g.drained) > record.MaxLine {
			return fmt.Errorf("the list of a key is longer than the limit of %d MiB", record.MaxLine/memory.MiB)
		}
		return nil
	}))
	if err != nil {
		return err
	}
	rest := string(g.drained)
	for key := 1; key <= int(g.keys); key++ {
		result := g.absent
		if rest != "" && aggregate.Counter(g.drained[len(g.drained)-len(rest):]) == key {
			result, rest, _ = strings.Cut(rest[aggregate.CounterSize+1:], "\n")
		}
		g.results.PushBack(result)
	}
	g.keys = 0
	return g.results.Err()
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

func (g *grouper) compute(c *chunk) error {
	out := c.textResult(g.result, nil)
	span := appendText(out, g.current)
	c.noteLongest(span)
	for _, row := range c.rows {
		if c.marks[row] == nextKey {
			g.current = g.results.PopFront()
			span = appendText(out, g.current)
			c.noteLongest(span)
		}
		out.Spans[row] = span
	}
	return g.results.Err()
}
