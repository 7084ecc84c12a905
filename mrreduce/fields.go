package mrreduce

import (
	"slices"
	"strconv"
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
	if first.Columns == 0 && first.Maker == nil {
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
	name := func(column int, spelling string) string {
		if column < len(names) {
			return names[column]
		}
		return spelling
	}
	for _, spec := range q.Aggregates {
		kind := record.Untyped
		if column, found := f.columns[spec.Field]; found {
			spec.Field, kind = name(column, spec.Field), first.Kind(column)
		}
		chosen.fields, chosen.fieldKinds = append(chosen.fields, spec.Field), append(chosen.fieldKinds, kind)
	}
	if f.keys.IsOpen() && names == nil {
		return chosen
	}
	var keys []string
	for _, column := range f.keys.Columns(len(names)) {
		keys, chosen.keyKinds = append(keys, name(column, strconv.Itoa(column+1))), append(chosen.keyKinds, first.Kind(column))
	}
	chosen.keys = strings.Join(keys, string([]byte{q.plan.Separator}))
	return chosen
}
