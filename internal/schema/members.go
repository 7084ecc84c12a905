package schema

import (
	"slices"
	"strings"
)

// DeclareMembers gives Selected lines further columns, which lie within declared ones, as a.p does in the struct a.
// Only their names choose them, and their sources follow those of the declared columns.
func (s *Schema) DeclareMembers(members []Column) { s.members = members }

// findMember returns -1 unless a name is that of a member, and of no declared column.
func (s *Schema) findMember(name string) int {
	if len(s.members) == 0 || s.sealed && !s.mayHide || s.Has(name) {
		return -1
	}
	if exact := slices.IndexFunc(s.members, func(c Column) bool { return c.Name == name }); exact >= 0 {
		return exact
	}
	return slices.IndexFunc(s.members, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

func (s *Schema) namesMember(items []string) bool {
	return slices.ContainsFunc(items, func(item string) bool { return s.findMember(item) >= 0 })
}

// chooseWithMembers is Choose for a list that names a member.
func (s *Schema) chooseWithMembers(items []string, purpose Purpose) (list List, err error) {
	for _, item := range items {
		if member := s.findMember(item); member >= 0 {
			column := s.members[member]
			if s.sealed {
				column.Role = Hidden
			}
			list = append(list, s.place(chosen{column, s.width + member}))
			continue
		}
		columns, err := s.Choose(Escape(item), purpose)
		if err != nil {
			return nil, err
		}
		list = append(list, columns...)
	}
	return list, nil
}

// ChooseSpellings returns a further column for each of some Selected ones that IsStoredText. It is "" where that is
// an empty text, which JSON tells from null.
func (s *Schema) ChooseSpellings(columns []int) (spellings List) {
	for _, i := range columns {
		if column := s.Column(i); s.layout == Selected && column.IsStoredText() {
			spellings = append(spellings, s.place(chosen{Column{Name: column.Name, Type: JSON, Role: Spelling}, s.sources[i]}))
		}
	}
	return spellings
}

// Shown returns the columns that are not Hidden, and whether there are others.
func (s *Schema) Shown() (_ []Column, hidesSome bool) {
	if first := slices.IndexFunc(s.Columns(), func(c Column) bool { return c.Role == Hidden }); first >= 0 {
		return s.Columns()[:first], true
	}
	return s.Columns(), false
}
