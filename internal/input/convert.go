package input

import (
	"bytes"
	"errors"
	"slices"

	"mrtools/internal/format"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
)

// step is one stage of the way from an input's stored lines to the job's blocks.
type step struct {
	newStage func() record.Stage
	input    *record.Origin // describes the lines that it gets
	joins    bool           // it makes one line of several
}

// converter is one thread's stages, and the block that each fills.
type converter struct {
	stages []record.Stage
	blocks []record.Block
}

// orNew returns c, unless it is nil.
func (c *converter) orNew(steps []step) *converter {
	if c == nil {
		c = &converter{blocks: make([]record.Block, len(steps))}
		for _, s := range steps {
			c.stages = append(c.stages, s.newStage())
		}
	}
	return c
}

// stepsOf is called once all fields have been looked up. Most inputs need no step.
func (r *Reader) stepsOf(f *file) (steps []step) {
	add := func(needed bool, input *record.Origin, newStage func() record.Stage) {
		if needed {
			steps = append(steps, step{newStage: newStage, input: input})
		}
	}
	own := f.origin
	if f.order != nil {
		own = f.unaligned
	}
	extended := own
	if f.constants != nil {
		own, f.constants.own.Use = f.constants.own, own.Use
	}
	add(r.Comment != "", own, func() record.Stage { return r.dropComments })
	if r.StartsRecord != nil {
		steps = append(steps, step{r.newJoiner, own, true})
	}
	add(r.Writes().NeedsUTF8 && r.Needs != ChosenFields, own, func() record.Stage { return checkUTF8 })
	add(f.extend != nil, own, f.newExtender)
	add(r.parser != nil && f.columnar == nil && !r.keepsStored, own, func() record.Stage { return r.parser.NewStage() })
	padded := own.Width()
	if f.constants == nil {
		padded = max(padded, own.Use.Chosen.Need())
	}
	add(r.Pad && !r.namesFields(), own, func() record.Stage { return newPadder(padded) })
	add(f.constants != nil, own, func() record.Stage { return f.constants.newStage() })
	add(r.Needs == WholeRecords && extended.NeedsWholeCheck(), extended, record.NewWholeCheck)
	add(f.order != nil, extended, func() record.Stage { return newAligner(f.order) })
	return steps
}

// convert runs an input's steps on a slot, whose buffers change places with those of the last block that is made.
func (r *Reader) convert(f *file, slot *pipeline.Slot) {
	var c *converter
	if len(slot.Data) >= pipeline.Long {
		c = f.longConverter.Swap(nil).orNew(f.steps)
		defer f.longConverter.Store(c)
	} else {
		c, _ = f.converters.Get().(*converter)
		c = c.orNew(f.steps)
		defer f.converters.Put(c)
	}
	keepsLines := r.use.StoredLines && (r.parser != nil || f.order != nil)
	if keepsLines {
		slot.Stored = bytes.Clone(slot.Data)
	}
	last := &slot.Block
	for i, stage := range c.stages {
		out := &c.blocks[i]
		*out = record.Block{Parent: last, Data: out.Data[:0], ParentRows: out.ParentRows[:0]}
		slot.Origin, last.Origin = f.steps[i].input, f.steps[i].input
		err := stage(last, out)
		if errors.Is(err, record.ErrUnchanged) {
			continue
		} else if err != nil {
			slot.Fault = err // a later stage sees only earlier records, so its fault wins
		}
		out.Data, last = slices.Grow(out.Data, 2*memory.Padding), out
		if keepsLines && f.steps[i].joins {
			slot.Stored = atTheirLines(out)
		}
	}
	slot.Origin = f.origin
	if last == &slot.Block {
		return
	}
	for parent := last.Parent; parent != &slot.Block; parent = parent.Parent {
		for row, from := range last.ParentRows {
			last.ParentRows[row] = parent.ParentRows[from]
		}
	}
	slot.Buffer, last.Data = last.Data, slot.Buffer
	slot.Rows, last.ParentRows = last.ParentRows, slot.Rows
	slot.Data, slot.ParentRows, slot.Mapped = slot.Buffer, slot.Rows, false
}

// checkUTF8 finds what cannot be written as JSON while its line is still known.
func checkUTF8(in, _ *record.Block) error {
	if row, _, fault := format.FindNonUTF8(in.Data); fault != nil {
		return in.At(row, fault)
	}
	return record.ErrUnchanged
}

// newPadder gives each row at least width fields. Blank lines are no rows of a table.
func newPadder(width int) record.Stage {
	var t record.Table
	return func(in, out *record.Block) error {
		t.Scan(in, 0)
		short := false
		for row := 0; row < t.Len() && !short; row++ {
			short = t.Width(row) < width
		}
		if !short {
			return record.ErrUnchanged
		}
		for row := range t.Len() {
			line := t.Line(row)
			out.Data = append(out.Data, line...)
			if !record.IsBlank(line) || in.Origin.Width() <= 1 {
				for range width - t.Width(row) {
					out.Data = append(out.Data, in.Origin.Format.Separator)
				}
			}
			out.EndLine(out.Data, row)
		}
		return nil
	}
}

// newAligner puts columns into the order of the first input. See schema.Schema.Align.
func newAligner(order []int) record.Stage {
	return record.RowStage(slices.Max(order)+1, func(out []byte, t *record.Table, row int) ([]byte, error) {
		for _, column := range order {
			if column >= 0 {
				out = append(out, t.Field(row, column)...)
			} else if t.Block.Origin.Format.Blanks {
				out = append(out, '-') // an empty field would vanish
			}
			out = append(out, t.Block.Origin.Format.Separator)
		}
		return out[:len(out)-1], nil
	})
}
