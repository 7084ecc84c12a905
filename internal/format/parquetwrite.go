package format

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/parquet/encode"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// ErrPartsNeedTypes refuses parts that would each find their own types.
var ErrPartsNeedTypes = hint.Errorf("give the type of each column, as in --types 'city:text,count:integer'; or write one file, with > in place of -o",
	"parts of Parquet must have one schema, which no part can know by itself")

func newParquetEncoder(_ Options, columns *record.Origin) (*Encoder, error) {
	encoder := &Encoder{layOut: func(o Output, out io.Writer, write func(io.Writer) error) error {
		w := &parquetWriter{Output: o, out: out, columns: columns}
		if err := w.start(nil); err != nil {
			return err
		}
		return w.close(write(w))
	}}
	if columns.Format.Separator != '\t' || columns.Format.Blanks || len(columns.Nulls.Texts) > 0 {
		encoder.NewStage = func() record.Stage { return record.RowStage(0, appendPlainFields) }
	}
	return encoder, nil
}

// appendPlainFields appends a row as TSV, in which the texts of --null are empty.
func appendPlainFields(out []byte, t *record.Table, row int) ([]byte, error) {
	for column := range t.Width(row) {
		if field := t.Field(row, column); !t.Block.Origin.Nulls.Has(field) {
			out = record.AppendText(out, field)
		}
		out = append(out, '\t')
	}
	return out[:len(out)-1], nil
}

// parquetWriter waits for the first line, if only that can tell how many columns there are.
type parquetWriter struct {
	Output
	out     io.Writer
	columns *record.Origin
	file    *encode.Writer
}

func (w *parquetWriter) start(firstLines []byte) error {
	columns := w.columns.Columns()
	if w.file != nil || !w.columns.IsNamed() && firstLines == nil {
		return nil
	} else if !w.columns.IsNamed() {
		line, _, _ := bytes.Cut(firstLines, []byte{'\n'})
		columns = make([]schema.Column, record.TSV.Count(line))
		copy(columns, w.columns.Columns())
	}
	described, err := describeForParquet(columns, w.Types)
	if i := slices.IndexFunc(described, func(c encode.Column) bool { return !c.IsChosen }); err == nil && w.IsPart && i >= 0 {
		err = fmt.Errorf("column %s has no type: %w", described[i].Name, ErrPartsNeedTypes)
	}
	if err == nil {
		w.file = encode.NewWriter(w.out, described, memory.Resources{Budget: w.Budget, Threads: w.Threads, TempDir: w.TempDir})
	}
	return err
}

func (w *parquetWriter) Write(lines []byte) (int, error) {
	if len(lines) == 0 {
		return 0, nil
	} else if err := w.start(lines); err != nil {
		return 0, err
	}
	return w.file.Write(lines)
}

// startEmpty starts an output with no line and no names. It has the columns of --types, or else one, since other
// programs need that.
func (w *parquetWriter) startEmpty() error {
	names, _, _ := encode.ParseTypes(w.Types) // they have been checked
	if !slices.ContainsFunc(names, schema.IsNumeric) {
		w.columns = record.Made(schema.Untyped(names...), '\t')
	}
	return w.start(append([]byte{}, strings.Repeat("\t", max(len(names), 1)-1)...))
}

func (w *parquetWriter) close(failure error) error {
	if failure == nil && w.file == nil {
		failure = w.startEmpty()
	}
	if failure == nil {
		return w.file.Close()
	} else if w.file != nil {
		w.file.Abort()
	}
	return failure
}

// describeForParquet names the columns that have no name by their numbers, and applies --types.
func describeForParquet(columns []schema.Column, chosenTypes string) (described []encode.Column, err error) {
	taken := map[string]bool{}
	for i, c := range columns {
		name := cmp.Or(strings.ToValidUTF8(c.Name, "\ufffd"), fmt.Sprint("column", i+1))
		if taken[name] {
			return nil, hint.Errorf("rename one, or leave it out, with mrmap", "Parquet cannot hold two columns named %q", name)
		}
		stored, _ := encode.ParseType(c.Stored) // one that cannot be written is found anew
		taken[name] = true
		described = append(described, encode.Column{Name: name, Type: stored, NoNumbers: c.Type == schema.Text, OnlyNumbers: c.Type == schema.Number, Booleans: c.Type == schema.Literal})
	}
	names, types, err := encode.ParseTypes(chosenTypes)
	output := record.Made(columns, '\t')
	for i := 0; i < len(names) && err == nil; i++ {
		var list schema.List
		if list, err = output.Resolve(schema.Escape(names[i])); err != nil {
			return nil, fmt.Errorf("--types names the fields of the output: %w", output.Explain(err))
		}
		for _, column := range list.Columns(len(columns)) {
			described[column].Type, described[column].IsChosen = types[i], true
		}
	}
	return described, err
}

// Survey finds one schema for the files of a Typed output that is written in parts.
type Survey struct {
	*encode.Survey
	columns  *record.Origin
	newStage func() record.Stage
}

// NewSurvey returns nil if the output's format needs none.
func (o Output) NewSurvey(columns *record.Origin) (*Survey, error) {
	if !o.Writes().Typed {
		return nil, nil
	}
	s := &Sink{Output: o}
	s.Begin(columns)
	all := make([]schema.Column, columns.Width())
	copy(all, columns.Columns())
	described, err := describeForParquet(all, o.Types)
	encoder, _ := newParquetEncoder(o.Options, s.columns) // it cannot fail
	return &Survey{encode.NewSurvey(described), s.columns, encoder.NewStage}, err
}

// Add takes whole lines, as a Sink would. It is safe for concurrent use.
func (s *Survey) Add(lines []byte) {
	block := &record.Block{Origin: s.columns, Data: slices.Grow(lines, memory.Padding)}
	if s.newStage != nil {
		plain := new(record.Block)
		_ = s.newStage()(block, plain) // the sink meets the same fault
		block.Data = slices.Grow(plain.Data, memory.Padding)
	}
	s.Survey.Add(block.Data)
}

// Types returns the value for Options.Types, once all lines have been added.
func (s *Survey) Types() string {
	var items []string
	for i, t := range s.Survey.Types() {
		items = append(items, fmt.Sprint(i+1, ":", t))
	}
	return strings.Join(items, ",")
}

// CheckTypes reports the mistakes in a value of --types that need no columns to show.
func CheckTypes(list string) error {
	_, _, err := encode.ParseTypes(list)
	return err
}
