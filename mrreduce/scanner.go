package mrreduce

import (
	"cmp"
	"slices"

	"mrtools/internal/expr"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/schema"
	"mrtools/internal/vector"
)

// scanner finds the records of blocks, and runs the expressions on them. Each thread needs its own.
type scanner struct {
	fields    *fields
	table     record.Table
	evaluator *expr.Evaluator
	accepted  []uint32
}

func newScanner(f *fields) *scanner { return &scanner{fields: f, evaluator: f.program.NewEvaluator()} }

// eachBatch passes on the rows of the records that are kept, a few hundred at a time. Those before a bad
// record come before its error, since they may have an earlier one.
func (s *scanner) eachBatch(block *record.Block, use func(rows []uint32) error) error {
	if block.Vectors != nil {
		s.table.Block = block
		for {
			rows, err := block.Vectors.Next()
			if len(rows) == 0 {
				return err
			} else if err := s.evaluate(rows, use); err != nil {
				return err
			}
		}
	}
	if s.fields.isOpen {
		s.table.ScanAll(block, s.fields.program.Need())
	} else {
		s.table.Scan(block, s.fields.program.Need())
	}
	var badRow error
	s.accepted, badRow = s.table.AppendAccepted(s.accepted[:0])
	return cmp.Or(s.evaluate(s.accepted, use), badRow)
}

func (s *scanner) evaluate(rows []uint32, use func(rows []uint32) error) error {
	for len(rows) > 0 {
		kept, later, badValue := s.evaluator.Run(&s.table, rows)
		if len(kept) > 0 {
			if err := use(kept); err != nil {
				return err
			}
		}
		if badValue != nil {
			return badValue
		}
		rows = later
	}
	return nil
}

// choice is some fields of a record, in order.
type choice []part

// part is a range of the input's fields, or one that --set has made.
type part struct {
	schema.Range
	computed bool
	handle   int // of a computed field's texts
}

// chooser gives a choice as one text for each row of a batch, with separators between its fields.
type chooser struct {
	*scanner
	choice choice
	parts  []expr.Texts
	spans  [][]expr.Span // for each part, and for the whole
	joined []byte
	stores []vector.Store // for each column, in a block of vectors
}

func newChooser(s *scanner, c choice) *chooser {
	h := &chooser{scanner: s, choice: c}
	for range len(c) + 1 {
		h.spans = append(h.spans, make([]expr.Span, expr.BatchRows))
	}
	return h
}

// texts is valid until the scanner's next batch.
func (h *chooser) texts(rows []uint32) expr.Texts {
	h.parts = h.parts[:0]
	for i, p := range h.choice {
		switch {
		case p.computed:
			h.parts = append(h.parts, *h.evaluator.Texts(p.handle))
		case h.table.Block.Vectors != nil:
			h.addVectors(rows, p.Range)
		default:
			h.parts = append(h.parts, h.locate(h.spans[i][:len(rows)], rows, p.Range))
		}
	}
	switch len(h.parts) {
	case 0:
		return expr.Texts{Data: noText, Spans: h.spans[0][:len(rows)]}
	case 1:
		return h.parts[0]
	}
	return h.join(h.spans[len(h.choice)][:len(rows)])
}

var noText = make([]byte, 0, memory.Padding)

func (h *chooser) addVectors(rows []uint32, fields schema.Range) {
	block := h.table.Block
	if fields.End == schema.Open {
		fields.End = block.Origin.Width()
	}
	for column := fields.First; column < fields.End; column++ {
		for len(h.stores) <= len(h.parts) {
			h.stores = append(h.stores, vector.Store{})
		}
		h.parts = append(h.parts, block.Vectors.Texts(column, rows, &h.stores[len(h.parts)]))
	}
}

func (h *chooser) locate(spans []expr.Span, rows []uint32, fields schema.Range) expr.Texts {
	starts, firsts := h.table.Starts, h.table.Rows
	if fields.End == schema.Open {
		for i, row := range rows[:len(spans)] {
			spans[i] = expr.Span{From: starts[int(firsts[row])+fields.First], To: starts[firsts[row+1]] - 1}
		}
	} else {
		for i, row := range rows[:len(spans)] {
			first := int(firsts[row])
			spans[i] = expr.Span{From: starts[first+fields.First], To: starts[first+fields.End] - 1}
		}
	}
	return expr.Texts{Data: h.table.Data, Spans: spans}
}

func (h *chooser) join(spans []expr.Span) expr.Texts {
	joined, separator := h.joined[:0], h.table.Block.Origin.Format.Separator
	for i := range spans {
		start := len(joined)
		for p := range h.parts {
			// An open range that starts past a row's end has no field, and ends before its start.
			if span := h.parts[p].Spans[i]; span.From <= span.To {
				joined = append(vector.AppendSpan(joined, h.parts[p].Data, span), separator)
			}
		}
		spans[i] = expr.Span{From: uint32(start), To: uint32(len(joined) - 1)}
	}
	h.joined = slices.Grow(joined, memory.Padding)
	return expr.Texts{Data: h.joined, Spans: spans}
}
