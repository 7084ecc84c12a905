package format

import (
	"mrtools/internal/delegate"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// Columnar is the Reader of a Binary format. It has no stage: mrcat prints the columns that the job needs.
type Columnar interface {
	// Describe declares all of an input's columns.
	Describe(origin *record.Origin, columns []delegate.Column)
	// Select returns which of those the job's columns are, once all have been chosen.
	Select(described *record.Origin) ([]int, error)
}

// parquetReader is the Reader and the Columnar of Parquet.
type parquetReader struct{ first *record.Origin }

func newParquetReader(Options) (Reader, error) { return new(parquetReader), nil }

func (r *parquetReader) NewStage() record.Stage { return nil }

func (r *parquetReader) Describe(origin *record.Origin, stored []delegate.Column) {
	columns := make([]schema.Column, len(stored))
	for i, column := range stored {
		columns[i] = schema.Column{Name: string(record.AppendValue(nil, []byte(column.Name))), Type: schema.Literal}
		if column.Kind == delegate.Text {
			columns[i].Type = schema.Text
		}
	}
	origin.Declare(schema.Selected, columns)
}

func (r *parquetReader) Settle(first *record.Origin) error {
	r.first = first
	return nil
}

func (r *parquetReader) Select(described *record.Origin) ([]int, error) {
	order, err := described.AlignWith(r.first)
	if err != nil {
		return nil, err
	}
	var columns []int
	for _, column := range r.first.Sources() {
		if order != nil {
			column = order[column]
		}
		columns = append(columns, column)
	}
	if len(columns) == 0 { // rows are only counted
		return []int{delegate.NoColumn}, nil
	}
	return columns, nil
}
