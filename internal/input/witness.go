package input

import (
	"sync"

	"mrtools/internal/record"
)

// Witness watches the reading of a stream that may be a piece of an input, though nothing says so: one that has come
// from mrrun or mrtail through another program. From what was Seen they can tell whether it was misread.
type Witness struct {
	Seen // so far

	mu      sync.Mutex
	first   *record.Origin
	options *Options
	rows    Widths // of all that were not blank
	blank   bool   // a row was
}

// Seen is what a Witness has seen.
type Seen struct {
	Names []byte `json:",omitempty"` // those that were taken from the stream's header or first record
	First []byte `json:",omitempty"` // the start of that record

	DroppedCRs bool `json:",omitempty"` // from the ends of lines
	LineBreaks bool `json:",omitempty"` // were within quoted values
	Marked     bool `json:",omitempty"` // a byte order mark at the start was dropped, and settled the encoding

	// Of fields with no names: the number of columns that was taken from the first record, and that of any record.
	Width, AnyWidth Widths `json:",omitzero"`
}

// Widths are the numbers of columns that a tool has, or might have, assumed for the pieces of an input.
type Widths struct {
	Least, Most int // 0 if it has assumed none

	Blanks bool `json:",omitempty"` // it met blank lines, which are records only in a single column
	Pads   bool `json:",omitempty"` // it fills rows up to that number, and passes them on
}

// With returns the Widths of both.
func (w Widths) With(other Widths) Widths {
	if w.Least == 0 || other.Least > 0 && other.Least < w.Least {
		w.Least = other.Least
	}
	return Widths{w.Least, max(w.Most, other.Most), w.Blanks || other.Blanks, w.Pads || other.Pads}
}

// Conflict reports whether the pieces were read in different ways.
func (w Widths) Conflict() bool {
	paddedOtherwise := w.Pads && w.Least < w.Most
	skippedOnlySomeBlanks := w.Blanks && w.Least == 1 && w.Most > 1
	return paddedOtherwise || skippedOnlySomeBlanks
}

// Report returns what has been seen.
func (w *Witness) Report() Seen {
	const mostFirst = 4 << 10
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.first != nil {
		w.Names, w.First = w.first.Heading(), w.first.First[:min(len(w.first.First), mostFirst)]
	}
	if w.first != nil && w.first.Watch != nil && w.first.Width() > 0 {
		movesLines, use := w.options.Needs == WholeRecords, w.first.Use
		passesAll := w.options.Needs != ChosenFields || use.All || use.Chosen.IsOpen() || len(use.Chosen) == 0
		w.Width = Widths{w.first.Width(), w.first.Width(), w.blank && !movesLines, w.options.Pad && passesAll}
		w.AnyWidth = w.Width.With(w.rows)
	}
	return w.Seen
}

func (w *Witness) watchRows(t *record.Table) {
	least, most, blank := t.Widths()
	w.note(func(w *Witness) {
		w.rows, w.blank = w.rows.With(Widths{Least: least, Most: most}), w.blank || blank
	})
}

// note does nothing on nil.
func (w *Witness) note(change func(*Witness)) {
	if w != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		change(w)
	}
}
