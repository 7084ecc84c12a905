package schema

import "fmt"

// MostUnited bounds a Union. Records whose keys are data would give each of theirs a column.
const MostUnited = 10_000

// ErrManyUnited refuses more.
var ErrManyUnited = fmt.Errorf("the inputs have more than %d different columns", MostUnited)

// Union collects the columns of several inputs, in order of first sight.
type Union struct {
	Columns []Column
	index   nameIndex
}

// Add takes the columns of one more input. A name is that of an earlier input by the usual rule.
func (u *Union) Add(columns []Column) error {
	if u.Columns == nil {
		u.Columns, u.index = append(u.Columns, columns...), *newNameIndex(columns)
		return nil
	}
	known, own := len(u.Columns), newNameIndex(columns)
	for _, column := range columns {
		i, found := u.index.find(column.Name)
		if found && i != several {
			// Of two that differ only by case, the earlier column belongs to the one that is spelled as it is.
			_, isSpelledSo := own.exact[u.Columns[i].Name]
			found = u.Columns[i].Name == column.Name || !isSpelledSo
		}
		switch {
		case !found:
			u.Columns = append(u.Columns, column)
		case i != several && !sameType(u.Columns[i], column):
			u.Columns[i] = Column{Name: u.Columns[i].Name}
		}
	}
	if len(u.Columns) == known {
		return nil
	}
	if len(u.Columns) > MostUnited {
		return ErrManyUnited
	}
	u.index = *newNameIndex(u.Columns)
	return nil
}

func sameType(a, b Column) bool {
	a.Name = b.Name
	return a == b
}
