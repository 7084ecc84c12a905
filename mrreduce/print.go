package mrreduce

import (
	"io"
	"strings"

	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/window"
	"mrtools/mrreduce/aggregate"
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

func newPrinter(q *query, first *record.Origin, f *fields, out io.Writer) (p *printer, err error) {
	p = &printer{query: q, out: &headedWriter{out: out}}
	if first.Header != nil {
		p.inputHeader = []byte(strings.Join(first.Names(), string([]byte{q.plan.Separator})))
	}
	p.out.header, err = outputHeader(q, first, f)
	return p, err
}

// print gives fill the output of a run that is not live, and then finishes that.
func (p *printer) print(resources memory.Resources, fill func(aggregate.Output) error) error {
	var output aggregate.Output
	switch {
	case p.Command != "":
		return runCommands(p, resources.Threads, fill)
	case p.Partial:
		output = aggregate.States(p.plan, p.partials.AppendLine, p.out.write)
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
	return aggregate.Top(p.plan, format, p.Top, resources, p.out.write)
}

// windowStatus returns the word that ends the rows of a window, and whether --top must keep all of them.
type windowStatus func(start, end int64) (word string, keepAll bool)

// windowMargins puts each window's start before its rows and, if status is not nil, its status after them.
func (p *printer) windowMargins(status windowStatus) aggregate.Margins {
	calendar := window.NewCalendar(p.Window)
	var current aggregate.Interval
	var before, after []byte
	return func(key []byte) ([]byte, []byte, bool) {
		if start := aggregate.Window(key); before == nil || start != current.Start {
			current = aggregate.Interval{Start: start, End: calendar.End(start)}
			before = append(calendar.AppendStart(before[:0], start), p.plan.Separator)
		}
		if status == nil {
			return before, nil, false
		}
		word, keepAll := status(current.Start, current.End)
		after = append(append(after[:0], p.plan.Separator), word...)
		return before, after, keepAll
	}
}
