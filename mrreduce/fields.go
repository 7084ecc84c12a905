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

func (j *job) findFields(first *record.Origin) (err error) {
	if j.Merge || first.Columns == 0 {
		return nil
	}
	f := &j.fields
	if j.plan.Keyed {
		if f.keys, err = first.ParseList(j.Keys); err != nil {
			return err
		}
	}
	f.columns, f.need = map[string]int{}, f.keys.Need()
	for _, name := range slices.Concat(j.plan.NumberFields, j.plan.TextFields, []string{j.Time}) {
		if name == "" || name == wholeLine {
			continue
		}
		if f.columns[name], err = first.ParseColumn(name); err != nil {
			return err
		}
		f.need = max(f.need, f.columns[name]+1)
	}
	return j.checkFirstTime(first)
}

// checkFirstTime refuses dates such as 20240131, which would pass for times in 1970.
func (j *job) checkFirstTime(first *record.Origin) error {
	values, column := first.Format.Split(first.First), j.fields.columns[j.Time]
	if j.Time == "" || j.TimeFormat != "" || column >= len(values) {
		return nil
	}
	if format, ok := window.LooksLikeDate(values[column]); ok {
		return hint.Errorf("give --time-format "+format+" for dates, or --time-format %s for epoch seconds",
			"%s: %s: %s could be a date or an epoch time", first.Name, first.FieldName(column), record.Excerpt(values[column]))
	}
	return nil
}
