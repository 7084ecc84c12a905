package format

import (
	"slices"

	"mrtools/internal/delegate"
	"mrtools/internal/record"
)

// Columnar is a Reader whose input is no text. It has no stage: mrcat prints the columns that the job needs.
type Columnar interface {
	// Describe gives an input the names and kinds of all of its columns.
	Describe(origin *record.Origin, columns []delegate.Column)
	// Select returns which of those the job's columns are, once all have been looked up.
	Select(described *record.Origin) ([]int, error)
}

// parquetReader is the Reader, the Columnar and the record.Selector of Parquet.
type parquetReader struct {
	origin *record.Origin
	stored record.Origin // the first input, with all of its columns
	chosen []int         // of those
	places map[int]int   // the reverse of chosen
}

func newParquetReader(Options) (Reader, error) { return &parquetReader{places: map[int]int{}}, nil }

func (r *parquetReader) NewStage() record.Stage { return nil }

func (r *parquetReader) Describe(origin *record.Origin, columns []delegate.Column) {
	var names []string
	for _, column := range columns {
		kind := record.Literal
		if column.Kind == delegate.Text {
			kind = record.Text
		}
		names, origin.Kinds = append(names, string(record.AppendValue(nil, []byte(column.Name)))), append(origin.Kinds, kind)
	}
	origin.SetNames(names)
}

func (r *parquetReader) Settle(first *record.Origin) error {
	r.origin, r.stored = first, *first
	r.stored.Use = new(record.Use)
	first.Maker, first.Columns, first.Kinds = r, min(first.Columns, 1), nil
	return nil
}

func (r *parquetReader) AnyName() bool { return false }

func (r *parquetReader) Listed() *record.Origin { return &r.stored }

func (r *parquetReader) Find(text string, _ bool) (record.List, error) {
	list, err := r.stored.FindMade(text)
	if err != nil {
		return nil, err
	}
	r.stored.Use.Note(list, false)
	return r.choose(list.Columns(r.stored.Columns)), nil
}

func (r *parquetReader) All(bool) (record.List, error) {
	r.stored.Use.All = true
	list := r.choose(record.List{{End: r.stored.Columns}}.Columns(0))
	if slices.IsSorted(r.chosen) {
		return nil, nil
	}
	return list, nil
}

func (r *parquetReader) choose(columns []int) (list record.List) {
	for _, column := range columns {
		place, known := r.places[column]
		if !known {
			place = len(r.chosen)
			r.places[column], r.chosen, r.origin.Kinds = place, append(r.chosen, column), append(r.origin.Kinds, r.stored.Kind(column))
		}
		list = append(list, record.Range{First: place, End: place + 1})
	}
	var names []string
	all := r.stored.Names()
	for _, column := range r.chosen {
		names = append(names, all[column])
	}
	r.origin.SetNames(names)
	return list
}

func (r *parquetReader) Select(described *record.Origin) ([]int, error) {
	order, err := described.Align(&r.stored)
	if err != nil {
		return nil, err
	}
	columns := slices.Clone(r.chosen)
	for i := 0; order != nil && i < len(columns); i++ {
		columns[i] = order[columns[i]]
	}
	if len(columns) == 0 { // rows are only counted
		return []int{delegate.NoColumn}, nil
	}
	return columns, nil
}
