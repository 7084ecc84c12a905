package mrjoin

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// checkKeyNames refuses to pair fields by their positions where both inputs have the same columns in different orders.
func (j *join) checkKeyNames() error {
	left, right := j.left.first, j.right.first
	byPosition := left.Use.ByPosition && right.Use.ByPosition && j.LeftKey == j.RightKey
	if !byPosition || !left.IsNamed() || len(left.Declared()) != len(right.Declared()) ||
		slices.ContainsFunc(left.Declared(), func(column schema.Column) bool { return !right.Has(column.Name) }) {
		return nil
	}
	ours, theirs := j.left.keyNames(), j.right.keyNames()
	if schema.Fold(ours) == schema.Fold(theirs) {
		return nil
	}
	return right.AtHeader(hint.Errorf(
		fmt.Sprintf("to pair them by name, give -k %[1]s; to pair them as they stand, -1 %[1]s -2 %s", hint.Quote(ours), hint.Quote(theirs)),
		"the columns are those of %s in another order, so the key %s would pair %s with %s", left.Name, j.LeftKey, ours, theirs))
}

func (s *side) keyNames() string {
	var names []string
	for _, column := range s.keys {
		names = append(names, schema.Escape(s.first.Column(column).Name))
	}
	return strings.Join(names, ",")
}

// fill returns what stands in for a side's other fields.
func (j *join) fill(s *side) (fill []byte) {
	quoted, _ := json.Marshal(j.Fill) // a string cannot fail
	for i, column := range s.others {
		fill = append(fill, j.Input.Format.Separator)
		if isSpelling := i >= len(s.others)-len(s.spellings); isSpelling {
			continue
		}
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
			shown := s.first.Column(column)
			shown.Role = schema.Member // a key may have been Hidden
			columns, named = append(columns, shown), named && s.first.IsNamed()
		}
	}
	add(keyed, keyed.keys)
	for _, s := range []*side{j.left, j.right} {
		add(s, s.others)
		for i := range s.spellings {
			columns[len(columns)-len(s.spellings)+i] = schema.Column{Name: columns[i].Name, Type: schema.JSON, Role: schema.Spelling}
		}
	}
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
		if column.Role == schema.Spelling {
			continue
		}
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
