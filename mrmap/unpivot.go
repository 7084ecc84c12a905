package mrmap

import (
	"slices"

	"mrtools/internal/hint"
	"mrtools/internal/memory"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// addUnpivot takes lines whose last fields are those of --unpivot, which have the given names.
func (p *plan) addUnpivot(names []string) error {
	columns := p.shape.Columns()
	first := max(len(columns)-len(names), 0)
	others, value := columns[:first], schema.Column{}
	for i, column := range columns[first:] {
		column.Name = ""
		if i == 0 {
			value = column
		} else if column != value {
			value = schema.Column{}
			break
		}
	}
	value.Name = "value"
	added := []schema.Column{{Name: "name", Type: schema.Text}, value}
	shape := record.Made(slices.Concat(others, added), p.shape.Format.Separator)
	if !p.shape.IsNamed() {
		shape.DeclareUnnamed(0)
	}
	for _, column := range added {
		if _, err := shape.Find(column.Name); err != nil && shape.IsNamed() {
			return hint.Errorf("give it another name, with --rename "+column.Name+"=NEW", "--unpivot adds a field %s, and there is one already", column.Name)
		}
	}
	p.add(shape, func() record.Stage { return (&unpivoter{names: names}).run })
	return nil
}

// unpivoter makes a record of each of a line's last fields. Its output can be many times its input, so it stops and goes on.
type unpivoter struct {
	names []string
	table record.Table
	next  int // row
}

func (u *unpivoter) run(in, out *record.Block) error {
	t, separator := &u.table, in.Origin.Format.Separator
	if u.next == 0 {
		t.Index(in.Data, separator, '\n')
	}
	for ; u.next < t.Len(); u.next++ {
		if len(out.Data) > outputAtOnce {
			return errMore
		}
		starts := t.Starts[t.Rows[u.next] : t.Rows[u.next+1]+1]
		values := starts[len(starts)-1-len(u.names):]
		others := t.Data[starts[0]:values[0]]
		for i, name := range u.names {
			data := slices.Grow(out.Data, len(others)+len(name)+int(values[i+1]-values[i])+memory.Padding)
			data = append(append(append(data, others...), name...), separator)
			out.EndLine(append(data, t.Data[values[i]:values[i+1]-1]...), u.next)
		}
	}
	u.next = 0
	return nil
}
