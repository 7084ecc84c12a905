package expr

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/window"
)

// BatchRows is the most rows that are evaluated together. The values of a few steps then fit the first cache.
const BatchRows = 512

// Limits on the text that functions make. A batch that makes more is halved, so only a single record can fail.
const (
	batchRoom  = 4 * memory.MiB
	recordRoom = 16 * memory.MiB // and lineCopies times the record's length
	lineCopies = 8
)

// Evaluator runs a program. Each thread needs its own.
type Evaluator struct {
	origin  *record.Origin
	zone    *time.Location
	now     time.Time
	steps   []func()
	all     *scope
	kept    *scope // has passed the filters, and has no fault
	outputs []*vector
	size    int     // of the next batch
	scales  []int64 // scratch for reading numbers

	// Of the batch at hand.
	table  *record.Table
	room   int // for text; negative once it has run out
	faults []fault
	stop   error
}

// fault is a bad record. The steps go on with an empty value for it, and only its first fault counts.
type fault struct {
	row      uint32
	describe func() error // most records that --skip-bad leaves out need no message
	isFatal  bool         // the record is good, and the command is at fault
}

// step is one node in one scope.
type step struct {
	*Evaluator
	node     *node
	scope    *scope
	branches [2]*scope // of a choice; the first is also where the second test of an and or an or runs
	in       []*vector
	out      vector
	store    store
}

// NewEvaluator returns an evaluator of the outputs that have been declared.
func (p *Program) NewEvaluator() *Evaluator {
	e := &Evaluator{origin: p.origin, zone: p.zone, now: p.now, size: BatchRows}
	b := newBuilder(e, math.MaxInt)
	if p.exactWidth {
		e.steps = append(e.steps, e.checkWidths)
	}
	b.addActions(p.actions)
	for _, output := range p.outputs {
		e.outputs = append(e.outputs, b.vector(output, b.top))
	}
	e.kept = newScope(b.top)
	var store scopeStore
	e.steps = append(e.steps, func() { e.dropFaults(&store) })
	for i, output := range p.outputs {
		s := &step{node: output, scope: e.kept, in: []*vector{e.outputs[i]}}
		e.steps, e.outputs[i] = append(e.steps, func() { gather(s) }), &s.out
	}
	return e
}

// Run evaluates the first batch of rows, which are ascending, and returns the rest. kept are the rows that pass
// the filters; bad ones have been rejected. If that gives an error, kept are those before it.
// They and the outputs are valid until the next call.
func (e *Evaluator) Run(t *record.Table, rows []uint32) (kept, rest []uint32, err error) {
	e.table = t
	for count := min(len(rows), e.size); ; count = (count + 1) / 2 {
		e.all.rows, e.room = rows[:count], batchRoom
		if count == 1 {
			e.room = recordRoom + lineCopies*len(t.Line(int(rows[0])))
		}
		limit := e.room
		if e.runSteps() {
			if limit-e.room < batchRoom/4 {
				e.size = min(2*e.size, BatchRows)
			}
			if e.stop != nil {
				return e.kept.rows, nil, e.stop
			}
			return e.kept.rows, rows[count:], nil
		}
		if count == 1 {
			e.all.rows = nil
			e.runSteps()
			return nil, nil, t.Block.At(int(rows[0]),
				fmt.Errorf("the expressions make more text from this record than %d MiB and %d times its length", recordRoom/memory.MiB, lineCopies))
		}
		e.size = (count + 1) / 2
	}
}

// runSteps reports whether there was room for all text.
func (e *Evaluator) runSteps() bool {
	e.faults, e.stop, e.room = e.faults[:0], nil, max(e.room, 0)
	for _, run := range e.steps {
		if run(); e.room < 0 {
			return false
		}
	}
	return true
}

// Numbers returns an output, with a value for each row that Run kept.
func (e *Evaluator) Numbers(handle int) *Numbers { return &e.outputs[handle].numbers }

// Texts returns an output, with a value for each row that Run kept.
func (e *Evaluator) Texts(handle int) *Texts { return &e.outputs[handle].texts }

func (e *Evaluator) checkWidths() {
	for _, row := range e.all.rows {
		if width := e.table.Width(int(row)); width != e.origin.Columns && e.origin.Columns > 0 {
			e.faults = append(e.faults, fault{row: row, describe: func() error {
				return hint.Errorf("give the added field a name, and refer to it by that",
					"the line has %d fields and the first has %d, so the number of an added field is unclear", width, e.origin.Columns)
			}})
		}
	}
}

// dropFaults rejects the bad records, in order, and leaves them out of the last scope.
func (e *Evaluator) dropFaults(store *scopeStore) {
	live := e.kept.parent.rows
	if e.kept.rows = live; len(e.faults) == 0 {
		return
	}
	slices.SortStableFunc(e.faults, func(a, b fault) int { return cmp.Compare(a.row, b.row) })
	e.faults = slices.CompactFunc(e.faults, func(a, b fault) bool { return a.row == b.row })
	var good [BatchRows]uint8
	for i := range live {
		good[i] = 1
	}
	for _, f := range e.faults {
		if f.isFatal {
			e.stop = e.table.Block.At(int(f.row), f.describe())
		} else {
			e.stop = e.table.Block.RejectFunc(int(f.row), f.describe)
		}
		place, isLive := slices.BinarySearch(live, f.row)
		if e.stop != nil {
			clear(good[place:])
			break
		} else if isLive {
			good[place] = 0
		}
	}
	e.kept.keep(store, good[:], 1)
}

// fail makes the step's row i a bad record. The cause reads on from the step's source.
func (s *step) fail(i int, cause error) {
	s.faults = append(s.faults, fault{row: s.scope.rows[i], describe: func() error {
		return hint.With(fmt.Errorf("%s %w", s.node.label, cause), cmp.Or(hint.Of(cause), "leave such records out with --if, or pass over them with if(test,a,b)"))
	}})
}

// failOnText is fail for a text, from one of the step's arguments, that cannot be read. remedy may be nil, or
// give "", if there is only the usual advice. It is told how the argument is spelled.
func (s *step) failOnText(i, arg int, cause error, remedy func(spelling string, text []byte) string) {
	row, from, text := s.scope.rows[i], s.node.args[arg], s.in[arg].texts.At(i)
	s.faults = append(s.faults, fault{row: row, isFatal: errors.Is(cause, window.ErrAmbiguous), describe: func() (err error) {
		spelling := from.label
		if from.isColumn {
			origin := s.table.Block.Origin
			spelling = spellField(fmt.Sprint(from.column + 1))
			if names := origin.Names(); from.column < len(names) && names[from.column] != "" && !isPosition(names[from.column]) {
				spelling = spellField(names[from.column])
			}
			err = origin.BadValue(s.table.Original(int(row)), from.column, text, cause)
		} else {
			err = fmt.Errorf("%s: %s %w", cmp.Or(spelling, s.node.label), record.Excerpt(text), cause)
			if err = hint.With(err, "leave such records out with --if or --skip-bad"); record.IsNullWord(text) {
				err = hint.With(err, "if it stands for a missing value, give --null "+hint.Quote(string(text)))
			}
		}
		if remedy != nil {
			err = hint.With(err, remedy(cmp.Or(spelling, s.node.label), text))
		}
		return err
	}})
}

// isMissing reports whether a text that could not be read counts as empty.
func (s *step) isMissing(text []byte) bool {
	return len(text) == 0 || record.IsBlank(text) || s.origin.Nulls.Has(text)
}
