package record

import "mrtools/internal/decimal"

// Condition is a filter that a tool has handed to a columnar reader, which then passes on only the rows that meet it.
type Condition struct {
	Columns []int        // all that it depends on
	AnyOf   []Comparison // it holds just where one of these does; nil unless it is that simple
	NewTest func() Test  // for one thread
}

// Test returns those rows of a block's Vectors that meet a condition, and rejects the bad ones. If that gives an
// error, kept are those before it. They last until the next call.
type Test func(block *Block, rows []uint32) (kept []uint32, err error)

// Comparison is a condition that orders its one column against a constant, which is all that statistics can decide.
// It never holds for an empty value, except that AsBytes that is the least text.
type Comparison struct {
	Less, Equal, Greater bool // the outcomes for which it holds
	As                   Reading
	Number               decimal.Number // the constant, AsNumbers or, in seconds since 1970, AsTimes
	Text                 string         // the constant, AsBytes
	Local                bool           // a time with no zone is not in UTC
}

// Reading is how a comparison reads its column.
type Reading uint8

// The readings.
const (
	AsNumbers Reading = iota
	AsTimes
	AsBytes
)
