package mrsplit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mrtools/internal/expr"
	"mrtools/internal/expr/spec"
	"mrtools/internal/format"
	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/memory"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/sealed"
	"mrtools/internal/selection"
	"mrtools/internal/source"
)

// byValue is --by applied to an input's columns.
type byValue struct {
	Config
	program *expr.Program
	by      []int                // the columns that name the directories
	rest    selection.Projection // the others
	columns *record.Origin       // of the files
	encoder *format.Encoder
	survey  *format.Survey // nil unless the files need one schema
}

// SplitBy writes a directory NAME=VALUE for each value of the fields of c.By.
func SplitBy(c Config, paths []string) error {
	c.Input.Needs, c.Input.Copies = input.ChosenFields, true
	in, err := input.Open(paths, c.Input)
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // only mapped files can fail here
	c.Resources = in.AffordFilesAhead(c.Resources)
	first, err := in.First()
	if err != nil {
		return err
	}
	s := &byValue{Config: c}
	if first.Name != "" { // an empty input has no names to look up
		if err := s.chooseColumns(first); err != nil {
			return err
		}
	}
	return s.writeTree(func(t *tree) error {
		if s.program == nil {
			return nil
		}
		return pipeline.Run(in, c.Threads, s.newGrouper, t.add)
	})
}

func (s *byValue) chooseColumns(first *record.Origin) (err error) {
	if s.program, err = expr.Compile(spec.Options{}, first); err != nil {
		return err
	}
	by, err := s.program.ParseList(s.By)
	if err != nil {
		return err
	}
	s.by = by.Columns(first.Width())
	for i, column := range s.by {
		if first.Column(column).Name == "" {
			return hint.Errorf("give -H for a header, or --names", "--by needs fields that have names")
		} else if slices.Contains(s.by[:i], column) {
			return fmt.Errorf("--by names the field %s twice", first.Column(column).Name)
		}
	}
	chosen, err := selection.Choose(selection.Options{Drop: s.By, Input: s.Input}, s.program, first)
	if errors.Is(err, selection.ErrNoField) {
		return errors.New("--by leaves no field for the files")
	} else if err != nil {
		return err
	}
	s.rest, s.columns = selection.Project(s.program, chosen.Fields), chosen.Describe(first)
	s.columns.Nulls = s.Input.Nulls
	if s.survey, err = s.Input.Output().NewSurvey(s.columns); err != nil {
		return err
	}
	s.encoder, err = s.Input.NewEncoder(s.columns)
	return err
}

// grouped is a block's records, by their directories.
type grouped struct {
	lines  record.Block
	groups []group
}

// group is some of them.
type group struct {
	dir string
	end int // in the lines
}

// grouper is one thread's part of the work.
type grouper struct {
	*byValue
	table  record.Table
	writer *selection.Writer
	encode record.Stage // nil if the lines are to stay as they are
	plain  record.Block

	accepted []uint32
	key      []byte
	known    map[string]*bucket // by the fields of --by
	filled   []*bucket
}

// bucket is the rows of the block in hand that go to one directory.
type bucket struct {
	dir  string
	rows []uint32
}

func (s *byValue) newGrouper() pipeline.Work[grouped] {
	g := &grouper{byValue: s, writer: s.rest.NewWriter(s.program.NewEvaluator()), known: map[string]*bucket{}}
	if s.encoder.NewStage != nil && !s.Input.Writes().Whole {
		g.encode = s.encoder.NewStage()
	}
	return g.group
}

func (g *grouper) group(block *record.Block, out *grouped) error {
	const mostKnown = 1 << 15
	if len(g.known) > mostKnown {
		clear(g.known)
	}
	g.table.ScanAll(block, g.program.Need())
	var fault error
	g.accepted, fault = g.table.AppendAccepted(g.accepted[:0])
	fault = cmp.Or(g.fillBuckets(), fault)
	out.lines.Data, out.lines.ParentRows, out.groups = out.lines.Data[:0], out.lines.ParentRows[:0], out.groups[:0]
	for _, b := range g.filled {
		if fault == nil {
			fault = g.write(&out.lines, b.rows)
		}
		out.groups, b.rows = append(out.groups, group{b.dir, len(out.lines.Data)}), b.rows[:0]
		if cap(b.rows) > 64 && len(g.known) > 64 { // input that is grouped by value would stretch each in turn
			b.rows = nil
		}
	}
	if g.survey != nil && fault == nil {
		g.survey.Add(out.lines.Data)
	}
	return fault
}

func (g *grouper) fillBuckets() error {
	g.filled = g.filled[:0]
	for _, row := range g.accepted {
		g.key = g.key[:0]
		for _, column := range g.by {
			g.key = append(append(g.key, g.table.Field(int(row), column)...), '\n')
		}
		b := g.known[string(g.key)]
		if b == nil {
			dir, tooLong := g.directoryOf(int(row))
			if tooLong != nil {
				if err := g.table.Block.Reject(int(row), tooLong); err != nil {
					return err
				}
				continue
			}
			b = &bucket{dir: dir}
			g.known[string(g.key)] = b
		}
		if len(b.rows) == 0 {
			g.filled = append(g.filled, b)
		}
		b.rows = append(b.rows, row)
	}
	return nil
}

func (g *grouper) directoryOf(row int) (string, error) {
	const longestName = 255
	origin := g.table.Block.Origin
	var names []string
	for _, column := range g.by {
		value := string(origin.Unmarked(g.table.Field(row, column)))
		if slices.Contains(origin.Nulls.Texts, value) {
			value = ""
		}
		c := source.Constant{Name: sealed.Text(record.Value(g.program.Column(column).Name)), Value: sealed.Text(record.Value(value))}
		if names = append(names, c.Directory()); len(c.Directory()) > longestName {
			return "", fmt.Errorf("the directory for %s would have a name of more than %d bytes", record.Excerpt([]byte(value)), longestName)
		}
	}
	return strings.Join(names, "/"), nil
}

// write appends the other fields of some rows.
func (g *grouper) write(out *record.Block, rows []uint32) error {
	if g.encode == nil {
		out.Data = g.writer.Append(out.Data, &g.table, rows)
		return nil
	}
	lines := slices.Grow(g.writer.Append(g.plain.Data[:0], &g.table, rows), 2*memory.Padding)
	g.plain = record.Block{Origin: g.columns, Parent: g.table.Block, Data: lines, ParentRows: rows}
	return g.encode(&g.plain, out)
}
