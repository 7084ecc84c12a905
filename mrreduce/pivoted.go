package mrreduce

import (
	"slices"
	"strings"
	"sync"

	"mrtools/internal/aggregate"
	"mrtools/internal/record"
	"mrtools/internal/schema"
	"mrtools/mrreduce/pivot"
)

// printPivoted is print for --pivot. The columns are known only when the first row comes, or none does.
func (p *printer) printPivoted(fill func(aggregate.Output) error) error {
	writer := sync.OnceValue(func() *pivot.Writer {
		p.beginPivoted()
		return p.pivot.NewWriter(p.plan.RowOfNoRecords(), p.write)
	})
	layout := aggregate.RowFormat{ListSeparator: p.ListSeparator}
	if p.plan.Windowed {
		layout.NewMargins = func() aggregate.Margins { return p.windowMargins(nil) }
	}
	if err := fill(aggregate.Rows(p.plan, layout, func(rows []byte) error { return writer().Write(rows) })); err != nil {
		return err
	}
	return writer().Flush()
}

// beginPivoted settles the header: the last key and the aggregates give way to the aggregates of each value.
func (p *printer) beginPivoted() {
	input, separator := p.names, string([]byte{p.plan.Separator})
	if input.keys == "" { // the input had no header, and perhaps no line
		input.keys = strings.Join(schema.SplitList(p.keyList), separator)
	}
	plainNames, plainTypes := outputColumns(p.query, input)
	first := len(plainNames) - len(p.Aggregates)
	names, types := slices.Clone(plainNames[:first-1]), slices.Clone(plainTypes[:first-1])
	for _, value := range p.pivot.Values() {
		for _, name := range plainNames[first:] {
			if len(p.Aggregates) == 1 {
				names = append(names, value)
			} else {
				names = append(names, value+"_"+name)
			}
		}
		types = append(types, plainTypes[first:]...)
	}
	if len(names) > 0 {
		p.out.Begin(record.Made(schema.Typed(names, types), p.plan.Separator))
	}
}
