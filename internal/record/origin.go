package record

import (
	"bytes"
	"slices"
)

// Origin is one input: what all of its blocks have in common. It is settled once, from the input's first lines.
type Origin struct {
	Name    string
	Format  Format
	Raw     bool
	Header  []byte // the names of the fields, without a terminator; nil if they have none
	First   []byte // the first line after the header that is not blank; nil if there is none
	Below   []byte // the first bytes after the header, as far as they had arrived; only for hints
	Columns int    // of the header, or else of First; 0 if there is neither
	Skipped int64  // lines up to the end of the header

	// Gap is added to Skipped to give the number of the line before the first block. It is 0 unless only a
	// piece of the input is read.
	Gap int64

	Delimiter byte   // between the fields of CSV, as it is stored
	Spaced    bool   // the header of that CSV has a space after each, so such spaces belong to no value
	Kinds     []Kind // by column; those that are missing are Untyped
	Nulls     Nulls

	// Rewriting is the options with which mrmap reads this input and writes its like; only for hints.
	Rewriting []string

	// Maker is set if the format makes only the fields that are looked up. A look-up may then add a column.
	Maker Maker
	// Use notes the look-ups, if it is not nil. All inputs of a job share one.
	Use *Use
	// Skips receives the bad records under --skip-bad. If it is nil, a bad record is an error.
	Skips *Skips
}

// Made describes lines that a stage makes. names is nil if the fields have none.
func Made(names []string, separator byte) *Origin {
	made := &Origin{Format: Format{Separator: separator, Terminator: '\n'}, Raw: true}
	made.SetNames(names)
	return made
}

// Kind says how a field is written as JSON.
type Kind uint8

// The kinds.
const (
	Untyped    Kind = iota // a plain number is a number, and all else a string
	Text                   // a string
	Literal                // as Untyped, but true, false, an array and an object stand for themselves
	JSON                   // a value in JSON's own spelling; empty is null
	JSONRecord             // a whole object as it was stored, which is written in place of the row
)

// Kind returns the kind of a column.
func (o *Origin) Kind(column int) Kind {
	if column < len(o.Kinds) {
		return o.Kinds[column]
	}
	return Untyped
}

// Maker is a format that makes the fields that are asked for. All are asked for before the first block is read.
type Maker interface {
	// Find returns the columns of a list. If they are only copied to the output, they may keep the format's spelling.
	Find(list string, copied bool) (List, error)
	// All returns the columns of a whole record, or nil if that is every column. unchanged says that the
	// record is written as it is, with no field added, set or left out.
	All(unchanged bool) (List, error)
	// AnyName reports whether every name is a field, even a number, as it is where records name their own.
	AnyName() bool
}

// Selector is a Maker that makes some of a known set of columns, in the order in which they are asked for.
type Selector interface {
	// Listed describes the whole set.
	Listed() *Origin
}

// Listed returns the origin whose columns the user names and counts. That is o, unless its Maker is a Selector.
func (o *Origin) Listed() *Origin {
	if selector, ok := o.Maker.(Selector); ok {
		return selector.Listed()
	}
	return o
}

// Use is what a job does with the columns of its inputs.
type Use struct {
	Chosen     List // by name or by position
	Compared   List // those of Chosen whose values matter, as keys' do, and are not only copied
	ByPosition bool // some were chosen by their numbers
	All        bool // every column is needed

	LineNumbers bool // each block must know its FirstLine as soon as it is loaded
	StoredLines bool // each block that was converted from another format must have Stored
}

// Note adds columns to those that are chosen. u may be nil.
func (u *Use) Note(columns List, compared bool) {
	if u == nil {
		return
	}
	u.Chosen = append(u.Chosen, columns...)
	if compared {
		u.Compared = append(u.Compared, columns...)
	}
}

// Nulls are the texts of --null, which count as empty where a number or a time is needed.
type Nulls struct {
	Texts     []string
	HasNumber bool // one is a number itself, so a field must be looked up before it is parsed, not after it has failed
}

// Has reports whether a field is one of the texts.
func (n *Nulls) Has(field []byte) bool {
	field = bytes.Trim(field, " ")
	return slices.ContainsFunc(n.Texts, func(text string) bool { return text == string(field) })
}
