package input

import (
	"bytes"
	"fmt"
	"slices"

	"mrtools/internal/format"
	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/schema"
	"mrtools/internal/sealed"
	"mrtools/internal/source"
)

// constants are the columns that an input gets from the names of its directories. They follow its own, or take the place
// of one that has the same name.
type constants struct {
	own    *record.Origin // describes the lines without them
	width  int            // of those
	values [][]byte       // for each column of the lines with them; nil for one that is the input's
}

func (e entry) partition() source.Partition {
	if e.shape != nil {
		return e.shape.Partition
	}
	return e.Partition
}

// takeConstantRenames leaves in Renames only those that are about the inputs' own columns.
func (r *Reader) takeConstantRenames() {
	r.Renames = slices.DeleteFunc(slices.Clone(r.Renames), func(rename schema.Rename) bool {
		isOld := func(c source.Constant) bool { return string(c.Name) == rename.Old }
		isConstant := slices.ContainsFunc(r.inputs, func(e entry) bool { return slices.ContainsFunc(e.partition(), isOld) })
		if isConstant {
			r.constantRenames = append(r.constantRenames, rename)
		}
		return isConstant
	})
}

func (r *Reader) renamed(partition source.Partition) source.Partition {
	partition = slices.Clone(partition)
	for i, c := range partition {
		if at := slices.IndexFunc(r.constantRenames, func(rename schema.Rename) bool { return rename.Old == string(c.Name) }); at >= 0 {
			partition[i].Name = sealed.Text(r.constantRenames[at].New)
		}
	}
	return partition
}

// checkConstantRenames refuses to let a directory's column take the place of one that had another name.
func (r *Reader) checkConstantRenames(f *file, hasOwn func(name string) bool) error {
	for _, rename := range r.constantRenames {
		isRenamed := slices.ContainsFunc(f.partition, func(c source.Constant) bool { return string(c.Name) == rename.New })
		if isRenamed && hasOwn(rename.New) {
			return hint.Errorf("choose another name", "%s: --rename gives its directory's column the name %s, which one of its own has", f.origin.Name, rename.New)
		}
	}
	return nil
}

// adoptWithConstants is adopt for an input of lines, whose head has been read.
func (r *Reader) adoptWithConstants(f *file) error {
	if keyed, isExtensible := r.parser.(format.Extensible); isExtensible {
		f.extendKeyed(keyed)
		return r.adopt(f)
	} else if r.namesFields() {
		if err := r.adopt(f); err != nil || r.first == nil {
			return err
		}
		return f.placeLogConstants(r)
	}
	if err := r.checkConstantRenames(f, f.origin.Has); err != nil {
		return err
	}
	if err := f.declareConstants(); err != nil {
		return err
	}
	return r.adopt(f)
}

// declareConstants follows the reading of an input's head, in a format whose lines have a header or no names at all.
func (f *file) declareConstants() error {
	origin := f.origin
	if f.partition == nil || origin.IsBlank() {
		return nil
	}
	own := *origin
	columns, err := f.placeConstants(&own, own.Declared())
	if err != nil {
		return err
	}
	if own.IsNamed() {
		origin.Declare(schema.Stored, columns)
		origin.HeaderLine = record.Made(columns, origin.Format.Separator).Heading()
	} else {
		origin.DeclareUnnamed(len(f.constants.values))
	}
	if origin.First != nil {
		origin.First = f.constants.appendTo(nil, func(column int) []byte { return origin.FirstValue(column) }, origin.Format.Separator)
	}
	return nil
}

// declareLogConstants adds the first input's constants to the fields of a log, which are those of all inputs.
func (r *Reader) declareLogConstants(first *record.Origin) {
	r.ownFields = first.Declared()
	if r.current != nil && r.current.partition != nil && !first.IsProjected() {
		first.Declare(schema.Stored, withNames(r.ownFields, r.current.partition))
	}
}

func withNames(columns []schema.Column, partition source.Partition) []schema.Column {
	columns = slices.Clone(columns)
	for _, c := range partition {
		if name := fieldOf(string(c.Name)); !slices.ContainsFunc(columns, func(c schema.Column) bool { return c.Name == name }) {
			columns = append(columns, schema.Column{Name: name})
		}
	}
	return columns
}

func fieldOf(text string) string { return string(record.AppendValue(nil, []byte(text))) }

// placeConstants sets f.constants, and returns all columns. Those of declared past the input's own stay empty if it has no such constant.
func (f *file) placeConstants(own *record.Origin, declared []schema.Column) ([]schema.Column, error) {
	if declared == nil {
		declared = make([]schema.Column, own.Width())
	}
	columns := withNames(declared, f.partition)
	f.constants = &constants{own: own, width: own.Width(), values: make([][]byte, len(columns))}
	for i := own.Width(); i < len(columns); i++ {
		f.constants.values[i] = []byte{}
	}
	for _, c := range f.partition {
		value := record.AppendValue([]byte{}, []byte(c.Value))
		if own.Format.Count(value) != 1 || len(value) == 0 && own.Format.Blanks {
			return nil, hint.Errorf("read the files with --csv, or as TSV", "%s: the value of its directory %s cannot be one field here", own.Name, hint.Quote(c.Directory()))
		}
		f.constants.values[slices.IndexFunc(columns, func(column schema.Column) bool { return column.Name == fieldOf(string(c.Name)) })] = value
	}
	return columns, nil
}

// placeLogConstants is called once the first input has been settled.
func (f *file) placeLogConstants(r *Reader) error {
	if r.first.IsProjected() || f.partition == nil && r.first.Width() == len(r.ownFields) {
		return nil
	}
	own := *f.origin
	own.Declare(schema.Stored, r.ownFields)
	columns, err := f.placeConstants(&own, r.first.Declared())
	if err == nil && len(columns) > r.first.Width() {
		return fmt.Errorf("%s: its directories add the column %s, which %s lacks", own.Name, columns[len(columns)-1].Name, r.first.Name)
	}
	return err
}

func (c *constants) appendTo(out []byte, field func(column int) []byte, separator byte) []byte {
	for column, value := range c.values {
		if value == nil {
			value = field(column)
		}
		out = append(append(out, value...), separator)
	}
	return out[:len(out)-1]
}

func (c *constants) newStage() record.Stage {
	separator := c.own.Format.Separator
	replaces := slices.ContainsFunc(c.values[:c.width], func(value []byte) bool { return value != nil })
	suffix := bytes.Join(append([][]byte{nil}, c.values[c.width:]...), []byte{separator})
	return record.RowStage(c.width, func(out []byte, t *record.Table, row int) ([]byte, error) {
		width := t.Width(row)
		switch {
		case width == c.width && !replaces:
			return append(append(out, t.Line(row)...), suffix...), nil
		case width > c.width && len(bytes.Trim(t.Fields(row, c.width, width), string(separator))) > 0:
			return nil, fmt.Errorf("the record has %d fields, where the columns of its directories are to follow %d", width, c.width)
		}
		return c.appendTo(out, func(column int) []byte { return t.Field(row, column) }, separator), nil
	})
}

// extendKeyed adds the constants to the first record of a format whose records name their fields, and has f.extend do so
// for the others.
func (f *file) extendKeyed(keyed format.Extensible) {
	first := f.origin.First
	if f.partition == nil || first == nil {
		return
	}
	f.extend = keyed.Extender(first, f.partition)
	f.origin.First = f.extend(nil, first)
}

func (f *file) newExtender() record.Stage {
	var lines record.Table
	return func(in, out *record.Block) error {
		lines.Index(in.Data, '\n', '\n')
		for row := range lines.Len() {
			out.EndLine(f.extend(out.Data, lines.Line(row)), row)
		}
		return nil
	}
}
