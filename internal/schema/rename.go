package schema

import (
	"fmt"
	"slices"
	"strings"
)

// Rename is an item of --rename.
type Rename struct{ Old, New string }

// ParseRenames reads OLD=NEW,….
func ParseRenames(list string) (renames []Rename, err error) {
	for _, item := range SplitList(list) {
		at := strings.LastIndexByte(item, '=')
		if at <= 0 || at == len(item)-1 || strings.ContainsAny(item[at:], "\t\r\n") {
			return nil, fmt.Errorf("want OLD=NEW, not %q", item)
		}
		renames = append(renames, Rename{item[:at], item[at+1:]})
	}
	return renames, nil
}

// Rename gives declared columns other names, one after the other, before any is chosen. It leaves alone a name that
// is there already. An old name may be a position.
func (s *Schema) Rename(renames []Rename) error {
	for _, rename := range renames {
		if slices.ContainsFunc(s.declared, func(c Column) bool { return c.Name == rename.New }) {
			continue
		}
		list, err := s.Resolve(Escape(rename.Old))
		if err != nil && s.Has(rename.New) { // in another case
			continue
		} else if err != nil {
			return err
		}
		column, err := list.Single(rename.Old)
		if err != nil {
			return err
		}
		columns := slices.Clone(s.declared)
		columns[column].Name = rename.New
		s.Declare(s.layout, columns)
	}
	return nil
}
