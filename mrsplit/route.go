package mrsplit

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mrtools/internal/aggregate/hashtable"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
	"mrtools/internal/selection"
	"mrtools/internal/source"
	"mrtools/internal/vector"
)

// routed is a block's records as they are to be written, with the leaf of each.
type routed struct {
	lines record.Block
	runs  []run
}

// run is some neighbouring records of one leaf.
type run struct {
	leaf *leaf
	end  uint32 // in the lines
}

// router is one thread's part of the work.
type router struct {
	*tree
	table  record.Table
	writer *selection.Writer
	encode record.Stage // nil if the lines are to stay as they are
	plain  record.Block

	rows    []uint32
	targets []*leaf // for each of the rows

	keys   vector.Store    // the fields of --by
	known  hashtable.Table // by those; a row has its place in leaves, from 1
	found  []uint32
	leaves []*leaf
}

func (t *tree) newRouter() pipeline.Work[routed] {
	r := &router{tree: t, writer: t.rest.NewWriter(t.program.NewEvaluator()), known: hashtable.Table{Width: 1}}
	if t.encoder.NewStage != nil && !t.Input.Writes().Whole {
		r.encode = t.encoder.NewStage()
	}
	return r.route
}

func (r *router) route(block *record.Block, out *routed) error {
	r.table.ScanAll(block, r.program.Need())
	var fault error
	r.rows, fault = r.table.AppendAccepted(r.rows[:0])
	if fault = cmp.Or(r.findTargets(), fault); fault != nil {
		out.runs = nil
		return fault
	}
	lines := &out.lines
	lines.Data = lines.Data[:0]
	lines.ParentRows = lines.ParentRows[:0]
	out.runs = out.runs[:0]
	if r.encode == nil {
		lines.Data = r.writer.Append(lines.Data, &r.table, r.rows)
	} else {
		plain := slices.Grow(r.writer.Append(r.plain.Data[:0], &r.table, r.rows), 2*memory.Padding)
		r.plain = record.Block{Origin: r.columns, Parent: block, Data: plain, ParentRows: r.rows}
		if err := r.encode(&r.plain, lines); err != nil {
			return err
		}
		r.targets = vector.Gather(r.targets, r.targets, lines.ParentRows)
	}
	out.findRuns(r.targets)
	if r.survey != nil {
		r.survey.Add(lines.Data)
	}
	return nil
}

// findRuns is given the leaf of each record.
func (r *routed) findRuns(targets []*leaf) {
	lines, end := oneLineEach(r.lines.Data, len(targets)), 0
	for i, target := range targets {
		end += bytes.IndexByte(lines[end:], '\n') + 1
		if i+1 == len(targets) || targets[i+1] != target {
			r.runs = append(r.runs, run{target, uint32(end)})
		}
	}
}

// findTargets sets the leaf of each row, and drops the rows that can have none.
func (r *router) findTargets() error {
	const mostKnown = 1 << 15
	if len(r.leaves) > mostKnown {
		r.known.Reset()
		r.leaves = r.leaves[:0]
	}
	keys, kept := r.keysOfRows(), r.rows[:0]
	r.known.Find(vector.Resize(&r.found, len(r.rows)), keys.Data, keys.Spans)
	r.targets = r.targets[:0]
	for i, row := range r.rows {
		place := &r.known.Rows.Words[r.found[i]]
		if *place == 0 {
			dir, tooLong := r.directoryOf(int(row))
			if tooLong != nil {
				if err := r.table.Block.Reject(int(row), tooLong); err != nil {
					return err
				}
				continue
			}
			r.leaves = append(r.leaves, r.leafOf(dir))
			*place = uint64(len(r.leaves))
		}
		kept, r.targets = append(kept, row), append(r.targets, r.leaves[*place-1])
	}
	r.rows = kept
	return nil
}

func (r *router) keysOfRows() vector.Texts {
	data, spans := r.keys.Data[:0], vector.Resize(&r.keys.Spans, len(r.rows))
	for i, row := range r.rows {
		from := len(data)
		for _, column := range r.by {
			data = append(append(data, r.table.Field(int(row), column)...), '\n')
		}
		spans[i] = vector.Span{From: uint32(from), To: uint32(len(data))}
	}
	r.keys.Data = slices.Grow(data, memory.Padding)
	return vector.Texts{Data: r.keys.Data, Spans: spans}
}

func (r *router) directoryOf(row int) (string, error) {
	const longestName = 255
	origin := r.table.Block.Origin
	var names []string
	for _, column := range r.by {
		value := string(origin.Unmarked(r.table.Field(row, column)))
		if slices.Contains(origin.Nulls.Texts, value) {
			value = ""
		}
		c := source.Constant{Name: sealed.Text(record.Value(r.program.Column(column).Name)), Value: sealed.Text(record.Value(value))}
		names = append(names, c.Directory())
		if len(c.Directory()) > longestName {
			return "", fmt.Errorf("the directory for %s would have a name of more than %d bytes", record.Excerpt([]byte(value)), longestName)
		}
	}
	return strings.Join(names, "/"), nil
}
