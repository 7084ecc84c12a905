package mrreduce

import (
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// mayTag reports whether the values of JSON can carry their types to the output. They cannot through a state or
// partials, which a run with another --to may read, unless mrrun passes the columns' types on.
func (q *query) mayTag() bool {
	return q.State == "" && (!q.Partial || q.Call != nil && q.Call.PassesKinds)
}

// tagKeys has the keys keep their types, but for those whose bare text gives an order or a column's name.
func (f *fields) tagKeys(q *query, first *record.Origin) error {
	if !first.KeepsTypes() || !q.mayTag() || q.Sorted {
		return nil
	}
	var bare schema.List
	spellings := []string{q.Pivot}
	for _, key := range q.orderedKeys {
		spellings = append(spellings, key.spelling)
	}
	for _, spelling := range spellings {
		if spelling == "" {
			continue
		}
		list, err := f.program.ParseList(spelling)
		if err != nil {
			return err
		}
		bare = append(bare, list...)
	}
	for i, r := range f.keyList {
		if !bare.Has(r.First) {
			f.keyList[i] = schema.One(f.program.Tag(r.First, f.program.Column(r.First).Type))
		}
	}
	return nil
}

// pickedColumn returns the column from which first, last and their like take a field's value.
func (f *fields) pickedColumn(q *query, name string) int {
	if _, known := f.picked[name]; !known {
		f.picked[name] = f.columns[name]
		if q.mayTag() {
			f.picked[name] = f.program.Tag(f.columns[name], schema.Literal)
		}
	}
	return f.picked[name]
}
