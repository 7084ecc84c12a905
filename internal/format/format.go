// Package format converts between the lines of fields that the tools work on and what people store: CSV, JSON
// Lines, logs and tables. A format is a file here, and a row of the table below. No other package names one: they
// ask for its Traits.
package format

import (
	"mrtools/internal/record"
)

// Traits are what other packages may know of a format.
type Traits struct {
	// Quotes says that fields stand between separators, which -t chooses, and in quotes where they must. So a record
	// may span lines, whose CRs are part of it.
	Quotes bool
	// NamesFields says that the names are the format's own, and on no header line.
	NamesFields bool
	// Keyed says that each record names its own fields, so they have no positions.
	Keyed bool
	// Directed says that a line is read as the last record.FieldsDirective before it says, so no reader may seek past one.
	Directed bool
	// Nests says that values have types, and may be arrays and objects. They keep both when the format is read and written.
	Nests bool
	// Binary says that the stored bytes are no text, and have no lines.
	Binary bool
	// Sheets says that the stored bytes are a workbook, of which package source makes lines of TSV.
	Sheets bool
	// Whole says that what is written for a record depends on the others, so outputs cannot be joined or cut.
	Whole bool
	// Typed says that each column is stored with one type, which --types may set.
	Typed bool
	// NeedsNames says that what is written is a table for other programs, in which a column must have a name.
	NeedsNames bool
	// NeedsUTF8 says that no other bytes can be written.
	NeedsUTF8 bool

	TimeField string // the field of a log that holds each record's time
}

type format struct {
	name string
	Traits
	newReader  func(Options) (Reader, error)                   // nil if it cannot be read
	newEncoder func(Options, *record.Origin) (*Encoder, error) // nil if it cannot be written
}

// The formats that are chosen otherwise than by --from and --to.
const (
	csvName      = "csv"
	jsonName     = "json"
	markdownName = "markdown"
	layoutName   = "log-format"
	parquetName  = "parquet"
	xlsxName     = "xlsx"
)

var logTraits = Traits{NamesFields: true, TimeField: "time"}

var formats = []format{
	{csvName, Traits{Quotes: true}, newCSVReader, newCSVEncoder},
	{jsonName, Traits{NamesFields: true, Keyed: true, Nests: true, NeedsUTF8: true}, newJSONReader, newJSONEncoder},
	{"clf", logTraits, newCLFReader, nil},
	{"logfmt", Traits{NamesFields: true, Keyed: true}, newLogfmtReader, nil},
	{"syslog", logTraits, newSyslogReader, nil},
	{"rfc5424", logTraits, newRFC5424Reader, nil},
	{"cri", logTraits, newCRIReader, nil},
	{"w3c", Traits{NamesFields: true, Keyed: true, Directed: true, TimeField: w3cTimestamp}, newW3CReader, nil},
	{parquetName, Traits{NamesFields: true, Binary: true, Whole: true, Typed: true, NeedsNames: true}, newParquetReader, newParquetEncoder},
	{xlsxName, Traits{Sheets: true, Whole: true, NeedsNames: true}, newSheetReader, newSheetEncoder},
	{layoutName, logTraits, newLayoutReader, nil},
	{"table", Traits{Whole: true}, nil, newTableEncoder},
	{"bars", Traits{Whole: true}, nil, newBarsEncoder},
	{markdownName, Traits{Whole: true, NeedsNames: true}, nil, newMarkdownEncoder},
}

// find returns the zero format for "", which is the tools' own lines.
func find(name string) *format {
	for i := range formats {
		if formats[i].name == name {
			return &formats[i]
		}
	}
	return &plainLines
}

// plainLines has no name, and no traits.
var plainLines format

// Names returns the values of --from, and those of --to.
func Names() (readable, writable []string) {
	for _, f := range formats {
		if f.newReader != nil && f.name != layoutName {
			readable = append(readable, f.name)
		}
		if f.newEncoder != nil {
			writable = append(writable, f.name)
		}
	}
	return readable, writable
}

// MrcatNames returns those of the formats for which a tool may call mrcat.
func MrcatNames() (names []string) {
	for _, f := range formats {
		if f.isBinary() {
			names = append(names, f.name)
		}
	}
	return names
}

// BinaryNames returns those of the Binary formats that can be read.
func BinaryNames() (names []string) {
	for _, f := range formats {
		if f.Binary && f.newReader != nil {
			names = append(names, f.name)
		}
	}
	return names
}
