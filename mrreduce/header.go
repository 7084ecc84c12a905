package mrreduce

import (
	"slices"
	"strings"

	"mrtools/internal/record"
)

// inputNames is what an input calls the fields that the output's columns come from.
type inputNames struct {
	keys   string   // joined by the separator
	fields []string // for each aggregate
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
	return inputNames{string(keys), strings.Split(string(fields), "\n")}, nil
}

// otherNames replaces the name of a column that we add, if the user's columns have it.
var otherNames = map[string]string{
	"window": "window_start", "status": "window_status", "time": "tick_time", "start": "session_start", "end": "session_end",
}

// outputHeader returns the output's first line, or nil if it has none of ours.
func outputHeader(q *query, first *record.Origin, input inputNames) []byte {
	if !q.Input.Header || q.Command != "" || first.Header == nil && !q.printsOneRow() {
		return nil
	}
	if q.Partial {
		return q.partials.AppendHeader(nil, []byte(input.keys), []byte(strings.Join(input.fields, "\n")))
	}
	separator := string([]byte{q.plan.Separator})
	var own []string
	if q.plan.Keyed {
		own = strings.Split(input.keys, separator)
	}
	for i, spec := range q.Aggregates {
		field := spec.Field
		if i < len(input.fields) {
			field = input.fields[i]
		}
		own = append(own, spec.Heading(field))
	}
	before, after := q.extraColumns(q.plan.Windowed)
	if q.plan.Sessions {
		before = append(before, "start", "end")
	} else if q.plan.Windowed {
		before = append(before, "window")
	}
	for _, added := range [][]string{before, after} {
		for i, name := range added {
			if slices.ContainsFunc(own, func(taken string) bool { return strings.EqualFold(taken, name) }) {
				added[i] = otherNames[name]
			}
		}
	}
	return []byte(strings.Join(slices.Concat(before, own, after), separator) + "\n")
}
