package schema

import (
	"fmt"
	"slices"
	"strings"

	"mrtools/internal/hint"
)

// Rename is an item of --rename.
type Rename struct{ Old, New string }

// AppendRenames reads OLD=NEW,….
func AppendRenames(renames []Rename, list string) ([]Rename, error) {
	for _, item := range SplitList(list) {
		at := strings.LastIndexByte(item, '=')
		if at <= 0 || at == len(item)-1 || strings.ContainsAny(item[at:], "\t\r\n") {
			return nil, fmt.Errorf("want OLD=NEW, not %q", item)
		}
		next := Rename{item[:at], item[at+1:]}
		// The earlier one would be passed over, since the input has its new name.
		if earlier := slices.IndexFunc(renames, func(r Rename) bool { return r.New == next.Old }); earlier >= 0 {
			return nil, hint.Errorf("names change one after the other, so free a name first, as in b=c,a=b; to swap two, use mrmap --rename a=t,b=a | mrmap --rename t=b",
				"%s is the new name of %s, and is then renamed again", next.Old, renames[earlier].Old)
		}
		renames = append(renames, next)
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
