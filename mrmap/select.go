package mrmap

import (
	"mrtools/internal/expr"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/selection"
)

// outputAtOnce is about how much a stage makes before it passes that on, if its output can dwarf its input.
const outputAtOnce = 2 * memory.MiB

// choice is the records and fields to keep.
type choice struct {
	program *expr.Program
	fields  selection.Projection
	usesAll bool // a later stage looks at every field
}

// selector applies a choice for one thread, to a batch of rows at a time.
type selector struct {
	choice
	evaluator *expr.Evaluator
	writer    *selection.Writer
	table     record.Table
	accepted  []uint32
	waiting   []uint32 // of those, the ones that are not yet evaluated
	fault     error    // comes after all of them
}

func (c choice) newSelector() *selector {
	evaluator := c.program.NewEvaluator()
	return &selector{choice: c, evaluator: evaluator, writer: c.fields.NewWriter(evaluator)}
}

func (s *selector) start(block *record.Block) {
	if s.usesAll {
		s.table.ScanAll(block, s.program.Need())
	} else {
		s.table.Scan(block, s.program.Need())
	}
	s.accepted, s.fault = s.table.AppendAccepted(s.accepted[:0])
	s.waiting = s.accepted
}

// next returns the rows of the next batch that pass the filters.
func (s *selector) next() (rows []uint32) {
	var earlier error
	if rows, s.waiting, earlier = s.evaluator.Run(&s.table, s.waiting); earlier != nil {
		s.fault = earlier
	}
	return rows
}

func (c choice) newStage() record.Stage {
	sel := c.newSelector()
	return func(in, out *record.Block) error {
		if len(sel.waiting) == 0 {
			sel.start(in)
		}
		for len(sel.waiting) > 0 {
			if len(out.Data) > outputAtOnce {
				return errMore
			}
			rows := sel.next()
			out.ParentRows = append(out.ParentRows, rows...)
			out.Data = sel.writer.Append(out.Data, &sel.table, rows)
		}
		return sel.fault
	}
}
