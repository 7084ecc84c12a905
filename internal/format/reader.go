package format

import (
	"bytes"

	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// Reader turns an input's records into lines of TSV. One serves all inputs of a job.
type Reader interface {
	// Settle declares the first input's columns. The reader keeps it, to learn which of them are chosen.
	Settle(first *record.Origin) error
	// NewStage makes the fields that have been chosen so far.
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
// lines as they were stored, CRs included.
type Syntax interface {
	// Start prepares to read an input. It reports whether the first line only said how, and is no record.
	Start(origin *record.Origin, firstLine []byte) (consumed bool)
	// WholeRecords returns the size of the records that end in some whole lines, given those that began before
	// them, and which are then left open. It is safe for concurrent use.
	WholeRecords(origin *record.Origin, lines []byte, open Open) (size int, left Open)
	// Unclosed describes a record that never ends. It is nil if the end of the input ends a record.
	Unclosed() error
	// Convert returns one record as a line.
	Convert(origin *record.Origin, stored []byte, isHeader bool) ([]byte, error)
}

// Open says, in a way that a Syntax chooses, which records have begun and not ended. It is 0 if none has.
type Open uint8

// Keyed is a Reader of records that name their own fields, so that only the whole input shows a misspelled name.
type Keyed interface {
	// Unseen returns the fields that were looked up but are in no record so far, and whether there was any record.
	Unseen() (names []string, anyRead bool)
	// IsRecord reports whether a line is well formed.
	IsRecord(line []byte) bool
	// FirstKeys returns the fields of the first record.
	FirstKeys() []string
	// Keys passes those of a line to note. It is safe for concurrent use, and passes none if the line is bad.
	Keys(line []byte, note func(key []byte, isEmpty bool))
	// Unite has Settle take some keys for those of the first record.
	Unite(keys []string)
}

// blockOf returns a block of one record.
func blockOf(origin *record.Origin, stored []byte) *record.Block {
	data := append(make([]byte, 0, len(stored)+1+2*memory.Padding), bytes.TrimSuffix(stored, []byte{'\n'})...)
	return &record.Block{Origin: origin, Data: append(data, '\n')}
}

// converter returns an input's Convert.
func converter(newStage func() record.Stage) func(stored []byte) []byte {
	return func(stored []byte) []byte { return convertWith(newStage(), new(record.Origin), stored) }
}

// convertWith makes a line of one record. If that is bad, the result is nil, and the fault comes up again with its block.
func convertWith(stage record.Stage, origin *record.Origin, stored []byte) []byte {
	var out record.Block
	if stored == nil || stage(blockOf(origin, stored), &out) != nil {
		return nil
	}
	return bytes.TrimSuffix(out.Data, []byte{'\n'})
}
