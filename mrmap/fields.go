package mrmap

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"mrtools/internal/expr"
	"mrtools/internal/format"
	"mrtools/internal/record"
)

// isEmpty reports whether the input has no header in which to look names up, since it has no line at all.
func (p *plan) isEmpty() bool {
	return p.fields.Columns == 0 && p.Input.Header && p.fields.Maker == nil
}

func (p *plan) isKeyed() bool { return p.fields.Maker != nil && p.fields.Maker.AnyName() }

// lookUp finds fields of the input, as they are before --set.
func (p *plan) lookUp(text string) (record.List, error) {
	if p.isEmpty() {
		return record.List{{End: 1}}, nil
	}
	return p.fields.ParseList(text)
}

// chooses reports whether a list has a column's field. JSON may give one field several columns.
func (p *plan) chooses(list record.List, column int) bool {
	if !p.isKeyed() {
		return covers(list, column)
	}
	names := p.fields.Names()
	return column < len(names) && slices.ContainsFunc(list, func(r record.Range) bool { return names[r.First] == names[column] })
}

// unquoted returns a field without the quotes that it has if it keeps JSON's spelling.
func (p *plan) unquoted(field []byte, column int) []byte {
	if len(field) >= 2 && field[0] == '"' && p.fields.Kind(column) == record.JSON {
		return field[1 : len(field)-1]
	}
	return field
}

// chooseFields returns the fields to write, or nil for whole lines.
func (p *plan) chooseFields(program *expr.Program) (fields record.List, err error) {
	switch {
	case p.Fields != "":
		fields, err = program.ParseCopied(p.Fields)
	case p.WordsOf == "" || p.Drop != "":
		fields, err = program.ChooseAllChanged(p.Drop != "" || len(p.styled)+len(p.exploded) > 0)
	}
	if err != nil || p.Drop == "" || p.isEmpty() {
		return fields, err
	}
	dropped, err := program.ParseCopied(p.Drop)
	if err != nil {
		return nil, err
	}
	for _, r := range dropped {
		fields = without(fields, r)
		if p.isKeyed() { // an object goes with all that is in it
			inside := program.Name(r.First) + "."
			fields = slices.DeleteFunc(fields, func(r record.Range) bool { return strings.HasPrefix(program.Name(r.First), inside) })
		}
	}
	if len(fields) == 0 && p.fields.First != nil {
		return nil, errors.New("--drop leaves no field")
	}
	return fields, nil
}

// without returns a list less the columns of a range.
func without(list record.List, dropped record.Range) (rest record.List) {
	end := func(r record.Range) int { return cmp.Or(max(r.End, 0), expr.FirstAdded) }
	for _, r := range list {
		if r.First < dropped.First {
			rest = append(rest, record.Range{First: r.First, End: min(end(r), dropped.First)})
			if dropped.First >= expr.FirstAdded && r.End == record.Open {
				rest[len(rest)-1] = r
			}
		}
		if end(dropped) < end(r) {
			rest = append(rest, record.Range{First: max(r.First, end(dropped)), End: r.End})
		}
	}
	return rest
}

// describe returns the names and kinds of the lines that some fields make. nil stands for all of the input's.
func (p *plan) describe(program *expr.Program, fields record.List) *record.Origin {
	if fields == nil {
		fields = record.List{{End: p.shape.Columns}}
	}
	var names []string
	var kinds []record.Kind
	inputNames, namesAdded := p.shape.Names(), false
	for _, r := range fields {
		if r.End == record.Open {
			r.End = p.shape.Columns
		}
		for column := r.First; column < r.End; column++ {
			name, kind := strconv.Itoa(len(names)+1), program.Kind(column)
			if column >= expr.FirstAdded {
				name, namesAdded = program.Name(column), true
			} else if column < len(inputNames) {
				name = inputNames[column]
			}
			if p.isKeyed() && !program.Computed(column) && (p.styleOf(column) != nil || p.chooses(p.exploded, column)) {
				kind = record.Untyped
			}
			names, kinds = append(names, name), append(kinds, kind)
		}
	}
	// With no header, the names that --set gave still serve as keys of JSON, and for -k.
	if inputNames == nil && !p.isKeyed() && (!namesAdded || p.Input.Header || p.Input.To != format.JSON && p.Dir == "") {
		names = nil
	}
	shape := record.Made(names, p.shape.Format.Separator)
	shape.Kinds = kinds
	return shape
}
