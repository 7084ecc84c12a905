package mrreduce

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"mrtools/internal/aggregate"
	"mrtools/internal/collect"
	"mrtools/internal/expr"
	"mrtools/internal/format"
	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/schema"
	"mrtools/internal/window"
)

// --describe counts each value of each column as a key, and then works out each column's row from its
// distinct values, which arrive in byte order. A key starts with its column.

// longValue is the length beyond which a value is known by its start and its hash, and shown by its start.
const longValue = 4 * memory.KiB

func appendBounded(dst, value []byte) []byte {
	if len(value) <= longValue {
		return append(dst, value...)
	}
	hash := sha256.Sum256(value)
	return hex.AppendEncode(append(dst, value[:longValue]...), hash[:])
}

func shownValue(bounded []byte) []byte {
	if len(bounded) <= longValue {
		return bounded
	}
	end := longValue - 1
	for end > longValue-utf8.UTFMax && !utf8.RuneStart(bounded[end]) {
		end--
	}
	return append(bounded[:end:end], "..."...)
}

var summaryColumns = []schema.Column{
	{Name: "field", Type: schema.Text}, {Name: "type", Type: schema.Text},
	{Name: "count", Type: schema.Number}, {Name: "empty", Type: schema.Number}, {Name: "distinct", Type: schema.Number},
	{Name: "min"}, {Name: "max"}, {Name: "mean", Type: schema.Number}, {Name: "top"},
}

func describe(q *query, in *input.Reader, first *record.Origin, resources memory.Resources, out *format.Sink) error {
	program, err := expr.Compile(q.Expressions, first)
	if err != nil {
		return err
	}
	names, f := recordNames(program, first), &fields{program: program}
	whole := f.choose(wholeRecord(program))
	plan, err := aggregate.NewPlan([]aggregate.Spec{{Op: "count"}}, aggregate.Keys{Separator: '\n', Keyed: true})
	if err != nil {
		return err
	}
	collector := collect.NewCollector(plan, resources, resources.Threads)
	defer collector.Close()
	var records atomic.Uint64
	err = pipeline.Run(in, resources.Threads, func() pipeline.Work[struct{}] {
		s := newScanner(f)
		counter := &valueCounter{lines: newChooser(s, whole), table: collector.NewTable(), origin: first}
		return func(block *record.Block, _ *struct{}) error {
			return s.eachBatch(block, func(rows []uint32) error {
				records.Add(uint64(len(rows)))
				return counter.add(rows)
			})
		}
	}, nil)
	if err != nil {
		return err
	}
	out.Begin(record.Made(summaryColumns, q.plan.Separator))
	d := &describer{
		out: out, separator: string([]byte{q.plan.Separator}), names: names, records: records.Load(),
		times: window.NewParser("", cmp.Or(q.Window.Zone, time.UTC), q.Batch.Clock),
	}
	d.times.CountBackFrom(first.Changed)
	return d.print(plan, collector)
}

// valueCounter counts the values that are not empty. Each thread needs its own.
type valueCounter struct {
	lines  *chooser
	table  *collect.Table
	origin *record.Origin
	batch  aggregate.Batch
}

func (c *valueCounter) add(rows []uint32) error {
	lines, keys := c.lines.texts(rows), &c.batch.Keys
	for i := range rows {
		column := 0
		for value := range bytes.SplitSeq(lines.At(i), []byte{c.origin.Format.Separator}) {
			column++
			if record.IsBlank(value) || len(c.origin.Nulls.Texts) > 0 && c.origin.Nulls.Has(value) {
				continue
			}
			from := len(keys.Data)
			keys.Data = appendBounded(aggregate.AppendCounter(keys.Data, column-1), value)
			keys.Spans = append(keys.Spans, expr.Span{From: uint32(from), To: uint32(len(keys.Data))})
			if len(keys.Spans) < aggregate.BatchRows && len(keys.Data) < record.BlockSize {
				continue
			}
			if err := c.flush(); err != nil {
				return err
			}
		}
	}
	return c.flush()
}

func (c *valueCounter) flush() error {
	keys := &c.batch.Keys
	keys.Data = slices.Grow(keys.Data, memory.Padding)
	err := c.table.Add(&c.batch)
	keys.Data, keys.Spans = keys.Data[:0], keys.Spans[:0]
	return err
}

// describer prints a row for each column.
type describer struct {
	out       io.Writer
	separator string
	names     []string
	records   uint64
	times     *window.Parser

	column  int
	summary summary
}

func (d *describer) print(plan *aggregate.Plan, collector *collect.Collector) error {
	err := collector.Drain(aggregate.Rows(plan, aggregate.RowFormat{}, func(rows []byte) error {
		for len(rows) > 0 {
			key, rest, _ := bytes.Cut(rows, []byte{'\n'})
			digits, rest, _ := bytes.Cut(rest, []byte{'\n'})
			count, _ := strconv.ParseUint(memory.String(digits), 10, 64)
			if err := d.printUpTo(aggregate.Counter(key)); err != nil {
				return err
			}
			d.summary.add(shownValue(key[aggregate.CounterSize:]), count, d.times)
			rows = rest
		}
		return nil
	}))
	if err != nil {
		return err
	}
	if d.summary.count > 0 {
		return d.printUpTo(max(len(d.names), d.column+1))
	}
	return d.printUpTo(len(d.names))
}

func (d *describer) printUpTo(end int) error {
	for ; d.column < end; d.column++ {
		name := strconv.Itoa(d.column + 1)
		if d.column < len(d.names) {
			name = cmp.Or(d.names[d.column], name)
		}
		if err := d.printRow(d.summary.row(name, d.records)); err != nil {
			return err
		}
		d.summary = summary{}
	}
	return nil
}

func (d *describer) printRow(row []string) error {
	_, err := io.WriteString(d.out, strings.Join(row, d.separator)+"\n")
	return err
}
