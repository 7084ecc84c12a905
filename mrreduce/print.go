package mrreduce

import (
	"strings"

	"mrtools/internal/aggregate"
	"mrtools/internal/format"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/mrreduce/pivot"
	"mrtools/mrreduce/top"
)

// printer turns states into the output.
type printer struct {
	*query
	out         *format.Sink
	first       *record.Origin
	names       inputNames
	header      []byte       // of the output, with its LF; nil if it has none of ours
	inputHeader []byte       // with its fields as they are written
	pivot       *pivot.Table // nil unless rows are pivoted
}

func newPrinter(q *query, first *record.Origin, names inputNames, out *format.Sink) *printer {
	p := &printer{query: q, out: out, first: first, names: names, header: outputHeader(q, first, names)}
	if q.Pivot != "" && !q.Partial {
		p.pivot = pivot.New(q.plan.Keys, q.Pivot, len(q.Aggregates))
	}
	if names.record != nil {
		p.inputHeader = []byte(strings.Join(names.record, string([]byte{q.plan.Separator})))
	}
	if q.Command == "" && p.pivot == nil { // otherwise the columns are not known yet
		out.Live = q.Every > 0
		out.Begin(p.columns())
	}
	return p
}

func (p *printer) write(rows []byte) error {
	_, err := p.out.Write(rows)
	return err
}

// print gives fill the output of a run that is not live, and then finishes that.
func (p *printer) print(resources memory.Resources, fill func(aggregate.Output) error) error {
	var output aggregate.Output
	switch {
	case p.Command != "":
		return runCommands(p, resources.Threads, fill)
	case p.pivot != nil:
		return p.printPivoted(fill)
	case p.Partial && p.Top != NoLimit && !p.usesPanes() && !p.plan.Sessions: // otherwise a state is not yet a row
		output = top.States(p.plan, p.partials.AppendLine, aggregate.RowFormat{ListSeparator: p.ListSeparator}, p.Top, resources, p.write)
	case p.Partial:
		output = aggregate.States(p.plan, p.partials.AppendLine, p.write)
	case p.plan.Sessions:
		output = p.rows(resources, p.sessionMargins)
	case p.plan.Windowed:
		output = p.rows(resources, func() aggregate.Margins { return p.windowMargins(nil) })
	default:
		output = p.rows(resources, nil)
	}
	if err := fill(output); err != nil {
		return err
	}
	return output.Finish()
}

func (p *printer) rows(resources memory.Resources, newMargins func() aggregate.Margins) aggregate.Output {
	format := aggregate.RowFormat{ListSeparator: p.ListSeparator, NewMargins: newMargins}
	if p.Top == NoLimit {
		return aggregate.Rows(p.plan, format, p.write)
	}
	return top.Rows(p.plan, format, p.Top, resources, p.write)
}
