package mrreduce

import (
	"slices"
	"strings"

	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// inputNames is what an input calls the fields that the output's columns come from.
type inputNames struct {
	keys   string   // joined by the separator
	fields []string // for each aggregate
	record []string // of all fields, for -c under -H

	keyKinds, fieldKinds []schema.Type // nil where they are not known
}

// kinds returns what partials and states do not record.
func (n *inputNames) kinds() []schema.Type { return slices.Concat(n.keyKinds, n.fieldKinds) }

// setKinds takes what kinds returned in another run with the same aggregates.
func (n *inputNames) setKinds(kinds []schema.Type, aggregates int) {
	if keys := len(kinds) - aggregates; keys >= 0 {
		n.keyKinds, n.fieldKinds = kinds[:keys], kinds[keys:]
	}
}

// namesInPartials reads the header that --partial wrote, if there is one.
func namesInPartials(q *query, first *record.Origin) (inputNames, error) {
	if !first.IsNamed() {
		return inputNames{}, nil
	}
	keys, fields, err := q.partials.NewReader().ParseHeader(first.HeaderLine)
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
func outputColumns(q *query, input inputNames) (names []string, kinds []schema.Type) {
	if q.plan.Keyed {
		names = strings.Split(input.keys, string([]byte{q.plan.Separator}))
	}
	kinds = make([]schema.Type, max(len(names), len(input.keyKinds)))
	copy(kinds, input.keyKinds)
	for i, spec := range q.Aggregates {
		field, kind := spec.Field, schema.Unknown
		if i < len(input.fields) {
			field = input.fields[i]
		}
		if i < len(input.fieldKinds) {
			kind = input.fieldKinds[i]
		}
		names, kinds = append(names, spec.Heading(field)), append(kinds, spec.Type(kind))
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
	return slices.Concat(before, names, after), append(make([]schema.Type, len(before)), kinds...)
}

// outputHeader returns the output's first line, or nil if it has none of ours.
func outputHeader(q *query, first *record.Origin, input inputNames) []byte {
	switch {
	case !q.Input.Header || q.Command != "" || !first.IsNamed() && !q.printsOneRow():
		return nil
	case q.Partial:
		return q.partials.AppendHeader(nil, []byte(input.keys), []byte(strings.Join(input.fields, "\n")))
	}
	names, _ := outputColumns(q, input)
	return []byte(strings.Join(names, string([]byte{q.plan.Separator})) + "\n")
}

// columns describes the output's rows.
func (p *printer) columns() *record.Origin {
	separator, input := p.plan.Separator, p.names
	// Under --merge with no -H, the options' own spelling is all that is left of the names.
	spelled := p.Merge && !p.Input.Header && p.Input.HasOwnNames()
	if spelled {
		input.keys = strings.Join(schema.SplitList(p.keyList), string([]byte{separator}))
	}
	names, types := outputColumns(p.query, input)
	isNamed := p.first.IsNamed() || spelled
	if keyWidthIsKnown := !p.plan.Keyed || isNamed || len(input.keyKinds) > 0; !keyWidthIsKnown {
		types = nil
	}
	switch {
	case p.header != nil:
		names = strings.Split(string(p.header[:len(p.header)-1]), string([]byte{separator}))
	case p.Input.Header || !isNamed:
		return record.MadeUnnamed(separator, types...)
	}
	columns := schema.Typed(names, types[:min(len(types), len(names))])
	for _, stored := range p.first.Columns() { // a key keeps its type in Parquet
		if i := slices.Index(columns, schema.Column{Name: stored.Name, Type: stored.Type}); i >= 0 {
			columns[i].Stored = stored.Stored
		}
	}
	return record.Made(columns, separator)
}
