package mrreduce

import (
	"cmp"

	"mrtools/internal/expr"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// This file has keys and picked values keep their types from JSON to JSON. Where a tag cannot carry each value's own
// type to the output, the column has one, and a record whose value would change is bad.

// mayTag is false for a state and for partials, which a run with another --to may read, unless mrrun passes the columns' types on.
func (q *query) mayTag() bool {
	return q.State == "" && (!q.Partial || q.Call != nil && q.Call.PassesKinds)
}

// keepKeyTypes tags the keys, but for those whose bare text gives an order or a column's name.
func (f *fields) keepKeyTypes(q *query, first *record.Origin) (err error) {
	if !first.KeepsTypes() {
		return nil
	}
	var pivot, ordered schema.List
	if q.Pivot != "" {
		if pivot, err = f.program.ParseList(q.Pivot); err != nil {
			return err
		}
	}
	for _, key := range q.orderedKeys {
		list, err := f.program.ParseList(key.spelling)
		if err != nil {
			return err
		}
		ordered = append(ordered, list...)
	}
	for i, r := range f.keyList {
		switch {
		case pivot.Has(r.First):
		case !q.mayTag() || q.Sorted || ordered.Has(r.First):
			f.requireOneType(q, r.First)
		default:
			f.keyList[i] = schema.One(f.program.Tag(r.First, f.program.Column(r.First).Type))
		}
	}
	return nil
}

// pickedColumn returns the column from which first, last and their like take a field's value.
func (f *fields) pickedColumn(q *query, first *record.Origin, name string) int {
	if _, known := f.picked[name]; !known {
		f.picked[name] = f.columns[name]
		if q.mayTag() {
			f.picked[name] = f.program.Tag(f.columns[name], schema.Literal)
		} else if first.KeepsTypes() {
			f.requireOneType(q, f.columns[name])
		}
	}
	return f.picked[name]
}

// requireOneType gives a column the type that it has in the first record.
func (f *fields) requireOneType(q *query, column int) {
	if f.required[column] != nil {
		return
	}
	kind := cmp.Or(f.program.Column(column).Type, schema.Literal)
	remedy := "this job gives a field one type, that of its first value; to make all of them strings, give " +
		expr.SetAsText(f.program.Column(column).Name)
	switch {
	case q.Partial && !q.mayTag():
		kind = schema.Unknown
		remedy = "partial results hold no types, but mrrun -a keeps them; to have them written as those of TSV are, give --to json only to --merge"
	case q.State != "":
		remedy += ", and a new --state; or leave such records out with --skip-bad"
	}
	f.required[column] = &kind
	f.program.RequireType(column, &kind, remedy)
}

// typeOf returns the type of a column in the output, which is shared with the check of it.
func (f *fields) typeOf(column int) *schema.Type {
	return cmp.Or(f.required[column], new(f.program.Column(column).Type))
}

// setKinds has the checks go by other types than those of the first record: those of inputNames.kinds in an earlier run.
func (f *fields) setKinds(kinds []schema.Type) {
	if f == nil || len(kinds) != len(f.kinds) {
		return
	}
	for i, kind := range kinds {
		*f.kinds[i] = kind
	}
}
