package format

import (
	"bytes"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/record"
)

// fixedFields is the record.Maker of a format whose records all have the same fields. Those that nothing asks
// for are left empty.
type fixedFields struct {
	origin      *record.Origin
	firstRecord []byte // as stored
	newStage    func() record.Stage
	wanted      []bool
}

func (f *fixedFields) settle(first *record.Origin, names []string, newStage func() record.Stage) {
	f.origin, f.firstRecord, f.newStage, f.wanted = first, first.First, newStage, make([]bool, len(names))
	first.Maker = f
	first.SetNames(names)
}

// Find implements record.Maker.
func (f *fixedFields) Find(text string, _ bool) (record.List, error) {
	list, err := f.origin.FindMade(text)
	f.want(list)
	return list, err
}

// AnyName implements record.Maker.
func (f *fixedFields) AnyName() bool { return false }

// All implements record.Maker.
func (f *fixedFields) All(bool) (record.List, error) {
	f.want(record.List{{End: record.Open}})
	return nil, nil
}

func (f *fixedFields) want(list record.List) {
	for _, column := range list.Columns(len(f.wanted)) {
		f.wanted[column] = true
	}
	f.origin.First = convertFirst(f.newStage(), f.firstRecord)
}

// stage makes the wanted fields of each line. parse sets all of fields, or says what is wrong with the line.
func (f *fixedFields) stage(layout string, fields [][]byte, parse func(line []byte) (fault string)) record.Stage {
	var needsPictures bool
	parseLines := record.ParseStage(func(out, line []byte) ([]byte, error) {
		for len(line) > 0 && line[0] == ' ' {
			line = line[1:]
		}
		if fault := parse(line); fault != "" {
			return nil, hint.Errorf("describe another layout with --log-format, or leave such lines out with --skip-bad",
				"not a %s (%s): %s", layout, fault, record.Excerpt(line))
		}
		for i, wanted := range f.wanted {
			if wanted && needsPictures {
				out = record.AppendValue(out, fields[i])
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

// blockOf returns a block of one record.
func blockOf(origin *record.Origin, stored []byte) *record.Block {
	data := append(make([]byte, 0, len(stored)+1+2*memory.Padding), bytes.TrimSuffix(stored, []byte{'\n'})...)
	return &record.Block{Origin: origin, Data: append(data, '\n')}
}

// convertFirst returns an input's first record as a line. If it is bad, that comes up again with its block.
func convertFirst(stage record.Stage, stored []byte) []byte {
	var out record.Block
	if stored == nil || stage(blockOf(&record.Origin{}, stored), &out) != nil {
		return nil
	}
	return bytes.TrimSuffix(out.Data, []byte{'\n'})
}
