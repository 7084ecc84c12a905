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

// lookUp finds fields of the input whose text is to be rewritten, as they are before --set.
func (p *plan) lookUp(text string) (schema.List, error) {
	if p.isEmpty() {
		return schema.List{{End: 1}}, nil
	}
	list, err := p.fields.ParseList(text)
	p.fields.Rewritten(list)
	p.rewritten = append(p.rewritten, list...)
	return list, err
}

// chooseFields returns the fields to write, or nil for whole lines.
func (p *plan) chooseFields(program *expr.Program) (fields schema.List, err error) {
	switch {
	case p.Fields != "":
		fields, err = program.ParseCopied(p.Fields)
	case p.WordsOf == "" || p.Drop != "":
		fields = program.ChooseAll(p.Drop != "" || p.rewritten != nil)
		if p.fields.KeepsTypes() {
			return p.choosePatches(program, fields)
		}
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

// choosePatches adds the rewritten fields to a whole record of JSON and those of --set, and notes those of --drop.
func (p *plan) choosePatches(program *expr.Program, fields schema.List) (schema.List, error) {
	p.patches, fields = true, slices.Concat(fields[:1], p.rewritten, fields[1:])
	if p.Drop == "" {
		return fields, nil
	}
	dropped, err := program.ParseCopied(p.Drop)
	for _, r := range dropped {
		p.removals = append(p.removals, schema.Column{Name: program.Column(r.First).Name, Role: schema.Removal})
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
			if p.patches && p.rewritten.Has(i) {
				column.Role = schema.Patch
			}
			columns = append(columns, column)
		}
	}
	shape := record.Made(append(columns, p.removals...), p.shape.Format.Separator)
	// With no header, the names that --set gave still serve as keys of the output's records, and for -k.
	addedNamesServe := namesAdded && !p.Input.Header && (p.Input.Writes().Keyed || p.Dir != "")
	if !p.shape.IsNamed() && !p.fields.IsKeyed() && !addedNamesServe {
		shape.DeclareUnnamed(0, shape.Types()...)
	}
	return shape
}
