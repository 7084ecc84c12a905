package mrsort

import (
	"bytes"
	"cmp"
	"sync/atomic"

	"mrtools/internal/hint"
	"mrtools/internal/key"
	"mrtools/internal/record"
)

// separatorWatch catches a key past field 1 in input with no TAB at all. Users of sort expect blanks
// to separate fields, and would get whole-line order without a word.
type separatorWatch struct {
	first *record.Origin
	field int
	clear atomic.Bool // a TAB was seen, or none is needed
	lines atomic.Bool
}

func watchSeparator(config Config, parts []key.Part, first *record.Origin) *separatorWatch {
	w := &separatorWatch{first: first}
	for _, part := range parts {
		w.field = max(w.field, part.StartField)
	}
	w.clear.Store(w.field == 0 || config.SeparatorGiven || config.Input.Format.Blanks || config.Input.Header || config.Input.From != "")
	return w
}

func (w *separatorWatch) look(block *record.Block) {
	if !w.clear.Load() && len(block.Data) > 0 {
		w.lines.Store(true)
		if bytes.IndexByte(block.Data, '\t') >= 0 {
			w.clear.Store(true)
		}
	}
}

// verdict is final once all blocks have been looked at.
func (w *separatorWatch) verdict() error {
	if w.clear.Load() || !w.lines.Load() {
		return nil
	}
	remedy := cmp.Or(w.first.SeparatorRemedy(w.first.First), "name the separator with -t, or use -w to split at blanks")
	return &record.Error{File: w.first.Name, Line: w.first.Skipped + 1, Err: hint.Errorf(remedy, "a key is in field %d, but no line holds a TAB", w.field+1)}
}
