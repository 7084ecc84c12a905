package expr

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mrtools/internal/record"
)

// FirstAdded is the column of the first field that --set adds. It lies beyond those of any input, since
// rows may differ in width, and a later look-up may give the input another column.
const FirstAdded = 1 << 24

// fields is the columns of an input as they are after the --set options so far.
type fields struct {
	origin *record.Origin
	sets   []*setField
	added  int

	need       int
	exactWidth bool     // a position was counted past the input's columns, so every row must have just those
	unknown    []string // the names that were looked up in an empty input, or in none
}

// setField is a column that --set has replaced or added.
type setField struct {
	name   string
	column int
	value  *value
}

func (f *fields) keyed() bool { return f.origin.Maker != nil && f.origin.Maker.AnyName() }

// blank reports whether there is no first line to tell the columns.
func (f *fields) blank() bool { return f.origin.Columns == 0 && f.origin.Maker == nil }

// Need returns how many fields a record must have.
func (f *fields) Need() int { return f.need }

// Sets reports whether any field is computed.
func (f *fields) Sets() bool { return len(f.sets) > 0 }

// Computed reports whether --set has added or replaced a column.
func (f *fields) Computed(column int) bool { return f.setAt(column) != nil }

func (f *fields) setAt(column int) *setField {
	for _, set := range f.sets {
		if set.column == column {
			return set
		}
	}
	return nil
}

// Name returns the name of a column, or "".
func (f *fields) Name(column int) string {
	if column >= FirstAdded {
		return f.setAt(column).name
	}
	if names := f.origin.Names(); column < len(names) {
		return names[column]
	}
	return ""
}

// Kind returns how a column is written as JSON.
func (f *fields) Kind(column int) record.Kind {
	if set := f.setAt(column); set != nil {
		return set.value.json
	}
	return f.origin.Kind(column)
}

// ParseList is Origin.ParseList for the fields after --set. A computed column has a range to itself.
func (f *fields) ParseList(text string) (record.List, error) {
	return f.choose(text, f.origin.ParseList)
}

// ParseCopied is Origin.ParseCopied for the fields after --set.
func (f *fields) ParseCopied(text string) (record.List, error) {
	return f.choose(text, f.origin.ParseCopied)
}

// ParseColumn is Origin.ParseColumn for the fields after --set.
func (f *fields) ParseColumn(text string) (int, error) {
	list, err := f.ParseList(text)
	if err != nil {
		return 0, err
	}
	return list.Single(text)
}

// ChooseAll is Origin.ChooseAll for the fields after --set. An open range in the result may have no column.
func (f *fields) ChooseAll() (record.List, error) { return f.ChooseAllChanged(false) }

// ChooseAllChanged is ChooseAll for a tool that may change the records in other ways too. If they do change,
// the result is nil only if there is no field.
func (f *fields) ChooseAllChanged(changed bool) (list record.List, err error) {
	changed = changed || f.Sets()
	if list, err = f.origin.ChooseAll(!changed); err != nil || !changed {
		f.need = max(f.need, list.Need())
		return list, err
	}
	if list == nil && f.origin.Header != nil {
		list = record.List{{End: f.origin.Columns}}
	}
	f.need = max(f.need, list.Need())
	if list == nil && !f.keyed() {
		list = record.List{{End: record.Open}}
	}
	if f.keyed() {
		names := f.origin.Names()
		for i, r := range list {
			if set := f.setNamed(names[r.First]); set != nil {
				list[i] = single(set.column)
			}
		}
	}
	list = f.isolate(list)
	for column := FirstAdded; column < FirstAdded+f.added; column++ {
		if !slices.Contains(list, single(column)) {
			list = append(list, single(column))
		}
	}
	return list, nil
}

func single(column int) record.Range { return record.Range{First: column, End: column + 1} }

func (f *fields) choose(text string, inInput func(string) (record.List, error)) (list record.List, err error) {
	items := []string{text}
	if _, isName := f.origin.Find(text); (f.Sets() || f.blank()) && !isName && f.setNamed(text) == nil {
		items = strings.Split(strings.ReplaceAll(text, `\,`, "\n"), ",")
	}
	for _, item := range items {
		found, err := f.chooseItem(strings.ReplaceAll(item, "\n", `\,`), inInput)
		if err != nil {
			return nil, err
		}
		for _, r := range found {
			if r.First < FirstAdded {
				f.need = max(f.need, record.List{r}.Need())
			}
		}
		list = append(list, found...)
	}
	if f.origin.Header != nil && len(list) > 0 && list[:len(list)-1].IsOpen() { // a short row would misplace what follows
		f.need = max(f.need, f.origin.Columns)
	}
	return f.isolate(list), nil
}

func (f *fields) chooseItem(item string, inInput func(string) (record.List, error)) (record.List, error) {
	if set := f.setNamed(strings.ReplaceAll(item, `\,`, ",")); set != nil {
		return record.List{single(set.column)}, nil
	}
	positions, notPositions := new(record.Origin).FindList(item)
	switch width := f.origin.Listed().Columns; {
	case f.blank() && notPositions != nil:
		if !slices.Contains(f.unknown, item) {
			f.unknown = append(f.unknown, item)
		}
		return record.List{single(maxSteps + slices.Index(f.unknown, item))}, nil // apart from the likely positions
	case f.blank() || f.keyed() || !f.Sets() || notPositions != nil || len(positions) > 1 || positions.Need() > width+f.added:
		f.exactWidth = f.exactWidth || notPositions == nil && f.added > 0 && f.origin.Header == nil
		return inInput(item)
	case (positions.IsOpen() || positions.Need() > width) && f.origin.IsPositions(item):
		return f.chooseToEnd(positions[0], inInput)
	}
	return inInput(item)
}

// chooseToEnd looks up positions that reach the end of the input's columns, and go on among the added ones.
func (f *fields) chooseToEnd(r record.Range, inInput func(string) (record.List, error)) (list record.List, err error) {
	width := f.origin.Listed().Columns
	f.need, f.exactWidth = max(f.need, f.origin.Columns), f.exactWidth || f.origin.Header == nil
	if r.End == record.Open {
		r.End = width + f.added
	}
	if r.First < width {
		list, err = inInput(fmt.Sprintf("%d-%d", r.First+1, width))
	}
	for position := max(r.First, width); position < r.End; position++ {
		list = append(list, single(FirstAdded+position-width))
	}
	return list, err
}

// isolate gives each replaced column a range of its own.
func (f *fields) isolate(list record.List) record.List {
	for i := 0; i < len(list); i++ {
		for _, set := range f.sets {
			r, cut := list[i], set.column
			if cut == r.First {
				cut++
			}
			if set.column >= r.First && set.column < FirstAdded && (cut < r.End || r.End == record.Open) {
				list = slices.Replace(list, i, i+1, record.Range{First: r.First, End: cut}, record.Range{First: cut, End: r.End})
				i--
				break
			}
		}
	}
	return list
}

// setNamed returns the added field that a name stands for, or nil. It matches as the input's names do.
func (f *fields) setNamed(name string) (similar *setField) {
	for _, set := range f.sets {
		if set.column >= FirstAdded && set.name == name {
			return set
		} else if set.column >= FirstAdded && strings.EqualFold(set.name, strings.TrimSpace(name)) && !f.keyed() {
			similar = set
		}
	}
	return similar
}

// assign gives a field a value: the one of that name or number, or else a new one.
func (f *fields) assign(name string, v *value) (err error) {
	_, exists := f.origin.Find(name)
	if position, notNumber := strconv.Atoi(name); notNumber == nil {
		next := f.origin.Listed().Columns + f.added + 1
		exists = exists || position < next || f.origin.Header == nil && (position > next || f.blank())
		f.exactWidth = f.exactWidth || position == next && f.origin.Header == nil
	}
	set := f.setNamed(name)
	if set == nil && exists && !f.keyed() {
		column, err := f.ParseColumn(strings.ReplaceAll(name, ",", `\,`))
		if err != nil {
			return err
		}
		if set = f.setAt(column); set == nil {
			set = &setField{name: name, column: column}
			f.sets = append(f.sets, set)
		}
	} else if set == nil {
		set = &setField{name: name, column: FirstAdded + f.added}
		f.sets, f.added = append(f.sets, set), f.added+1
	}
	set.value = v
	return nil
}
