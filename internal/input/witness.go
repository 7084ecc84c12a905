package input

import (
	"sync"

	"mrtools/internal/record"
)

// Witness watches the reading of a stream that may be a piece of an input, though nothing says so: one that has come
// from mrrun or mrtail through another program. From what was Seen they can tell whether it was misread.
type Witness struct {
	Seen // so far

	mu    sync.Mutex
	first *record.Origin
}

// Seen is what a Witness has seen.
type Seen struct {
	Names []byte `json:",omitempty"` // those that were taken from the stream's header or first record
	First []byte `json:",omitempty"` // the start of that record

	DroppedCRs bool `json:",omitempty"` // from the ends of lines
	LineBreaks bool `json:",omitempty"` // were within quoted values
}

// Report returns what has been seen.
func (w *Witness) Report() Seen {
	const mostFirst = 4 << 10
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.first != nil {
		w.Names, w.First = w.first.Heading(), w.first.First[:min(len(w.first.First), mostFirst)]
	}
	return w.Seen
}

// note does nothing on nil.
func (w *Witness) note(change func(*Witness)) {
	if w != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		change(w)
	}
}
