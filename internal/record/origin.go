package record

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"mrtools/internal/schema"
)

// Origin is one input: what all of its blocks have in common. It is settled once, from the input's first lines.
type Origin struct {
	Name   string
	Format Format
	schema.Schema
	Dialect
	Head

	// Skips receives the bad records under --skip-bad. If it is nil, a bad record is an error.
	Skips *Skips

	// Watch, if not nil, is shown each block whose fields have been found.
	Watch func(*Table)
}

// Dialect is how an input spells its values.
type Dialect struct {
	Raw       bool // quotes and the width of rows are not checked
	Delimiter byte // between the fields of CSV, as it is stored
	Spaced    bool // the header of that CSV has a space after each, so such spaces belong to no value
	Nulls     Nulls

	MarksEmpty bool // see QuotedEmpty
}

// Head is the start of an input. It places faults, and tells their likely causes.
type Head struct {
	HeaderLine []byte // without a terminator; nil if the fields have no names, or the format gives them
	First      []byte // the first line after the header that is not blank; nil if there is none
	Below      []byte // the first bytes after the header, as far as they had arrived
	Directive  []byte // the last FieldsDirective above the first record, in a format that has them
	Skipped    int64  // lines up to the end of the header

	Changed time.Time // when a regular file was last written; zero for any other input

	// Gap is added to Skipped to give the number of the line before the first block. It is 0 unless only a
	// piece of the input is read.
	Gap int64
	// FirstAt is the number of the line of First, or 0 in a piece that starts after it.
	FirstAt int64

	// TimeField is the field with each record's time, if the format has one.
	TimeField string

	// Convert, if not nil, makes a line of First, which is then in a format that names its own fields.
	Convert func(stored []byte) []byte
	// Rewriting, if not nil, returns the options with which mrmap reads this input and writes its like.
	Rewriting func() []string
	// NameRemedy, if not nil, is the format's advice on a name that it does not have.
	NameRemedy func(name string) string
}

// Made describes lines that a stage makes, with named columns.
func Made(columns []schema.Column, separator byte) *Origin {
	made := &Origin{Format: Format{Separator: separator, Terminator: '\n'}, Dialect: Dialect{Raw: true}}
	made.Declare(schema.Stored, columns)
	return made
}

// MadeUnnamed is Made for lines whose fields have no names, and perhaps types.
func MadeUnnamed(separator byte, types ...schema.Type) *Origin {
	made := Made(nil, separator)
	made.DeclareUnnamed(0, types...)
	return made
}

// Headed describes lines below a header. A nil header gives them no names.
func Headed(name string, format Format, header []byte) *Origin {
	o := &Origin{Name: name, Format: format}
	if header != nil {
		o.SetHeader(header)
		o.Skipped = 1
	}
	return o
}

// SetHeader takes the names of the columns from a line, which it keeps.
func (o *Origin) SetHeader(line []byte) {
	var columns []schema.Column
	for _, name := range o.Format.Split(line) {
		columns = append(columns, schema.Column{Name: string(name)})
	}
	o.HeaderLine = line
	o.Declare(schema.Stored, columns)
}

// Heading returns the line that names the fields, without a terminator, or nil if they have no names.
func (o *Origin) Heading() []byte {
	if o.HeaderLine != nil || !o.IsNamed() {
		return o.HeaderLine
	}
	return append([]byte{}, strings.Join(o.Names(), string([]byte{o.Format.Separator}))...)
}

// Redeclare gives the input other columns in the place of those that it has named, before any is chosen.
func (o *Origin) Redeclare(columns []schema.Column) {
	o.Declare(o.Layout(), columns)
	if o.HeaderLine != nil {
		o.HeaderLine = Made(columns, o.Format.Separator).Heading()
	}
}

// FirstLine returns the first record with the fields that have been chosen so far, or nil.
func (o *Origin) FirstLine() []byte {
	if o.Convert != nil {
		return o.Convert(o.First)
	}
	return o.First
}

// FirstValue returns a column's value in that record, or nil.
func (o *Origin) FirstValue(column int) []byte {
	if values := o.Format.Split(o.FirstLine()); column < len(values) {
		return values[column]
	}
	return nil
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
