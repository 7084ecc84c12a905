package mrreduce

import (
	"slices"

	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/window"
)

// wholeLine is the name of a field that is all of a record. No column can have it.
const wholeLine = "\n"

// fields says where in a record the job's fields are.
type fields struct {
	keys    record.List
	columns map[string]int // by the names that the options give them
	need    int
}

func findFields(q *query, first *record.Origin) (f fields, err error) {
	if q.Merge || first.Columns == 0 {
		return f, nil
	}
	if q.plan.Keyed {
		if f.keys, err = first.ParseList(q.Keys); err != nil {
			return f, err
		}
	}
	f.columns, f.need = map[string]int{}, f.keys.Need()
	for _, name := range slices.Concat(q.plan.NumberFields, q.plan.TextFields, []string{q.Time}) {
		if name == "" || name == wholeLine {
			continue
		}
		if f.columns[name], err = first.ParseColumn(name); err != nil {
			return f, err
		}
		f.need = max(f.need, f.columns[name]+1)
	}
	return f, checkFirstTime(q, first, f.columns[q.Time])
}

// checkFirstTime refuses dates such as 20240131, which would pass for times in 1970.
func checkFirstTime(q *query, first *record.Origin, column int) error {
	values := first.Format.Split(first.First)
	if q.Time == "" || q.TimeFormat != "" || column >= len(values) {
		return nil
	}
	if format, ok := window.LooksLikeDate(values[column]); ok {
		return hint.Errorf("give --time-format "+format+" for dates, or --time-format %s for epoch seconds",
			"%s: %s: %s could be a date or an epoch time", first.Name, first.FieldName(column), record.Excerpt(values[column]))
	}
	return nil
}
