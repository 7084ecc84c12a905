package expr

import (
	"fmt"
	"slices"
	"strconv"

	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// FirstAdded is the column of the first field that --set adds. It lies beyond those of any input, since
// rows may differ in width, and a later look-up may give the input another column.
const FirstAdded = 1 << 24

// fields is the columns of an input as they are after the --set options so far.
type fields struct {
	origin *record.Origin
	sets   []*setField
	added  int
	tagged []*setField // see Tag

	patches    bool // the computed fields go into a whole record of JSON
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

// Need returns how many fields a record must have.
func (f *fields) Need() int { return f.need }

// Require has each record have a column.
func (f *fields) Require(column int) {
	if column < FirstAdded {
		f.need = max(f.need, column+1)
	}
}

// Sets reports whether any field is computed.
func (f *fields) Sets() bool { return len(f.sets) > 0 }

// Computed reports whether --set has added or replaced a column.
func (f *fields) Computed(column int) bool { return f.setAt(column) != nil }

func (f *fields) setAt(column int) *setField {
	if column >= firstTagged {
		return f.tagged[column-firstTagged]
	}
	for _, set := range f.sets {
		if set.column == column {
			return set
		}
	}
	return nil
}

// Column returns the name and the type of a column. One that has no name has "".
func (f *fields) Column(i int) schema.Column {
	column := f.origin.Column(i)
	if set := f.setAt(i); set != nil {
		column.Type = set.value.json
		if f.patches {
			column.Role = schema.Patch
		}
		if i >= FirstAdded {
			column.Name = set.name
		}
	}
	return column
}

// ParseList is Origin.ParseList for the fields after --set. A computed column has a range to itself.
func (f *fields) ParseList(text string) (schema.List, error) {
	return f.choose(text, f.origin.ParseList)
}

// ParseCopied is Origin.ParseCopied for the fields after --set.
func (f *fields) ParseCopied(text string) (schema.List, error) {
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

// ChooseAll is Schema.ChooseAll for the fields after --set. changed says that the tool may change the records in
// other ways too. If they do change, the result is nil only if there is no field. An open range in it may have no column.
func (f *fields) ChooseAll(changed bool) schema.List {
	changed = changed || f.Sets()
	list := f.origin.ChooseAll(!changed || f.patches)
	if changed && list == nil && f.origin.IsNamed() {
		list = schema.List{{End: f.origin.Width()}}
	}
	f.need = max(f.need, list.Need())
	switch {
	case !changed:
		return list
	case f.origin.IsKeyed():
		for i, r := range list {
			if set := f.setNamed(f.origin.Column(r.First).Name); set != nil {
				list[i] = schema.One(set.column)
			}
		}
	case list == nil:
		list = schema.List{{End: schema.Open}}
	}
	list = f.isolate(list)
	for column := FirstAdded; column < FirstAdded+f.added; column++ {
		if !slices.Contains(list, schema.One(column)) {
			list = append(list, schema.One(column))
		}
	}
	return list
}

// ChoosePatched is ChooseAll for an input that KeepsTypes: its first column is the whole record, and the others are patches.
func (f *fields) ChoosePatched() schema.List {
	f.patches = true
	return f.ChooseAll(true)
}

// lookUp is one of the origin's ways to choose a list.
type lookUp func(text string) (schema.List, error)

func (f *fields) choose(text string, inInput lookUp) (list schema.List, err error) {
	items := []string{text}
	if isOneName := f.origin.Has(text) || f.setNamed(text) != nil; !isOneName {
		items = schema.SplitList(text)
	}
	for _, item := range items {
		found, err := f.chooseItem(item, inInput)
		if err != nil {
			return nil, err
		}
		for _, r := range found {
			if r.First < FirstAdded {
				f.need = max(f.need, schema.List{r}.Need())
			}
		}
		list = append(list, found...)
	}
	if f.origin.IsNamed() && len(list) > 0 && list[:len(list)-1].IsOpen() { // a short row would misplace what follows
		f.need = max(f.need, f.origin.Width())
	}
	return f.isolate(list), nil
}

func (f *fields) chooseItem(item string, inInput lookUp) (schema.List, error) {
	if set := f.setNamed(item); set != nil {
		return schema.List{schema.One(set.column)}, nil
	}
	positions, isPosition := f.origin.Positions(item)
	need, width := schema.List{positions}.Need(), f.origin.DeclaredWidth()
	switch {
	case f.origin.IsBlank() && !isPosition:
		if !slices.Contains(f.unknown, item) {
			f.unknown = append(f.unknown, item)
		}
		return schema.List{schema.One(maxSteps + slices.Index(f.unknown, item))}, nil // apart from the likely positions
	case !isPosition || !f.Sets():
	case f.origin.IsBlank() || need > width+f.added:
		f.exactWidth = f.exactWidth || f.added > 0 && !f.origin.IsNamed()
	case positions.End == schema.Open || need > width:
		return f.chooseToEnd(positions, inInput)
	}
	return inInput(schema.Escape(item))
}

// chooseToEnd looks up positions that reach the end of the input's columns, and go on among the added ones.
func (f *fields) chooseToEnd(r schema.Range, inInput lookUp) (list schema.List, err error) {
	width := f.origin.DeclaredWidth()
	f.need, f.exactWidth = max(f.need, f.origin.Width()), f.exactWidth || f.origin.Declared() == nil
	if r.End == schema.Open {
		r.End = width + f.added
	}
	if r.First < width {
		list, err = inInput(fmt.Sprintf("%d-%d", r.First+1, width))
	}
	for position := max(r.First, width); position < r.End; position++ {
		list = append(list, schema.One(FirstAdded+position-width))
	}
	return list, err
}

// isolate gives each replaced column a range of its own.
func (f *fields) isolate(list schema.List) schema.List {
	for i := 0; i < len(list); i++ {
		for _, set := range f.sets {
			r, cut := list[i], set.column
			if cut == r.First {
				cut++
			}
			if set.column >= r.First && set.column < FirstAdded && (cut < r.End || r.End == schema.Open) {
				list = slices.Replace(list, i, i+1, schema.Range{First: r.First, End: cut}, schema.Range{First: cut, End: r.End})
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
		} else if set.column >= FirstAdded && schema.Fold(set.name) == schema.Fold(name) && !f.origin.IsKeyed() {
			similar = set
		}
	}
	return similar
}

// assign gives a field a value: the one of that name or number, or else a new one.
func (f *fields) assign(name string, v *value) (err error) {
	exists := f.origin.Has(name)
	if position, err := strconv.Atoi(name); err == nil && !f.origin.MeansName(name) {
		next, unnamed := f.origin.DeclaredWidth()+f.added+1, f.origin.Declared() == nil
		exists = position < next || unnamed && (position > next || f.origin.IsBlank())
		f.exactWidth = f.exactWidth || position == next && unnamed
	}
	set := f.setNamed(name)
	if set == nil && exists && !f.origin.IsKeyed() {
		column, err := f.ParseColumn(schema.Escape(name))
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
