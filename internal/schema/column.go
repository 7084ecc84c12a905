package schema

// Column is a field that every record has a place for.
type Column struct {
	Name string
	Type Type
	Role Role
	// Stored is its type in Parquet, as --types spells it, if it came from there.
	Stored string `json:",omitempty"`
}

// IsStoredText reports whether the column is one of Parquet's that may hold both nulls and empty texts.
func (c Column) IsStoredText() bool {
	return c.Type == Text && (c.Stored == "text" || c.Stored == "binary")
}

// Role is what a column is to a format that nests.
type Role uint8

// The roles.
const (
	Member   Role = iota // it is written under its name; beside a Record, not at all
	Patch                // it replaces or adds the member of its name in the line's Record
	Removal              // that member is left out. Such a column has no field, and comes after all that do
	Spelling             // unless it is empty, it is the Member of its name in JSON's own spelling
	Hidden               // it is only for comparing, and is not written. Such columns come last
)

// Type is what a column's values are known to be. Every value is text in a line; the type says what that text stands for.
type Type uint8

// The types. States store them by their order, so new ones go last.
const (
	Unknown Type = iota // as TSV, CSV and logs have them: a plain number is a number, and all else is text
	Text                // even if it looks like a number
	Literal             // as Unknown, but true, false, an array and an object stand for themselves, and empty for null
	JSON                // a value in JSON's own spelling; empty is null
	Record              // a whole JSON object as it was stored
	Number              // empty is null
	Time                // an instant or a date, in a spelling that needs no format
)

// Untyped returns columns of these names.
func Untyped(names ...string) []Column {
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i].Name = name
	}
	return columns
}

// Typed returns columns of these names and types. Either list may be the shorter.
func Typed(names []string, types []Type) []Column {
	columns := append(Untyped(names...), make([]Column, max(0, len(types)-len(names)))...)
	for i, t := range types {
		columns[i].Type = t
	}
	return columns
}
