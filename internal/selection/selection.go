// Package selection is -f and --drop: it chooses the fields of the output, and writes them.
package selection

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"mrtools/internal/expr"
	"mrtools/internal/hint"
	"mrtools/internal/input"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// ErrNoField refuses a selection of nothing.
var ErrNoField = errors.New("--drop leaves no field")

// Options say which fields are written.
type Options struct {
	Fields, Drop string
	Last         string // fields that go to the end, whether or not the others choose them
	Input        input.Options

	NeedsNames bool        // the names that --set gives are wanted even if the output has no header
	Rewritten  schema.List // the columns that an earlier stage has changed
}

// Selection is the fields to write.
type Selection struct {
	Fields    schema.List // nil for whole lines
	LastNames []string    // of those of Last, each of which has a range to itself

	options  Options
	program  *expr.Program
	patches  bool // the first field is a whole record of JSON, and the others change it
	removals []schema.Column
}

// Choose looks the fields up. origin is that of the program.
func Choose(o Options, program *expr.Program, origin *record.Origin) (s *Selection, err error) {
	s = &Selection{options: o, program: program}
	if s.Fields, err = s.choose(origin); err != nil || origin.IsBlank() {
		return s, err
	} else if o.Last == "" {
		s.addSpellings(origin)
		return s, nil
	}
	last, err := program.ParseList(o.Last)
	if err != nil {
		return nil, err
	}
	if last.IsOpen() && !origin.IsNamed() {
		return nil, hint.Errorf("give the last field's number too", "bad field %q: with no header, rows may differ in width", o.Last)
	}
	for _, column := range last.Columns(origin.Width()) {
		program.Require(column)
		s.Fields = append(s.Fields, schema.One(column))
		s.LastNames = append(s.LastNames, cmp.Or(program.Column(column).Name, strconv.Itoa(column+1)))
	}
	return s, nil
}

func (s *Selection) choose(origin *record.Origin) (fields schema.List, err error) {
	o, program := &s.options, s.program
	drop := strings.Trim(o.Drop+","+o.Last, ",")
	switch changed := drop != "" || o.Rewritten != nil; {
	case o.Fields != "":
		fields, err = program.ParseCopied(o.Fields)
	case origin.KeepsTypes() && o.Last == "":
		return s.choosePatches(program.ChoosePatched())
	default:
		fields = program.ChooseAll(changed)
	}
	if hasNoHeaderLine := origin.IsBlank() && o.Input.Header; err != nil || drop == "" || hasNoHeaderLine {
		return fields, err
	}
	dropped, err := program.ParseCopied(drop)
	if err != nil {
		return nil, err
	}
	for _, r := range dropped {
		fields = without(fields, r)
		if origin.IsKeyed() { // an object goes with all that is in it
			inside := program.Column(r.First).Name + "."
			fields = slices.DeleteFunc(fields, func(r schema.Range) bool { return strings.HasPrefix(program.Column(r.First).Name, inside) })
		}
	}
	if len(fields) == 0 && origin.First != nil && o.Last == "" {
		return nil, ErrNoField
	}
	return fields, nil
}

// addSpellings lets the texts that are copied from Parquet to JSON be empty, and not null.
func (s *Selection) addSpellings(origin *record.Origin) {
	if !s.options.Input.Writes().Nests || s.Fields.IsOpen() || !slices.ContainsFunc(origin.Columns(), schema.Column.IsStoredText) {
		return
	}
	if s.Fields == nil {
		s.Fields = schema.List{{End: origin.Width()}}
	}
	isChanged := func(column int) bool { return s.program.Computed(column) || s.options.Rewritten.Has(column) }
	s.Fields = append(s.Fields, origin.ChooseSpellings(slices.DeleteFunc(s.Fields.Columns(0), isChanged))...)
}

// choosePatches adds the rewritten fields to a whole record of JSON and those of --set, and notes those of --drop.
func (s *Selection) choosePatches(fields schema.List) (schema.List, error) {
	s.patches, fields = true, slices.Concat(fields[:1], s.options.Rewritten, fields[1:])
	if s.options.Drop == "" {
		return fields, nil
	}
	dropped, err := s.program.ParseCopied(s.options.Drop)
	for _, r := range dropped {
		s.removals = append(s.removals, schema.Column{Name: s.program.Column(r.First).Name, Role: schema.Removal})
		fields = without(fields, r)
	}
	return fields, err
}

// without returns a list less the columns of a range.
func without(list schema.List, dropped schema.Range) (rest schema.List) {
	end := func(r schema.Range) int { return cmp.Or(max(r.End, 0), expr.FirstAdded) }
	for _, r := range list {
		if r.First < dropped.First {
			rest = append(rest, schema.Range{First: r.First, End: min(end(r), dropped.First)})
			if dropped.First >= expr.FirstAdded && r.End == schema.Open {
				rest[len(rest)-1] = r
			}
		}
		if end(dropped) < end(r) {
			rest = append(rest, schema.Range{First: max(r.First, end(dropped)), End: r.End})
		}
	}
	return rest
}

// Describe returns the columns of the lines that the fields make of some others.
func (s *Selection) Describe(lines *record.Origin) *record.Origin {
	o, program, fields := &s.options, s.program, s.Fields
	if fields == nil {
		fields = schema.List{{End: lines.Width()}}
	}
	var columns []schema.Column
	namesAdded := false
	for _, r := range fields {
		if r.End == schema.Open {
			r.End = lines.Width()
		}
		for i := r.First; i < r.End; i++ {
			column := program.Column(i)
			if i >= expr.FirstAdded {
				namesAdded = true
			} else if !lines.IsNamed() {
				column.Name = strconv.Itoa(len(columns) + 1)
			}
			if s.patches && o.Rewritten.Has(i) {
				column.Role = schema.Patch
			}
			columns = append(columns, column)
		}
	}
	shape := record.Made(append(columns, s.removals...), lines.Format.Separator)
	// With no header, the names that --set gave still serve as keys of the output's records.
	addedNamesServe := namesAdded && !o.Input.Header && (o.Input.Writes().Keyed || o.NeedsNames)
	if !lines.IsNamed() && !lines.IsKeyed() && !addedNamesServe {
		shape.DeclareUnnamed(0, shape.Types()...)
	}
	return shape
}
