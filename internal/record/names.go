package record

import (
	"errors"
	"strings"
)

// Names returns the header's column names, or nil.
func (o *Origin) Names() []string {
	if o.Header == nil {
		return nil
	}
	var names []string
	for _, name := range o.Format.Split(o.Header) {
		names = append(names, string(name))
	}
	return names
}

// SetNames gives the origin a header of these names, unless there are none.
func (o *Origin) SetNames(names []string) {
	if len(names) > 0 {
		o.Header, o.Columns = append([]byte{}, strings.Join(names, string([]byte{o.Format.Separator}))...), len(names)
	}
}

var (
	errNoName    = errors.New("no column is named")
	errManyNames = errors.New("several columns are named")
)

// nameIndex finds columns by name: exactly, or else ignoring case and outer spaces.
type nameIndex struct {
	names         []string
	exact, folded map[string]int // several is -1
}

func newNameIndex(names []string) *nameIndex {
	index := &nameIndex{names, make(map[string]int, len(names)), make(map[string]int, len(names))}
	note := func(columns map[string]int, name string, column int) {
		if _, seen := columns[name]; seen {
			column = -1
		}
		columns[name] = column
	}
	for column, name := range names {
		note(index.exact, name, column)
		note(index.folded, fold(name), column)
	}
	return index
}

func (n *nameIndex) find(name string) (int, error) {
	column, found := n.exact[name]
	if !found {
		column, found = n.folded[fold(name)]
	}
	switch {
	case !found:
		return 0, errNoName
	case column < 0:
		return column, errManyNames
	}
	return column, nil
}

// fold goes by way of upper case, which has one form for letters such as sigma.
func fold(name string) string { return strings.ToLower(strings.ToUpper(strings.TrimSpace(name))) }
