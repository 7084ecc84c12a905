package record

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"mrtools/internal/hint"
	"mrtools/internal/schema"
)

// The methods here are those of the schema, with a place and a remedy for each mistake.

// ParseList chooses the fields of a list such as "3,1", "2-4", "5-" or "name,age", for their values.
func (o *Origin) ParseList(text string) (schema.List, error) {
	list, err := o.Choose(text, schema.Compare)
	return list, o.Explain(err)
}

// ParseCopied is ParseList for fields that are only copied to the output.
func (o *Origin) ParseCopied(text string) (schema.List, error) {
	list, err := o.Choose(text, schema.Copy)
	return list, o.Explain(err)
}

// ParseColumn is ParseList for a single field.
func (o *Origin) ParseColumn(text string) (int, error) {
	list, err := o.ParseList(text)
	if err != nil {
		return 0, err
	}
	return list.Single(text)
}

// Rename is Schema.Rename for an input whose fields have names.
func (o *Origin) Rename(renames []schema.Rename) error {
	if len(renames) == 0 || o.Declared() == nil || o.IsKeyed() {
		return nil
	}
	renamed := o.Schema
	if err := renamed.Rename(renames); err != nil {
		return o.Explain(err)
	}
	o.Redeclare(renamed.Declared())
	return nil
}

// Explain gives an error of the schema its place and its remedy.
func (o *Origin) Explain(err error) error {
	name, isName := errors.AsType[*schema.NameError](err)
	width, isWidth := errors.AsType[*schema.WidthError](err)
	span, isRange := errors.AsType[*schema.RangeError](err)
	switch {
	case isName && o.Declared() == nil:
		remedy := "fields have names only under -H; otherwise they count from 1"
		if bytes.HasPrefix(o.First, []byte(`{"`)) {
			remedy = o.SeparatorRemedy(o.First)
		}
		return hint.Errorf(remedy, "bad field %q", name.Name)
	case isName && name.Several:
		err = hint.With(err, "choose one by its number")
	case isName:
		err = hint.With(err, o.nameRemedy(name.Name))
	case isWidth && o.HeaderLine != nil:
		err = o.MissingField(o.HeaderLine, o.DeclaredWidth(), width.Need)
	case isWidth:
		err = hint.With(err, o.listFields())
	case isRange:
		err = hint.With(err, "give the columns' positions: "+span.Positions)
	default:
		return err
	}
	return o.AtHeader(err)
}

func (o *Origin) listFields() string {
	var names []string
	for _, column := range o.Declared() {
		names = append(names, column.Name)
	}
	if names == nil {
		return ""
	}
	return "the fields are " + strings.Join(names, ", ")
}

// nameRemedy is for a name that no column has.
func (o *Origin) nameRemedy(name string) string {
	header := o.HeaderLine
	separatorRemedy, namingLine := o.SeparatorRemedy(header), o.lineNaming(name)
	looksUnsplit := o.Width() == 1 || bytes.IndexByte(header, 0) >= 0
	switch {
	case o.NameRemedy != nil && o.NameRemedy(name) != "":
		return o.listFields() + "; " + o.NameRemedy(name)
	case header == nil:
		return o.listFields()
	case namingLine > 0 && (!looksUnsplit || !bytes.Contains(header, []byte(name))):
		return fmt.Sprintf("if line %d is the header, leave out the title above it with --skip %d", namingLine, namingLine-1)
	case o.Has(`"` + name + `"`):
		return "the names are in quotes; read the input with " + o.csvOptions()
	case looksUnsplit && separatorRemedy != "":
		return separatorRemedy
	case !utf8.Valid(header):
		return EncodingRemedy
	case o.Width() > 1 && len(header) < 500:
		return "the columns are " + strings.Join(o.Names(), ", ")
	}
	return "the header is " + o.Excerpt(header)
}

// lineNaming returns the number of a line shortly below the header that has a field of this name, or 0.
func (o *Origin) lineNaming(name string) int64 {
	number := o.Skipped
	for line := range bytes.Lines(o.Below) {
		number++
		// The line is as it was stored, so it may be CSV.
		for field := range bytes.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune("\t,;\"", r) || r == rune(o.Format.Separator) }) {
			if schema.Fold(string(field)) == schema.Fold(name) {
				return number
			}
		}
	}
	return 0
}

// SameHeader reports whether two inputs name the same columns, ignoring case and outer spaces.
func (o *Origin) SameHeader(other *Origin) bool { return o.SameNames(&other.Schema) }

// CheckHeader refuses a header that is not that of the first input.
func (o *Origin) CheckHeader(first *Origin) error {
	if !o.IsNamed() || o.SameHeader(first) {
		return nil
	}
	return o.headerDiffers(first, "bring the columns into one order first, with mrmap -H -f NAME,... on all of the files")
}

// AlignWith is Schema.Align.
func (o *Origin) AlignWith(first *Origin) ([]int, error) {
	order, err := o.Align(&first.Schema)
	switch {
	case errors.Is(err, schema.ErrByPosition):
		return nil, o.headerDiffers(first, "choose the fields by their names, which are then looked up in each file")
	case errors.Is(err, schema.ErrRepeated):
		return nil, o.headerDiffers(first, "columns that share a name cannot be matched; choose the others by name, with mrmap -f")
	case err != nil:
		return nil, o.headerDiffers(first, "give --union to have the columns that a file lacks empty, or choose by name only those that every file has")
	}
	return order, nil
}

func (o *Origin) headerDiffers(first *Origin, remedy string) error {
	declared := func(o *Origin) string {
		if o.HeaderLine != nil {
			return o.Excerpt(o.HeaderLine)
		}
		return Excerpt(Made(o.Declared(), ',').Heading())
	}
	return o.AtHeader(hint.Errorf(remedy, "the header %s differs from that of %s, %s", declared(o), first.Name, declared(first)))
}

// CheckNames refuses names that do not fit the first record. The record is good, so --skip-bad must not drop it.
func (o *Origin) CheckNames() error {
	if isUncut := o.Width() > 1 && o.Format.Count(o.First) == 1; isUncut {
		if remedy := o.SeparatorRemedy(o.First); remedy != "" {
			return hint.Errorf(remedy, "%s: the first record has one field, but --names has %d", o.Name, o.Width())
		}
	}
	if width := o.Format.Count(bytes.TrimRight(o.First, string([]byte{o.Format.Separator}))); width > o.Width() && !o.quotesMatter() {
		return hint.Errorf("give a name for each field", "%s: the first record has %d fields, but --names has %d", o.Name, width, o.Width())
	}
	return nil
}
