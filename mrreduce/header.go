package mrreduce

import (
	"bytes"
	"strings"

	"mrtools/internal/record"
)

// outputHeader returns the output's first line, or nil if it has none of ours.
func outputHeader(q *query, first *record.Origin, f *fields) ([]byte, error) {
	if !q.Input.Header || q.Command != "" || first.Header == nil && !q.printsOneRow() {
		return nil, nil
	}
	separator := string([]byte{q.plan.Separator})
	keyNames, fieldNames, err := inputNames(q, first, f)
	if err != nil {
		return nil, err
	}
	if q.Partial {
		return q.partials.AppendHeader(nil, keyNames, []byte(strings.Join(fieldNames, "\n"))), nil
	}
	names, after := q.extraColumns(q.plan.Windowed)
	if q.plan.Windowed {
		names = append(names, "window")
	}
	if q.plan.Keyed {
		names = append(names, string(keyNames))
	}
	for i, spec := range q.Aggregates {
		names = append(names, spec.Heading(fieldNames[i]))
	}
	names = append(names, after...)
	return []byte(strings.Join(names, separator) + "\n"), nil
}

// inputNames returns the joined names of the key's fields, and the name of each aggregate's field.
func inputNames(q *query, first *record.Origin, f *fields) (keyNames []byte, fieldNames []string, err error) {
	fieldNames = make([]string, len(q.Aggregates))
	if q.Merge && first.Header != nil {
		keyNames, joined, err := q.partials.NewReader().ParseHeader(first.Header)
		if err != nil {
			return nil, nil, first.AtHeader(err)
		}
		copy(fieldNames, strings.Split(string(joined), "\n"))
		return keyNames, fieldNames, nil
	}
	names := first.Names()
	for i, spec := range q.Aggregates {
		fieldNames[i] = spec.Field
		if column, found := f.columns[spec.Field]; found {
			fieldNames[i] = names[column]
		}
	}
	var chosen [][]byte
	for _, column := range f.keys.Columns(len(names)) {
		chosen = append(chosen, []byte(names[column]))
	}
	return bytes.Join(chosen, []byte{q.plan.Separator}), fieldNames, nil
}
