package mrmap

import (
	"bytes"
	"slices"

	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// wordsStage makes a line of each word and a 1. No later stage can find fault with those, so it keeps no rows.
func wordsStage(separator byte) record.Stage {
	var finder wordFinder
	one := append(make([]byte, 0, memory.Padding), separator, '1', '\n')
	return func(in, out *record.Block) error {
		out.Data = finder.appendWords(out.Data, in.Data, one)
		return nil
	}
}

// wordsOf makes a line of each word of one field, followed by the selected fields. Its output can be
// thousands of times its input, so it stops and goes on.
type wordsOf struct {
	*selector
	column int
	finder wordFinder

	rows   []uint32
	next   int    // in rows
	text   []byte // what is left of the row before that
	suffix []byte
	fault  error
}

const wordsAtOnce = 2 * memory.MiB

func newWordsOf(s selection, column int) *wordsOf {
	w := &wordsOf{selector: s.newSelector(), column: column}
	w.need = max(w.need, column+1)
	return w
}

func (w *wordsOf) run(in, out *record.Block) error {
	more := func() bool { return w.next < len(w.rows) || len(w.text) > 0 }
	if !more() {
		w.rows, w.fault = w.filter(in, w.rows[:0])
		w.next = 0
	}
	for more() {
		if len(out.Data) > wordsAtOnce {
			return errMore
		}
		if len(w.text) == 0 {
			w.startRow(in.Origin.Format.Separator)
		}
		start, end := len(out.Data), pieceEnd(w.text, 1+wordsAtOnce/len(w.suffix))
		out.Data, w.text = w.finder.appendWords(out.Data, w.text[:end], w.suffix), w.text[end:]
		for range bytes.Count(out.Data[start:], []byte{'\n'}) {
			out.ParentRows = append(out.ParentRows, w.rows[w.next-1])
		}
	}
	return w.fault
}

func (w *wordsOf) startRow(separator byte) {
	row := int(w.rows[w.next])
	w.next++
	w.text, w.suffix = w.table.Field(row, w.column), w.suffix[:0]
	if w.fields != nil {
		w.suffix = w.fields.Append(append(w.suffix, separator), &w.table, row, separator)
	}
	w.suffix = slices.Grow(append(w.suffix, '\n'), memory.Padding)
}
