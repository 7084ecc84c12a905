package schema

import (
	"errors"
	"slices"
)

// The reasons why the columns of a later input cannot stand for those of the first.
var (
	ErrByPosition = errors.New("fields are chosen by their numbers")
	ErrUnshared   = errors.New("a field that is needed is not in both")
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
// not use it. The result is nil if the names are the same.
func (s *Schema) Align(first *Schema) ([]int, error) {
	if s.index == nil || s.SameNames(first) {
		return nil, nil
	}
	switch use := first.Use; {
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
		found, err := s.Find(first.declared[i].Name)
		if err != nil || taken[found] {
			return nil, ErrUnshared
		}
		order[i], taken[found] = found, true
	}
	return order, nil
}
