package mrwindow

import (
	"errors"
	"slices"
	"sync"

	"mrtools/internal/expr"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/selection"
)

// evaluation runs a part of the expressions on chunks, for any number of threads.
type evaluation struct {
	job     *job
	workers sync.Pool
}

// worker is an evaluator, with the scratch space of the thread that has borrowed it.
type worker struct {
	expr.StageEvaluator
	kept   []uint32
	writer *selection.Writer // only for the output
}

func (j *job) newEvaluation(newWorker func() *worker) *evaluation {
	e := &evaluation{job: j}
	e.workers.New = func() any { return newWorker() }
	return e
}

// borrow returns a worker for a chunk.
func (e *evaluation) borrow(c *chunk) *worker {
	if !c.isScanned {
		c.scan(e.job.first)
	}
	for i := range c.columns {
		c.columns[i].Texts.Data = slices.Grow(c.columns[i].Texts.Data, memory.Padding)
	}
	w, _ := e.workers.Get().(*worker)
	w.Hidden = c.columns
	return w
}

func (e *evaluation) giveBack(w *worker) { e.workers.Put(w) }

// settle is for a chunk's turn, after it has been evaluated.
func (e *evaluation) settle(c *chunk) error {
	e.job.addSkips(c.skips)
	c.skips = record.Skips{}
	return c.err
}

// textPerBatch is about how much a batch may make of results that its rows share.
const textPerBatch = 2 * memory.MiB

// run evaluates the first batch of some rows, and returns those that are kept and those that are left. A failure
// is left in the chunk.
func (e *evaluation) run(w *worker, c *chunk, rows []uint32) (kept, rest []uint32) {
	count := min(len(rows), 1+textPerBatch/(c.longest+1))
	origin, firstLine := e.job.first, int64(0)
	if e.job.program.UsesPlaces() {
		count = c.neighbours(rows[:min(count, expr.BatchRows)])
		origin, firstLine = e.job.files.origin(c.places[rows[0]]), c.places[rows[0]].line()-int64(rows[0])
	}
	var skips record.Skips
	c.origin = *origin
	c.origin.Changed = e.job.files.changed()
	if origin.Skips != nil {
		c.origin.Skips = &skips
	}
	c.block.FirstLine, c.block.Seq = firstLine, e.job.batches.Add(1)
	kept, rest, err := w.Run(&c.table, rows[:count])
	c.block.FirstLine = 0
	c.err = e.place(c, c.block.Settle(err))
	c.skips.Add(record.Skips{Count: skips.Count, First: e.place(c, skips.First)})
	return kept, rows[count-len(rest):]
}

// neighbours returns how many of the rows lie in the input as they do in the chunk.
func (c *chunk) neighbours(rows []uint32) int {
	for i, row := range rows {
		if c.places[row]-c.places[rows[0]] != place(row-rows[0]) {
			return i
		}
	}
	return len(rows)
}

// place moves an error from a row of the chunk to its file and line.
func (e *evaluation) place(c *chunk, err error) error {
	if placed, ok := errors.AsType[*record.Error](err); ok {
		at := c.places[placed.Line]
		placed.File, placed.Line = e.job.files.origin(at).Name, at.line()
	}
	return err
}
