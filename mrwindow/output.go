package mrwindow

import (
	"mrtools/internal/expr"
	"mrtools/internal/format"
	"mrtools/internal/selection"
)

// output is the last consumer. It evaluates what is left of the expressions, and writes the chosen fields.
type output struct {
	*evaluation
	sink *format.Sink
}

func (j *job) newOutput(fields selection.Projection, sink *format.Sink) *output {
	return &output{sink: sink, evaluation: j.newEvaluation(func() *worker {
		evaluator := j.program.NewEvaluator()
		return &worker{StageEvaluator: expr.StageEvaluator{Evaluator: evaluator}, writer: fields.NewWriter(evaluator)}
	})}
}

func (o *output) prepare(c *chunk) {
	c.waiting = c.rows
	o.format(c)
}

// format makes the lines of the waiting rows, or of as many as are worth holding.
func (o *output) format(c *chunk) {
	w := o.borrow(c)
	defer o.giveBack(w)
	c.out = c.out[:0]
	for len(c.waiting) > 0 && c.err == nil && len(c.out) < textPerBatch {
		var kept []uint32
		kept, c.waiting = o.run(w, c, c.waiting)
		c.out = w.writer.Append(c.out, &c.table, kept)
	}
}

func (o *output) take(c *chunk) error {
	defer c.recycle()
	for {
		if err := o.settle(c); err != nil {
			return err
		}
		if _, err := o.sink.Write(c.out); err != nil || len(c.waiting) == 0 {
			return err
		}
		o.format(c)
	}
}

func (o *output) finish() error { return nil }
