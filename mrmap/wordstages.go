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
	handle int // of the field, in the program
	finder wordFinder

	rows   []uint32 // of the batch at hand
	place  int      // of the next in rows
	text   []byte   // what is left of the row before that
	suffix []byte
}

func (w *wordsOf) more() bool { return len(w.text) > 0 || w.place < len(w.rows) || len(w.waiting) > 0 }

func (w *wordsOf) run(in, out *record.Block) error {
	if !w.more() {
		w.start(in)
	}
	for w.more() {
		switch {
		case len(out.Data) > outputAtOnce:
			return errMore
		case len(w.text) > 0:
			w.writeWords(out)
		case w.place < len(w.rows):
			w.startRow(in.Origin.Format.Separator)
		default:
			w.rows, w.place = w.next(), 0
		}
	}
	return w.fault
}

func (w *wordsOf) startRow(separator byte) {
	w.text, w.suffix = w.evaluator.Texts(w.handle).At(w.place), append(w.suffix[:0], '\n')
	w.place++
	if w.fields.HasFields() {
		w.suffix[0] = separator
		w.suffix = w.writer.AppendFrom(w.suffix, &w.table, w.rows[:w.place], w.place-1)
	}
	w.suffix = slices.Grow(w.suffix, memory.Padding)
}

func (w *wordsOf) writeWords(out *record.Block) {
	start, end := len(out.Data), pieceEnd(w.text, 1+outputAtOnce/len(w.suffix))
	out.Data, w.text = w.finder.appendWords(out.Data, w.text[:end], w.suffix), w.text[end:]
	for range bytes.Count(out.Data[start:], []byte{'\n'}) {
		out.ParentRows = append(out.ParentRows, w.rows[w.place-1])
	}
}
