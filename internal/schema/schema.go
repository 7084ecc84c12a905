// Package schema owns the columns of an input or an output: their names and types, the one rule by which a user's
// word finds one (resolve.go), and which of them a job's lines hold (project.go).
//
// The declared columns are those that the user names and counts. In TSV and CSV the lines hold just these. Other
// formats make only the fields that the job has chosen, so the two are told apart throughout.
package schema

import "sync"

// Layout says how the lines' fields relate to the declared columns.
type Layout uint8

// The layouts.
const (
	// Stored lines hold every declared column. A format may leave those empty that are not Wanted.
	Stored Layout = iota
	// Selected lines hold the declared columns that were chosen, in that order.
	Selected
	// Keyed lines do too, but records name their own fields. So every word is a name, even a number, and any name
	// may be chosen. The declared columns are only those of the first record.
	Keyed
)

// Schema is the columns of some lines. The zero value has none. All fields are chosen before the first line is
// made; from then on it does not change, and may be copied and shared.
type Schema struct {
	// Use notes what is chosen, if it is not nil. All inputs of a job share one.
	Use *Use

	layout   Layout
	declared []Column
	index    func() *nameIndex // of declared; nil if they have no names
	width    int
	members  []Column
	projection
}

// Declare gives the schema named columns.
func (s *Schema) Declare(layout Layout, columns []Column) {
	*s = Schema{Use: s.Use, layout: layout, declared: columns, width: len(columns)}
	if len(columns) > 0 || layout != Stored {
		s.index = sync.OnceValue(func() *nameIndex { return newNameIndex(columns) })
	}
}

// DeclareKeyed is Declare for the keys of a first record, which may have none, or be bad.
func (s *Schema) DeclareKeyed(keys []Column, hasRecord bool) {
	s.Declare(Keyed, keys)
	if hasRecord {
		s.width = max(s.width, 1)
	}
}

// DeclareUnnamed gives the schema columns that are only counted. Those beyond types are Unknown.
func (s *Schema) DeclareUnnamed(width int, types ...Type) {
	*s = Schema{Use: s.Use, declared: Typed(nil, types), width: width}
}

// Declared returns the columns that the user names and counts. They must not be changed.
func (s *Schema) Declared() []Column {
	if s.index == nil {
		return nil
	}
	return s.declared
}

// DeclaredWidth returns their number, also if they have no names.
func (s *Schema) DeclaredWidth() int { return s.width }

// IsKeyed reports whether records name their own fields.
func (s *Schema) IsKeyed() bool { return s.layout == Keyed }

// IsProjected reports whether the lines hold only what has been chosen.
func (s *Schema) IsProjected() bool { return s.layout != Stored }

// IsBlank reports whether nothing tells the columns: there is neither a line nor a format that has names.
func (s *Schema) IsBlank() bool { return s.width == 0 && s.index == nil }

// Width returns how many fields a line has, or 0 if the input has no line to tell.
func (s *Schema) Width() int {
	if s.IsProjected() {
		return max(len(s.columns), min(s.width, 1)) // with nothing chosen, a record is an empty line
	}
	return s.width
}

// IsNamed reports whether the lines' fields have names.
func (s *Schema) IsNamed() bool { return s.index != nil && len(s.Columns()) > 0 }

// Columns returns those of the lines, as far as they have names or types. They must not be changed.
func (s *Schema) Columns() []Column {
	if s.IsProjected() {
		return s.columns
	}
	return s.declared
}

// Column returns one of the lines' columns. Those past the last have no name, and an Unknown type.
func (s *Schema) Column(i int) Column {
	if columns := s.Columns(); i < len(columns) {
		return columns[i]
	}
	return Column{}
}

// Names returns those of the lines' fields, or nil.
func (s *Schema) Names() (names []string) {
	if s.IsNamed() {
		for _, column := range s.Columns() {
			names = append(names, column.Name)
		}
	}
	return names
}

// Types returns those of the lines' fields, or nil if none is known.
func (s *Schema) Types() (types []Type) {
	anyKnown := false
	for _, column := range s.Columns() {
		types, anyKnown = append(types, column.Type), anyKnown || column.Type != Unknown
	}
	if !anyKnown {
		return nil
	}
	return types
}

// Layout returns how the lines' fields relate to the declared columns.
func (s *Schema) Layout() Layout { return s.layout }
