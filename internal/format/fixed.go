package format

import (
	"bytes"
	"slices"

	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// fixedFields is what the readers of logs share, whose records all have the same fields. Those that nothing has
// chosen are left empty.
type fixedFields struct {
	first *record.Origin
	count int // the columns of a lake's directories may follow
}

func (f *fixedFields) wanted() []bool { return f.first.Wanted()[:f.count] }

// settle declares the fields. That named time, if there is any, holds times.
func (f *fixedFields) settle(first *record.Origin, names []string, newStage func() record.Stage) {
	columns := schema.Untyped(names...)
	if i := slices.Index(names, logTraits.TimeField); i >= 0 {
		columns[i].Type = schema.Time
	}
	f.first, f.count, first.Convert = first, len(names), converter(newStage)
	first.Declare(schema.Stored, columns)
}

// stage makes the wanted fields of each line. parse sets all of fields, or says what is wrong with the line.
func (f *fixedFields) stage(layout string, fields [][]byte, parse func(line []byte) (fault string)) record.Stage {
	var needsPictures bool
	wantedFields := f.wanted()
	parseLines := record.ParseStage(func(out, line []byte) ([]byte, error) {
		for len(line) > 0 && line[0] == ' ' {
			line = line[1:]
		}
		if fault := parse(line); fault != "" {
			return nil, hint.Errorf("describe another layout with --log-format; else "+record.SkipBadRemedy,
				"not a %s (%s): %s", layout, fault, record.Excerpt(line))
		}
		for i, wanted := range wantedFields {
			if wanted && needsPictures {
				out = record.AppendText(out, fields[i])
			} else if wanted {
				out = append(out, fields[i]...)
			}
			out = append(out, '\t')
		}
		return out, nil
	})
	return func(in, out *record.Block) error {
		needsPictures = bytes.IndexByte(in.Data, '\t') >= 0 || bytes.IndexByte(in.Data, '\r') >= 0
		return parseLines(in, out)
	}
}
