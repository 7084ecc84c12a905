package period

import (
	"bytes"
	"slices"
	"time"

	"mrtools/internal/decimal"
	"mrtools/internal/expr"
	"mrtools/internal/expr/spec"
	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
)

// piece is some whole lines of a log, which are read as the job would read them, but only for their times.
type piece struct {
	*Query
	shape input.Shape
	lines []byte
	bad   record.Skips // the records that have been passed over
}

// newPiece is for lines that lie after the header. head is the start of their log.
func newPiece(q *Query, name string, changed time.Time, head, lines []byte) *piece {
	return &piece{Query: q, lines: lines, shape: input.Shape{
		Name: sealed.Text(name), Size: int64(len(lines)), Decoded: true, Changed: changed, Head: head, Offset: int64(len(head)) + 1, Open: true,
	}}
}

// open returns the reader of the lines, where their fields are looked up, and the stage that makes those, if any.
func (p *piece) open() (in *input.Reader, fields *record.Origin, through record.Stage, err error) {
	options := p.Input
	options.Needs = input.ChosenFields
	options.Skips = &p.bad
	options.To = ""
	options.Union = false
	in = input.FromPieces(bytes.NewReader(p.lines), []input.Shape{p.shape}, options)
	if fields, err = in.First(); err == nil && p.Through != nil {
		through, fields = p.Through(fields)
	}
	return in, fields, through, err
}

// eachTime gives the line, counted from 1, and the seconds since 1970 of each record that has a time.
func (p *piece) eachTime(use func(line int64, seconds decimal.Number)) error {
	in, fields, through, err := p.open()
	if err != nil {
		return err
	}
	defer in.Close()                    //nolint:errcheck // it fails only for mapped files
	zone, _ := p.Expressions.Location() // Bounds has checked it
	program, err := expr.Compile(spec.Options{DefaultZone: zone}, fields)
	if err != nil {
		return err
	}
	handle, err := program.Seconds(p.Expressions.Period)
	if err != nil {
		return err
	}
	evaluator := program.NewEvaluator()
	var table record.Table
	return pipeline.Each(in, 1, func(block *record.Block) error {
		if through != nil {
			made := &record.Block{Origin: fields, Parent: block}
			if err := through(block, made); err != nil {
				return err
			}
			block, made.Data = made, slices.Grow(made.Data, memory.Padding)
		}
		table.Scan(block, program.Need())
		rows, err := table.AppendAccepted(nil)
		for len(rows) > 0 && err == nil {
			var kept []uint32
			kept, rows, err = evaluator.Run(&table, rows)
			for i, row := range kept {
				if times := evaluator.Numbers(handle); !times.IsEmpty(i) {
					_, line := block.Place(int(row))
					use(line, times.At(i))
				}
			}
		}
		return err
	})
}
