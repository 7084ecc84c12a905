package schema

import "slices"

// Purpose is what a job does with the fields that it chooses.
type Purpose uint8

// The purposes.
const (
	Compare Purpose = iota // their values matter, as those of keys and of the operands of expressions do
	Copy                   // they only go to the output, and so may keep the input's own spelling
)

// Use is what a job does with the declared columns of its inputs.
type Use struct {
	Chosen     List
	Compared   List // those of Chosen whose purpose is Compare
	ByPosition bool // some were chosen by their numbers
	All        bool // every column is needed
	Union      bool // the first input stands for all, and another may lack some of its columns

	LineNumbers bool // each block must know its FirstLine as soon as it is loaded
	StoredLines bool // each block that was converted from another format must have Stored
}

// Note adds columns to those that are chosen. u may be nil.
func (u *Use) Note(columns List, purpose Purpose, byPosition bool) {
	if u == nil {
		return
	}
	u.Chosen, u.ByPosition = append(u.Chosen, columns...), u.ByPosition || byPosition
	if purpose == Compare {
		u.Compared = append(u.Compared, columns...)
	}
}

// projection is the columns that have been chosen, where the lines hold no others.
type projection struct {
	columns []Column
	sources []int // under Selected, the declared column of each
	places  map[chosen]int

	typeOf  func(name string) Type // not nil if JSON's values keep their types
	closed  bool
	sealed  bool
	mayHide bool // see Seal
}

// chosen tells columns apart. A key of JSON has two if it is both compared and copied with its type.
type chosen struct {
	Column
	source int
}

// KeepTypes has the fields of Keyed records that are only copied keep JSON's spelling. typeOf gives the type of one
// that is compared.
func (s *Schema) KeepTypes(typeOf func(name string) Type) { s.typeOf = typeOf }

// KeepsTypes reports whether that is so.
func (s *Schema) KeepsTypes() bool { return s.typeOf != nil }

// Choose returns the lines' columns for a list, and sees to it that the lines hold them.
func (s *Schema) Choose(text string, purpose Purpose) (List, error) {
	if s.IsKeyed() && !s.sealed {
		return s.chooseKeys(SplitList(text), purpose), nil
	}
	if items := SplitList(text); s.namesMember(items) {
		return s.chooseWithMembers(items, purpose)
	}
	list, byPosition, err := s.resolve(text)
	if err != nil {
		return nil, err
	}
	s.Use.Note(list, purpose, byPosition)
	if s.layout == Selected {
		list = s.chooseDeclared(list)
	}
	return list, nil
}

// ChooseAll says that whole records are needed, and returns their columns, or nil if that is all of a line.
// unchanged says that they are written with no field added, set or left out.
func (s *Schema) ChooseAll(unchanged bool) List {
	if s.Use != nil {
		s.Use.All = true
	}
	switch {
	case s.layout == Selected:
		list := s.chooseDeclared(List{{End: s.width}})
		if !slices.IsSorted(s.sources) || len(s.members) > 0 {
			return list
		}
	case s.IsKeyed() && s.KeepsTypes() && unchanged:
		return List{s.place(chosen{Column: Column{Type: Record}})}
	case s.IsKeyed():
		s.closed = true
		var keys []string
		for _, column := range s.declared {
			keys = append(keys, column.Name)
		}
		return s.chooseKeys(keys, Copy)
	}
	return nil
}

// Rewritten says that the job changes the text of some columns that it has chosen, which are then of no known type.
// A copy of such a field gets that text.
func (s *Schema) Rewritten(columns List) {
	for i := 0; s.KeepsTypes() && i < len(s.columns); i++ {
		if columns.Has(i) {
			s.columns[i].Type = Unknown
			s.places[chosen{Column: Column{Name: s.columns[i].Name, Type: JSON}}] = i
		}
	}
}

// Seal follows a ChooseAll that came first, for a tool that writes whole lines. From then on a name must be that of
// one of their columns, since another column would be written too. If the lines go only to an encoder, a member
// may still be named, and is Hidden.
func (s *Schema) Seal(mayHide bool) { s.sealed, s.mayHide = !s.KeepsTypes(), mayHide }

// IsClosed reports whether the lines stand for whole Keyed records, so that one with a further key would lose it.
func (s *Schema) IsClosed() bool { return s.closed }

// Sources returns, for each column of Selected lines, the declared one.
func (s *Schema) Sources() []int { return s.sources }

// Wanted reports, for each declared column, whether the job needs its values.
func (s *Schema) Wanted() []bool {
	wanted := slices.Repeat([]bool{s.Use == nil || s.Use.All}, s.width)
	if s.Use != nil {
		for _, column := range s.Use.Chosen.Columns(s.width) {
			wanted[column] = true
		}
	}
	return wanted
}

func (s *Schema) chooseDeclared(declared List) (list List) {
	for _, source := range declared.Columns(s.width) {
		list = append(list, s.place(chosen{s.declared[source], source}))
	}
	return list
}

func (s *Schema) chooseKeys(keys []string, purpose Purpose) (list List) {
	for _, key := range keys {
		column := Column{Name: key}
		if s.KeepsTypes() && purpose == Copy {
			column.Type = JSON
		} else if s.KeepsTypes() {
			column.Type = s.typeOf(key)
		}
		list = append(list, s.place(chosen{Column: column}))
	}
	return list
}

func (p *projection) place(c chosen) Range {
	i, known := p.places[c]
	if !known {
		if p.places == nil {
			p.places = map[chosen]int{}
		}
		i = len(p.columns)
		p.places[c] = i
		p.columns = append(p.columns, c.Column)
		p.sources = append(p.sources, c.source)
	}
	return One(i)
}
