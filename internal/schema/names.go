package schema

import "strings"

// several is the column of a name that more than one has.
const several = -1

// nameIndex finds columns by name: exactly, or else ignoring case and outer spaces. A nil index has no names.
type nameIndex struct {
	exact, folded map[string]int
}

func newNameIndex(columns []Column) *nameIndex {
	index := &nameIndex{make(map[string]int, len(columns)), make(map[string]int, len(columns))}
	note := func(places map[string]int, name string, i int) {
		if _, seen := places[name]; seen {
			i = several
		}
		places[name] = i
	}
	for i, column := range columns {
		note(index.exact, column.Name, i)
		note(index.folded, Fold(column.Name), i)
	}
	return index
}

func (n *nameIndex) find(name string) (column int, found bool) {
	if n == nil {
		return 0, false
	}
	if column, found = n.exact[name]; !found {
		column, found = n.folded[Fold(name)]
	}
	return column, found
}

func (s *Schema) names() *nameIndex {
	if s.index == nil {
		return nil
	}
	return s.index()
}

// Fold returns what is left of a name without its case and outer spaces. It goes by way of upper case, which has one
// form for letters such as sigma.
func Fold(name string) string { return strings.ToLower(strings.ToUpper(strings.TrimSpace(name))) }
