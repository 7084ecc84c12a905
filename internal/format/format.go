// Package format converts between the lines of fields that the tools work on and what people store: CSV, JSON
// Lines, logs and tables. A format is a file here, and a row of the table below.
package format

import (
	"slices"

	"mrtools/internal/record"
)

// The names that other packages need to know.
const (
	CSV     = "csv"
	JSON    = "json"
	Parquet = "parquet"
	Layout  = "log-format" // it is chosen by that option, not by name
)

type format struct {
	name       string
	newReader  func(Options) (Reader, error)                   // nil if it cannot be read
	newEncoder func(Options, *record.Origin) (*Encoder, error) // nil if it cannot be written
	aligned    bool                                            // what is written for one record depends on the others
}

var formats = []format{
	{name: CSV, newReader: newCSVReader, newEncoder: newCSVEncoder},
	{name: JSON, newReader: newJSONReader, newEncoder: newJSONEncoder},
	{name: "clf", newReader: newCLFReader},
	{name: "logfmt", newReader: newLogfmtReader},
	{name: "syslog", newReader: newSyslogReader},
	{name: Parquet, newReader: newParquetReader},
	{name: Layout, newReader: newLayoutReader},
	{name: "table", newEncoder: newTableEncoder, aligned: true},
	{name: "bars", newEncoder: newBarsEncoder, aligned: true},
}

func find(name string) format {
	return formats[slices.IndexFunc(formats, func(f format) bool { return f.name == name })]
}

// Names returns the values of --from, and those of --to.
func Names() (readable, writable []string) {
	for _, f := range formats {
		if f.newReader != nil && f.name != Layout {
			readable = append(readable, f.name)
		}
		if f.newEncoder != nil {
			writable = append(writable, f.name)
		}
	}
	return readable, writable
}

// Options are the formats of a job. With neither From nor To, lines are read and written as they are.
type Options struct {
	From, To  string
	LogFormat string // if From is Layout

	// Separator is -t, where that is not the separator of the tools' own lines: it is that of CSV, or else
	// that of an output with no To. It is "" if -t was not given.
	Separator string

	// Explode is the paths of arrays in JSON. Each element is read as a record, and stands in its array's place.
	Explode []string
}

// Reader turns an input's records into lines of TSV. One serves all inputs of a job.
type Reader interface {
	// Settle gives the first input its columns.
	Settle(first *record.Origin) error
	// NewStage is called once all fields have been looked up.
	NewStage() record.Stage
}

// NewReader returns nil if the input is lines of fields already.
func (o Options) NewReader() (Reader, error) {
	if o.From == "" {
		return nil, nil
	}
	return find(o.From).newReader(o)
}

// Syntax is a Reader whose records may span lines, and whose first record may be a header. Its stage gets the
// lines as they were stored, CRs included. Any other Reader names the fields itself.
type Syntax interface {
	// Start prepares to read an input. It reports whether the first line only said how, and is no record.
	Start(origin *record.Origin, firstLine []byte) (consumed bool)
	// WholeRecords returns the size of the records that end in some whole lines. continued says that the
	// first began before them. It is safe for concurrent use.
	WholeRecords(origin *record.Origin, lines []byte, continued bool) int
	// Unclosed describes a record that never ends.
	Unclosed() error
	// Convert returns one record as a line.
	Convert(origin *record.Origin, stored []byte, isHeader bool) ([]byte, error)
}

// Keyed is a Reader of records that name their own fields, so that only the whole input shows a misspelled name.
type Keyed interface {
	// Unseen returns the fields that were looked up but are in no record so far, and whether there was any record.
	Unseen() (names []string, anyRead bool)
	// IsRecord reports whether a line is well formed.
	IsRecord(line []byte) bool
	// FirstKeys returns the fields of the first record.
	FirstKeys() []string
}
