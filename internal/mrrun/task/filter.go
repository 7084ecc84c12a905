package task

import (
	"cmp"
	"slices"

	"mrtools/internal/expr"
	"mrtools/internal/key"
	"mrtools/internal/memory"
	"mrtools/internal/mrrun/job"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// sieve is the tests that records must pass before a step's work sees them.
type sieve struct {
	period *expr.Program // nil without --since and --until
	exact  []key.Part    // the keys of --sort that must be numbers or times
}

// compileFilter returns nil if there is nothing to test.
func compileFilter(filter job.Filter, origin *record.Origin) (*expr.Program, error) {
	options, err := filter.Options()
	if err != nil || options.IsZero() || origin.IsBlank() {
		return nil, err
	}
	return expr.Compile(options, origin)
}

// sifted has one thread's work see only the records that pass.
func sifted[T any](s sieve, work pipeline.Work[T]) pipeline.Work[T] {
	if len(s.exact) > 0 {
		work = onRows(sortableRows(s.exact), work)
	}
	if s.period != nil {
		work = onRows(passingRows(s.period), work)
	}
	return work
}

// rowChooser passes some rows of a block to keep, up to the first that is bad input.
type rowChooser func(block *record.Block, keep func(line []byte, row int)) error

func onRows[T any](choose rowChooser, work pipeline.Work[T]) pipeline.Work[T] {
	good := new(record.Block)
	keep := func(line []byte, row int) { good.EndLine(append(good.Data, line...), row) }
	return func(block *record.Block, result *T) error {
		*good = record.Block{Origin: block.Origin, Parent: block, Data: good.Data[:0], ParentRows: good.ParentRows[:0]}
		fault := choose(block, keep)
		good.Data = slices.Grow(good.Data, 2*memory.Padding)
		return cmp.Or(work(good, result), fault)
	}
}

// sortableRows chooses the records that a reducer can sort.
func sortableRows(exact []key.Part) rowChooser {
	encoder := key.NewEncoder(exact, true)
	var encoded []byte
	return func(block *record.Block, keep func([]byte, int)) (fault error) {
		table := encoder.Scan(block)
		for row := 0; row < table.Len() && fault == nil; row++ {
			var ok bool
			if encoded, ok, fault = encoder.Append(encoded[:0], row); ok {
				keep(table.Line(row), row)
			}
		}
		return fault
	}
}

func passingRows(program *expr.Program) rowChooser {
	evaluator := program.NewEvaluator()
	var table record.Table
	var accepted []uint32
	return func(block *record.Block, keep func([]byte, int)) (fault error) {
		table.Scan(block, program.Need())
		accepted, fault = table.AppendAccepted(accepted[:0])
		for waiting := accepted; len(waiting) > 0; {
			passed, rest, earlier := evaluator.Run(&table, waiting)
			for _, row := range passed {
				keep(table.Original(int(row)), int(row))
			}
			waiting, fault = rest, cmp.Or(earlier, fault)
		}
		return fault
	}
}
