package expr

import (
	"fmt"
	"math"
	"time"

	"mrtools/internal/decimal"
	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// BatchRows is the most rows that are evaluated together. The values of a few steps then fit the first cache.
const BatchRows = 512

// Limits on the text that functions make. A batch that makes more is halved, so only a single record can fail.
const (
	batchRoom  = 4 * memory.MiB
	recordRoom = 16 * memory.MiB // and lineCopies times the record's length
	lineCopies = 8
)

// Column is a value that a caller has worked out for each row of a table.
type Column struct {
	Texts   Texts
	Numbers []decimal.Number
	Empty   []bool
}

// Evaluator runs a program. Each thread needs its own.
type Evaluator struct {
	Hidden []Column // for the calls that were lifted

	origin  *record.Origin
	zone    *time.Location
	now     time.Time
	steps   []func()
	all     *scope
	kept    *scope // has passed the filters, and has no fault
	outputs []*result
	size    int     // of the next batch
	scales  []int64 // scratch for reading numbers

	slowRows int // how many have left a fast path; for tests

	// Of the batch at hand.
	table  *record.Table
	room   int // for text; negative once it has run out
	faults []fault
	order  []uint64 // the row and the index of each fault
	stop   error
}

// step is one node in one scope.
type step struct {
	*Evaluator
	node     *node
	scope    *scope
	branches [2]*scope // of a choice; the first is also where the second test of an and or an or runs
	in       []*result
	out      result
	store    store
}

// NewEvaluator returns an evaluator of the outputs that have been declared.
func (p *Program) NewEvaluator() *Evaluator { return p.newEvaluator(p.actions, p.outputs) }

func (p *Program) newEvaluator(actions []action, outputs []*node) *Evaluator {
	e := &Evaluator{origin: p.origin, zone: p.zone, now: p.now, size: BatchRows}
	b := newBuilder(e, math.MaxInt)
	b.expectsVectors = p.expectsVectors
	if p.exactWidth {
		e.steps = append(e.steps, e.checkWidths)
	}
	b.addActions(actions)
	for _, output := range outputs {
		e.outputs = append(e.outputs, b.vector(output, b.top))
	}
	e.kept = newScope(b.top)
	var store scopeStore
	e.steps = append(e.steps, func() { e.dropFaults(&store) })
	for i, output := range outputs {
		s := &step{node: output, scope: e.kept, in: []*result{e.outputs[i]}}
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
			e.room = recordRoom + lineCopies*len(t.Original(int(rows[0])))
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
		run()
		if e.room < 0 {
			return false
		}
	}
	return true
}

// Numbers returns an output, with a value for each row that Run kept.
func (e *Evaluator) Numbers(handle int) *Numbers { return &e.outputs[handle].numbers }

// Texts returns an output, with a value for each row that Run kept.
func (e *Evaluator) Texts(handle int) *Texts { return &e.outputs[handle].texts }
