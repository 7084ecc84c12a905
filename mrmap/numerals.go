package mrmap

import (
	"bytes"
	"errors"
	"slices"

	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// style is one of the options that rewrite numbers.
type style struct {
	decimal.Style
	option, description string
}

var (
	decimalComma = &style{decimal.DecimalComma, "--decimal-comma", "with a decimal comma"}
	thousands    = &style{decimal.Thousands, "--thousands", "with commas between thousands"}
)

// styledFields is a list of fields, and how their numbers are written.
type styledFields struct {
	list  schema.List
	style *style
}

// addNumerals adds the stage of --decimal-comma and --thousands.
func (p *plan) addNumerals() error {
	for i, text := range []string{p.DecimalComma, p.Thousands} {
		if text == "" {
			continue
		}
		list, err := p.lookUp(text)
		if err != nil {
			return err
		}
		p.styled = append(p.styled, styledFields{list, []*style{decimalComma, thousands}[i]})
	}
	if len(p.styled) == 0 {
		return nil
	}
	if len(p.styled) == 2 && !p.isEmpty() {
		first, second := p.styled[0].list, p.styled[1].list
		if width := max(first.Need(), second.Need()); slices.ContainsFunc(first.Columns(width), second.Has) {
			return errors.New("a field cannot be in both --decimal-comma and --thousands")
		}
	}
	p.add(nil, p.newNumeralStage)
	return nil
}

// styleOf returns nil for a column that is not rewritten.
func (p *plan) styleOf(column int) *style {
	for _, fields := range p.styled {
		if fields.list.Has(column) {
			return fields.style
		}
	}
	return nil
}

func (p *plan) newNumeralStage() record.Stage {
	need := 0
	for _, fields := range p.styled {
		need = max(need, fields.list.Need())
	}
	styles := make([]*style, max(need, p.fields.Width())+1) // the last is that of all further columns
	for column := range styles {
		styles[column] = p.styleOf(column)
	}
	return record.RowStage(need, func(out []byte, t *record.Table, row int) ([]byte, error) {
		origin := t.Block.Origin
		for column := range t.Width(row) {
			field := t.Field(row, column)
			style := styles[min(column, len(styles)-1)]
			ok := false
			if start := len(out); style != nil && len(origin.Unmarked(field)) > 0 {
				if out, ok = style.AppendPlain(out, field); !ok && !origin.Nulls.Has(field) {
					return nil, style.refuse(t, row, column, field)
				} else if !ok {
					out = out[:start]
				}
			}
			if !ok {
				out = append(out, field...)
			}
			out = append(out, origin.Format.Separator)
		}
		return out[:len(out)-1], nil
	})
}

func (s *style) refuse(t *record.Table, row, column int, field []byte) error {
	origin := t.Block.Origin
	err := origin.BadValue(t.Original(row), column, field, errors.New("is not a number "+s.description))
	other := decimalComma
	if s == other {
		other = thousands
	}
	switch _, fitsOther := other.AppendPlain(nil, field); {
	case fitsOther && s == decimalComma && !bytes.ContainsRune(field, ','):
		return hint.With(err, "if its point is a decimal point, leave the field out of --decimal-comma")
	case fitsOther:
		return hint.With(err, "if all of the field's numbers are written like this one, use "+other.option+" in place of "+s.option)
	case bytes.ContainsAny(field, "0123456789") && bytes.ContainsAny(field, ",.") && origin.Width() > 1:
		return hint.With(err, "marks may stand only between groups of three digits; correct the number, or remove a unit with --set and gsub")
	}
	return err
}
