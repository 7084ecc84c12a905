package mrreduce

import (
	"io"
	"strings"

	"mrtools/internal/aggregate"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/mrreduce/top"
)

// headedWriter holds the header back until there is more to write, so that a failed run prints nothing.
type headedWriter struct {
	out     io.Writer
	header  []byte
	started bool
}

func (w *headedWriter) write(rows []byte) error {
	if len(rows) == 0 {
		return nil
	}
	if err := w.writeHeader(); err != nil {
		return err
	}
	_, err := w.out.Write(rows)
	return err
}

func (w *headedWriter) writeHeader() (err error) {
	if !w.started {
		_, err = w.out.Write(w.header)
	}
	w.started = true
	return err
}

// printer turns states into the output.
type printer struct {
	*query
	out         *headedWriter
	inputHeader []byte // with its fields as they are written
}

func newPrinter(q *query, first *record.Origin, names inputNames, out io.Writer) *printer {
	p := &printer{query: q, out: &headedWriter{out: out, header: outputHeader(q, first, names)}}
	describeOutput(out, q, first, names)
	if names.record != nil {
		p.inputHeader = []byte(strings.Join(names.record, string([]byte{q.plan.Separator})))
	}
	return p
}

// print gives fill the output of a run that is not live, and then finishes that.
func (p *printer) print(resources memory.Resources, fill func(aggregate.Output) error) error {
	var output aggregate.Output
	switch {
	case p.Command != "":
		return runCommands(p, resources.Threads, fill)
	case p.Partial && p.Top != NoLimit && !p.usesPanes() && !p.plan.Sessions: // otherwise a state is not yet a row
		output = top.States(p.plan, p.partials.AppendLine, aggregate.RowFormat{ListSeparator: p.ListSeparator}, p.Top, resources, p.out.write)
	case p.Partial:
		output = aggregate.States(p.plan, p.partials.AppendLine, p.out.write)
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
		return aggregate.Rows(p.plan, format, p.out.write)
	}
	return top.Rows(p.plan, format, p.Top, resources, p.out.write)
}
