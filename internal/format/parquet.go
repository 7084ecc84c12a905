package format

import (
	"fmt"
	"slices"

	"mrtools/internal/hint"
	"mrtools/internal/parquet"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// Columnar is the Reader of Parquet. It has no stage: package parquet makes the columns that the job needs.
type Columnar struct {
	first   *record.Origin
	Query   parquet.Query
	Objects parquet.Opener
}

func newParquetReader(Options) (Reader, error) { return new(Columnar), nil }

// NewStage implements Reader.
func (r *Columnar) NewStage() record.Stage { return nil }

// Settle implements Reader.
func (r *Columnar) Settle(first *record.Origin) error {
	r.first = first
	return nil
}

var parquetTypes = map[parquet.Kind]schema.Type{
	parquet.Text: schema.Text, parquet.Number: schema.Number, parquet.Time: schema.Time, parquet.Bool: schema.Literal, parquet.JSON: schema.Literal,
}

// Describe declares all of an input's columns.
func (r *Columnar) Describe(origin *record.Origin, stored []parquet.Column) {
	var columns, members []schema.Column
	for _, c := range stored {
		column := schema.Column{Name: string(record.AppendValue(nil, []byte(c.Name))), Type: parquetTypes[c.Kind], Stored: c.Type}
		if c.IsMember {
			members = append(members, column)
		} else {
			columns = append(columns, column)
		}
	}
	origin.Declare(schema.Selected, columns)
	origin.DeclareMembers(members)
}

// Select returns where an input has the job's columns, once all have been chosen. places are those of its own.
func (r *Columnar) Select(described *record.Origin, stored []parquet.Column, places []parquet.Field) (fields []parquet.Field, err error) {
	order, err := described.AlignWith(r.first)
	if err != nil {
		return nil, err
	}
	for i, source := range r.first.Sources() {
		column := r.first.Column(i)
		if isMember := source >= r.first.DeclaredWidth(); isMember {
			if source = slices.IndexFunc(stored, func(c parquet.Column) bool { return c.Name == column.Name }); source < 0 {
				return nil, hint.Errorf("read the files that have it by themselves", "%s has no field %q, which %s has", described.Name, column.Name, r.first.Name)
			}
		} else if order != nil {
			source = order[source]
		}
		field := parquet.Field{Column: -1} // under --union, the input may lack it
		if source >= 0 {
			field = places[source]
		}
		field.MarksEmpty = column.Role == schema.Spelling
		_, _ = fmt.Sscanf(column.Stored, "decimal(%d,%d)", new(int), &field.Decimals) // other types have none
		fields = append(fields, field)
	}
	return fields, nil
}
