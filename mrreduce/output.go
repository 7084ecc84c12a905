package mrreduce

import (
	"bytes"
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

// header returns the output's first line, or nil if it has none of ours.
func (j *job) header(first *record.Origin) ([]byte, error) {
	if !j.Input.Header || j.Command != "" || first.Header == nil && !j.printsOneRow() {
		return nil, nil
	}
	separator := string([]byte{j.plan.Separator})
	keyNames, fieldNames, err := j.inputNames(first)
	if err != nil {
		return nil, err
	}
	if j.Partial {
		return j.partials.AppendHeader(nil, keyNames, []byte(strings.Join(fieldNames, "\n"))), nil
	}
	var names []string
	isLive := j.State != "" || j.Every > 0
	if j.plan.Windowed {
		names = append(names, "window")
	} else if isLive {
		names = append(names, "time")
	}
	if j.plan.Keyed {
		names = append(names, string(keyNames))
	}
	for i, spec := range j.Aggregates {
		names = append(names, spec.Heading(fieldNames[i]))
	}
	if j.plan.Windowed && isLive {
		names = append(names, "status")
	}
	return []byte(strings.Join(names, separator) + "\n"), nil
}

// inputNames returns the joined names of the key's fields, and the name of each aggregate's field.
func (j *job) inputNames(first *record.Origin) (keyNames []byte, fieldNames []string, err error) {
	fieldNames = make([]string, len(j.Aggregates))
	if j.Merge && first.Header != nil {
		keyNames, joined, err := j.partials.NewReader().ParseHeader(first.Header)
		if err != nil {
			return nil, nil, first.AtHeader(err)
		}
		copy(fieldNames, strings.Split(string(joined), "\n"))
		return keyNames, fieldNames, nil
	}
	names := first.Names()
	for i, spec := range j.Aggregates {
		fieldNames[i] = spec.Field
		if column, found := j.fields.columns[spec.Field]; found {
			fieldNames[i] = names[column]
		}
	}
	var chosen [][]byte
	for _, column := range j.fields.keys.Columns(len(names)) {
		chosen = append(chosen, []byte(names[column]))
	}
	return bytes.Join(chosen, []byte{j.plan.Separator}), fieldNames, nil
}

// withOutput gives fill the output of a run that is not live, and then finishes that.
func (j *job) withOutput(resources memory.Resources, fill func(aggregate.Output) error) error {
	var output aggregate.Output
	switch {
	case j.Command != "":
		return j.runCommands(fill)
	case j.Partial:
		output = aggregate.States(j.plan, j.partials.AppendLine, j.out.write)
	case j.plan.Windowed:
		output = j.rows(resources, func() aggregate.Margins { return j.windowMargins(nil) })
	default:
		output = j.rows(resources, nil)
	}
	if err := fill(output); err != nil {
		return err
	}
	return output.Finish()
}

func (j *job) rows(resources memory.Resources, newMargins func() aggregate.Margins) aggregate.Output {
	format := aggregate.RowFormat{ListSeparator: j.ListSeparator, NewMargins: newMargins}
	if j.Top == NoLimit {
		return aggregate.Rows(j.plan, format, j.out.write)
	}
	return aggregate.Top(j.plan, format, j.Top, resources, j.out.write)
}

// windowMargins puts each window's start before its rows and, if isLate is not nil, its status after them.
func (j *job) windowMargins(isLate func(start, end int64) bool) aggregate.Margins {
	calendar := window.NewCalendar(j.Window)
	late, onTime := append([]byte{j.plan.Separator}, "late"...), append([]byte{j.plan.Separator}, "ontime"...)
	var current interval
	var before []byte
	return func(key []byte) ([]byte, []byte, bool) {
		if start := aggregate.Window(key); before == nil || start != current.start {
			current, before = interval{start, calendar.End(start)}, append(calendar.AppendStart(before[:0], start), j.plan.Separator)
		}
		switch {
		case isLate == nil:
			return before, nil, false
		case isLate(current.start, current.end):
			return before, late, true
		}
		return before, onTime, false
	}
}
