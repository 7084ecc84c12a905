package mrreduce

import (
	"io"
	"slices"
	"strings"

	"mrtools/internal/format"
	"mrtools/internal/record"
)

// inputNames is what an input calls the fields that the output's columns come from.
type inputNames struct {
	keys   string   // joined by the separator
	fields []string // for each aggregate
	record []string // of all fields, for -c under -H

	keyKinds, fieldKinds []record.Kind // nil where they are not known
}

// kinds returns what partials and states do not record.
func (n *inputNames) kinds() []record.Kind { return slices.Concat(n.keyKinds, n.fieldKinds) }

// setKinds takes what kinds returned in another run with the same aggregates.
func (n *inputNames) setKinds(kinds []record.Kind, aggregates int) {
	if keys := len(kinds) - aggregates; keys >= 0 {
		n.keyKinds, n.fieldKinds = kinds[:keys], kinds[keys:]
	}
}

// namesInPartials reads the header that --partial wrote, if there is one.
func namesInPartials(q *query, first *record.Origin) (inputNames, error) {
	if first.Header == nil {
		return inputNames{}, nil
	}
	keys, fields, err := q.partials.NewReader().ParseHeader(first.Header)
	if err != nil {
		return inputNames{}, first.AtHeader(err)
	}
	return inputNames{keys: string(keys), fields: strings.Split(string(fields), "\n")}, nil
}

// otherNames replaces the name of a column that we add, if the user's columns have it.
var otherNames = map[string]string{
	"window": "window_start", "status": "window_status", "time": "tick_time", "start": "session_start", "end": "session_end",
}

// outputColumns returns the names and the kinds of a row's columns.
func outputColumns(q *query, input inputNames) (names []string, kinds []record.Kind) {
	if q.plan.Keyed {
		names = strings.Split(input.keys, string([]byte{q.plan.Separator}))
	}
	kinds = make([]record.Kind, max(len(names), len(input.keyKinds)))
	copy(kinds, input.keyKinds)
	for i, spec := range q.Aggregates {
		field, kind := spec.Field, record.Untyped
		if i < len(input.fields) {
			field = input.fields[i]
		}
		switch {
		case spec.IsNumber():
			kind = record.JSON // so that no value is null
		case spec.IsList():
			kind = record.Text
		case i < len(input.fieldKinds):
			kind = input.fieldKinds[i]
		}
		names, kinds = append(names, spec.Heading(field)), append(kinds, kind)
	}
	before, after := q.extraColumns(q.plan.Windowed)
	if q.plan.Sessions {
		before = append(before, "start", "end")
	} else if q.plan.Windowed {
		before = append(before, "window")
	}
	for _, added := range [][]string{before, after} {
		for i, name := range added {
			if slices.ContainsFunc(names, func(taken string) bool { return strings.EqualFold(taken, name) }) {
				added[i] = otherNames[name]
			}
		}
	}
	return slices.Concat(before, names, after), append(make([]record.Kind, len(before)), kinds...)
}

// outputHeader returns the output's first line, or nil if it has none of ours.
func outputHeader(q *query, first *record.Origin, input inputNames) []byte {
	switch {
	case !q.Input.Header || q.Command != "" || first.Header == nil && !q.printsOneRow():
		return nil
	case q.Partial:
		return q.partials.AppendHeader(nil, []byte(input.keys), []byte(strings.Join(input.fields, "\n")))
	}
	names, _ := outputColumns(q, input)
	return []byte(strings.Join(names, string([]byte{q.plan.Separator})) + "\n")
}

// describeOutput tells the writer of --to what a header line cannot.
func describeOutput(out io.Writer, q *query, first *record.Origin, input inputNames) {
	if q.Command != "" {
		return
	}
	// Under --merge with no -H, the options' own spelling is all that is left of the names.
	spelled := q.Merge && !q.Input.Header && q.Input.From != "" && q.Input.From != format.CSV
	if spelled {
		input.keys = strings.Join(record.SplitList(q.Keys), string([]byte{q.plan.Separator}))
	}
	names, kinds := outputColumns(q, input)
	if q.plan.Keyed && first.Header == nil && !spelled && len(input.keyKinds) == 0 { // the key's width is not known
		kinds = nil
	}
	if q.Input.Header || first.Header == nil && !spelled {
		names = nil
	}
	format.Describe(out, names, kinds, q.Every > 0)
}
