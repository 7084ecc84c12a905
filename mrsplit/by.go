package mrsplit

import (
	"errors"
	"fmt"
	"slices"

	"mrtools/internal/expr"
	"mrtools/internal/expr/spec"
	"mrtools/internal/format"
	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/pipeline"
	"mrtools/internal/record"
	"mrtools/internal/selection"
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
		return pipeline.Run(in, c.Threads, t.newRouter, t.add)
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
