package mrreduce

import (
	"slices"
	"strings"

	"mrtools/internal/record"
)

// wholeLine is the name of a field that is all of a record. No column can have it.
const wholeLine = "\n"

// fields says where in a record the job's fields are.
type fields struct {
	keys      record.List
	columns   map[string]int // by the names that the options give them
	times     []int
	firstTime []byte // nil unless it is a field of the first record
	need      int
}

func findFields(q *query, first *record.Origin) (f fields, err error) {
	if first.Columns == 0 {
		return f, nil
	}
	if q.plan.Keyed {
		if f.keys, err = first.ParseList(q.Keys); err != nil {
			return f, err
		}
	}
	f.columns, f.need = map[string]int{}, f.keys.Need()
	for _, name := range slices.Concat(q.plan.NumberFields, q.plan.TextFields) {
		if name == wholeLine {
			continue
		}
		if f.columns[name], err = first.ParseColumn(name); err != nil {
			return f, err
		}
		f.need = max(f.need, f.columns[name]+1)
	}
	if q.Time == "" {
		return f, nil
	}
	list, err := first.ParseList(q.Time)
	f.times, f.need = list.Columns(first.Columns), max(f.need, list.Need())
	if values := first.Format.Split(first.First); len(f.times) == 1 && f.times[0] < len(values) {
		f.firstTime = values[f.times[0]]
	}
	return f, err
}

func (f *fields) names(q *query, first *record.Origin) (chosen inputNames) {
	names := first.Names()
	if names == nil {
		return chosen
	}
	for _, spec := range q.Aggregates {
		if column, found := f.columns[spec.Field]; found {
			spec.Field = names[column]
		}
		chosen.fields = append(chosen.fields, spec.Field)
	}
	var keys []string
	for _, column := range f.keys.Columns(len(names)) {
		keys = append(keys, names[column])
	}
	chosen.keys = strings.Join(keys, string([]byte{q.plan.Separator}))
	return chosen
}
