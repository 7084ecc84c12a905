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
	if len(s.members) == 0 || s.sealed || s.Has(name) {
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
			list = append(list, s.place(chosen{s.members[member], s.width + member}))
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
