package mrjoin

import (
	"encoding/json"
	"fmt"

	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// fill returns what stands in for a side's other fields.
func (j *join) fill(s *side) (fill []byte) {
	quoted, _ := json.Marshal(j.Fill) // a string cannot fail
	for _, column := range s.others {
		fill = append(fill, j.Input.Format.Separator)
		if s.first.Column(column).Type == schema.JSON && j.Fill != "" && !json.Valid([]byte(j.Fill)) {
			fill = append(fill, quoted...)
		} else {
			fill = append(fill, j.Fill...)
		}
	}
	return fill
}

// columns describes the output. Its fields have no names unless those of both sides do.
func (j *join) columns() *record.Origin {
	if j.filters {
		return j.left.first
	}
	keyed := j.left
	if keyed.width == 0 {
		keyed = j.right
	}
	var columns []schema.Column
	named := true
	add := func(s *side, chosen []int) {
		for _, column := range chosen {
			columns, named = append(columns, s.first.Column(column)), named && s.first.IsNamed()
		}
	}
	add(keyed, keyed.keys)
	add(j.left, j.left.others)
	add(j.right, j.right.others)
	if !named {
		return record.MadeUnnamed(j.Input.Format.Separator, record.Made(columns, 0).Types()...)
	}
	return record.Made(distinct(columns), j.Input.Format.Separator)
}

// distinct gives each repeated name the next suffix that is free.
func distinct(columns []schema.Column) []schema.Column {
	taken, suffixes := map[string]bool{}, map[string]int{}
	for _, column := range columns {
		taken[column.Name] = true
	}
	for i, column := range columns {
		if suffixes[column.Name] == 0 {
			suffixes[column.Name] = 1
			continue
		}
		for taken[columns[i].Name] {
			suffixes[column.Name]++
			columns[i].Name = fmt.Sprintf("%s_%d", column.Name, suffixes[column.Name])
		}
		taken[columns[i].Name] = true
	}
	return columns
}
