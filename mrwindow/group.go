package mrwindow

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"mrtools/internal/aggregate"
	"mrtools/internal/collect"
	"mrtools/internal/decimal"
	"mrtools/internal/expr"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/schema"
	"mrtools/mrwindow/deque"
)

// groupCall is a call of group_OP. Its records go to a collector, as those of mrreduce do.
type groupCall struct {
	plan           *aggregate.Plan
	numbers, texts int // the argument; noColumn where the aggregate has no use for it
	result         int
	givesNumbers   bool
}

func bindGroup(b *binder, call *expr.Call, op string) (result expr.Result, err error) {
	g := &groupCall{numbers: noColumn, texts: noColumn}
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
	switch t := spec.Type(schema.Unknown); {
	case spec.TakesTimes():
		g.result, result = call.ExtremeResult(0)
	case t == schema.Number:
		g.result, result = call.NumberResult()
		g.givesNumbers = true
	case t == schema.Unknown:
		g.result, result = call.ResultLike(0)
	default:
		g.result, result = call.TextResult(t)
	}
	if g.takesTexts() {
		b.needAllRecords(call)
	}
	if call.Stage == 0 {
		b.earlyGroups++
	}
	b.add(call, func(resources memory.Resources) function {
		if call.Stage == 0 && b.top != nil {
			return b.top.newEarlyGrouper(g, b.topShares().groups.Share(b.earlyGroups))
		}
		return newGrouper(g, resources)
	})
	return result, nil
}

func (g *groupCall) takesTexts() bool { return len(g.plan.TextFields) > 0 }

// groupTable is one thread's way into the collector.
type groupTable struct {
	*groupCall
	table    *collect.Table
	batch    aggregate.Batch
	gatherer expr.Gatherer
}

// add takes the values of the batch's rows. The caller has given it those, and their keys.
func (t *groupTable) add(columns []expr.Column) error {
	b := &t.batch
	if t.numbers != noColumn {
		b.Numbers = append(b.Numbers[:0], *t.gatherer.Numbers(&columns[t.numbers], b.Rows))
	}
	if t.takesTexts() {
		b.Texts = append(b.Texts[:0], *t.gatherer.Texts(&columns[t.texts], b.Rows))
	} else if t.texts != noColumn && t.plan.Kind(0).HoldsTimes() {
		b.Written = append(b.Written[:0], *t.gatherer.Texts(&columns[t.texts], b.Rows))
	}
	return t.table.Add(b)
}

// groupResults gives each record the result of its key.
type groupResults struct {
	*groupCall
	collector *collect.Collector
	results   *deque.Deque[string] // for the keys whose first record compute has not had
	current   string
}

func newGroupResults(g *groupCall, resources memory.Resources, tables int) groupResults {
	return groupResults{groupCall: g, collector: collect.NewCollector(g.plan, resources, tables), results: deque.New(textCodec, resources.Share(4))}
}

func (g *groupResults) close() {
	g.results.Close()
	g.collector.Close()
}

// drain passes on each key in the collector, with its result.
func (g *groupResults) drain(use func(key, result string)) error {
	var rest []byte
	lines := 0
	err := g.collector.Drain(aggregate.Rows(g.plan, aggregate.RowFormat{ListSeparator: ","}, func(more []byte) error {
		if rest = append(rest, more...); len(rest) > record.MaxLine {
			return fmt.Errorf("the list of a key is longer than the limit of %d MiB", record.MaxLine/memory.MiB)
		}
		lines += bytes.Count(more, []byte{'\n'})
		if lines%2 != 0 || !bytes.HasSuffix(more, []byte{'\n'}) { // it is cut within a row
			return nil
		}
		var key, result string
		for rows := string(rest); rows != ""; use(key, result) {
			key, rows, _ = strings.Cut(rows, "\n")
			result, rows, _ = strings.Cut(rows, "\n")
		}
		rest = rest[:0]
		return nil
	}))
	return cmp.Or(err, g.results.Err())
}

func (g *groupResults) compute(c *chunk) error {
	if g.givesNumbers {
		return g.computeNumbers(c)
	}
	out := c.textResult(g.result, nil)
	span := appendText(out, g.current)
	for _, row := range c.rows {
		if c.marks[row] == nextKey {
			g.current = g.results.PopFront()
			span = appendText(out, g.current)
		}
		c.noteLongest(span)
		out.Spans[row] = span
	}
	return g.results.Err()
}

func (g *groupResults) computeNumbers(c *chunk) error {
	out, empty := c.numberResult(g.result)
	number, err := decimal.Parse([]byte(g.current))
	for _, row := range c.rows {
		if c.marks[row] == nextKey {
			g.current = g.results.PopFront()
			number, err = decimal.Parse([]byte(g.current))
		}
		if err != nil && g.current != "" {
			return fmt.Errorf("the result of a group %w", err)
		}
		out[row], empty[row] = number, g.current == ""
	}
	return g.results.Err()
}
