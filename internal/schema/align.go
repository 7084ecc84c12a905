package schema

import (
	"errors"
	"slices"
)

// The reasons why the columns of a later input cannot stand for those of the first.
var (
	ErrByPosition = errors.New("fields are chosen by their numbers")
	ErrUnshared   = errors.New("a field that is needed is not in both")
	ErrRepeated   = errors.New("a field that is needed has the name of another")
)

// SameNames reports whether two schemas declare the same columns, ignoring case and outer spaces.
func (s *Schema) SameNames(other *Schema) bool {
	ours, theirs := s.Declared(), other.Declared()
	if len(ours) != len(theirs) {
		return false
	}
	for i, column := range ours {
		if column.Name == theirs[i].Name {
			continue
		}
		// Names that differ only by case could have changed places.
		if found, err := other.Find(column.Name); err != nil || found != i {
			return false
		}
	}
	return true
}

// Align returns, for each declared column of the first input, this one's column of that name, or -1 if the job does
// not use it, or under a Union if this one lacks it. The result is nil if the names are the same.
func (s *Schema) Align(first *Schema) ([]int, error) {
	if s.index == nil || s.SameNames(first) {
		return nil, nil
	}
	switch use := first.Use; {
	case use.Union:
	case use.ByPosition:
		return nil, ErrByPosition
	case use.All && s.width != first.width:
		return nil, ErrUnshared
	}
	order, taken := slices.Repeat([]int{-1}, first.width), map[int]bool{}
	for i, wanted := range first.Wanted() {
		if !wanted {
			continue
		}
		name := first.declared[i].Name
		found, err := s.Find(name)
		isAnothers := err == nil && s.declared[found].Name != name && first.hasExactly(s.declared[found].Name)
		if first.Use.Union && (!s.Has(name) || isAnothers) {
			continue
		}
		if !s.Has(name) {
			return nil, ErrUnshared
		}
		if err != nil || taken[found] {
			return nil, ErrRepeated
		}
		order[i], taken[found] = found, true
	}
	return order, nil
}

func (s *Schema) hasExactly(name string) bool {
	_, found := s.names().exact[name]
	return found
}
