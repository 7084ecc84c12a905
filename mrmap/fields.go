package mrmap

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"mrtools/internal/expr"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// isEmpty reports whether the input has no header in which to look names up, since it has no line at all.
func (p *plan) isEmpty() bool {
	return p.fields.IsBlank() && p.Input.Header
}

// lookUp finds fields of the input, as they are before --set.
func (p *plan) lookUp(text string) (schema.List, error) {
	if p.isEmpty() {
		return schema.List{{End: 1}}, nil
	}
	return p.fields.ParseList(text)
}

// chooses reports whether a list has a column's field. JSON may give one field several columns.
func (p *plan) chooses(list schema.List, column int) bool {
	if !p.fields.IsKeyed() {
		return list.Has(column)
	}
	names := p.fields.Names()
	return column < len(names) && slices.ContainsFunc(list, func(r schema.Range) bool { return names[r.First] == names[column] })
}

// unquoted returns a field without the quotes that it has if it keeps JSON's spelling.
func (p *plan) unquoted(field []byte, column int) []byte {
	if len(field) >= 2 && field[0] == '"' && p.fields.Column(column).Type == schema.JSON {
		return field[1 : len(field)-1]
	}
	return field
}

// chooseFields returns the fields to write, or nil for whole lines.
func (p *plan) chooseFields(program *expr.Program) (fields schema.List, err error) {
	switch {
	case p.Fields != "":
		fields, err = program.ParseCopied(p.Fields)
	case p.WordsOf == "" || p.Drop != "":
		fields = program.ChooseAll(p.Drop != "" || len(p.styled)+len(p.exploded) > 0)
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
		if p.fields.IsKeyed() { // an object goes with all that is in it
			inside := program.Column(r.First).Name + "."
			fields = slices.DeleteFunc(fields, func(r schema.Range) bool { return strings.HasPrefix(program.Column(r.First).Name, inside) })
		}
	}
	if len(fields) == 0 && p.fields.First != nil {
		return nil, errors.New("--drop leaves no field")
	}
	return fields, nil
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

// describe returns the columns of the lines that some fields make. nil stands for all of the input's.
func (p *plan) describe(program *expr.Program, fields schema.List) *record.Origin {
	if fields == nil {
		fields = schema.List{{End: p.shape.Width()}}
	}
	var columns []schema.Column
	namesAdded := false
	for _, r := range fields {
		if r.End == schema.Open {
			r.End = p.shape.Width()
		}
		for i := r.First; i < r.End; i++ {
			column := program.Column(i)
			if i >= expr.FirstAdded {
				namesAdded = true
			} else if !p.shape.IsNamed() {
				column.Name = strconv.Itoa(len(columns) + 1)
			}
			if p.fields.IsKeyed() && !program.Computed(i) && (p.styleOf(i) != nil || p.chooses(p.exploded, i)) {
				column.Type = schema.Unknown
			}
			columns = append(columns, column)
		}
	}
	shape := record.Made(columns, p.shape.Format.Separator)
	// With no header, the names that --set gave still serve as keys of the output's records, and for -k.
	addedNamesServe := namesAdded && !p.Input.Header && (p.Input.Writes().Keyed || p.Dir != "")
	if !p.shape.IsNamed() && !p.fields.IsKeyed() && !addedNamesServe {
		shape.DeclareUnnamed(0, shape.Types()...)
	}
	return shape
}
