package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// NameError is a name that no column has, or that Several have.
type NameError struct {
	Name    string
	Several bool
}

func (e *NameError) Error() string {
	if e.Several {
		return fmt.Sprintf("several columns are named %q", e.Name)
	}
	return fmt.Sprintf("no column is named %q", e.Name)
}

// WidthError is a position beyond the last of the named columns.
type WidthError struct{ Need int }

func (e *WidthError) Error() string { return fmt.Sprintf("there is no field %d", e.Need) }

// RangeError is a range, such as 01-12, of which an end is a name.
type RangeError struct {
	Item      string
	Positions string // the same range by the columns' positions
}

func (e *RangeError) Error() string {
	return fmt.Sprintf("bad field %q: a range cannot run between names", e.Item)
}

// MeansName is the rule by which every tool tells a name from a position. A word that reads as a position, as 2, 2-4
// and sort's 2n do, is one. It is a name only where that alone fits:
//
//   - records name their own fields, and so have no positions; or
//   - a column has that name, and the word is no plain position: 1d, a month such as 03, or a year such as 2026 in a
//     table of fewer columns.
func (s *Schema) MeansName(word string) bool {
	if s.IsKeyed() {
		return true
	}
	if !s.Has(word) {
		return false
	}
	r, err := parseRange(word)
	isPlainPosition := err == nil && !strings.HasPrefix(word, "0") && List{r}.Need() <= s.width
	return !isPlainPosition
}

// Has reports whether any declared column has a name.
func (s *Schema) Has(name string) bool {
	_, found := s.names().find(name)
	return found
}

// Find returns the declared column of a name.
func (s *Schema) Find(name string) (int, error) {
	column, found := s.names().find(name)
	if !found || column == several {
		return 0, &NameError{name, found}
	}
	return column, nil
}

// Positions returns the columns that an item of a list counts, whether or not there are so many. ok is false for a
// name, and for a mistake.
func (s *Schema) Positions(item string) (r Range, ok bool) {
	if !IsNumeric(item) || s.MeansName(item) || s.rangeByPosition(item) != item {
		return Range{}, false
	}
	r, err := parseRange(item)
	return r, err == nil
}

// Resolve returns the declared columns of a list such as "3,1", "2-4", "5-" or "name,age". It chooses nothing.
func (s *Schema) Resolve(text string) (List, error) {
	list, _, err := s.resolve(text)
	return list, err
}

func (s *Schema) resolve(text string) (list List, byPosition bool, err error) {
	items := SplitList(text)
	if nameHoldsCommas := !IsNumeric(text) && s.Has(text); nameHoldsCommas {
		items = []string{text}
	}
	for _, item := range items {
		r, isPosition := s.Positions(item)
		switch {
		case isPosition && s.index != nil && List{r}.Need() > s.width:
			err = &WidthError{List{r}.Need()}
		case isPosition:
			byPosition = true
		default:
			r, err = s.resolveName(item)
		}
		if err != nil {
			return nil, false, err
		}
		list = append(list, r)
	}
	return list, byPosition, nil
}

// resolveName takes an item that is no position.
func (s *Schema) resolveName(item string) (Range, error) {
	if !IsNumeric(item) || s.MeansName(item) {
		column, err := s.Find(item)
		return One(column), err
	}
	if positions := s.rangeByPosition(item); positions != item {
		return Range{}, &RangeError{item, positions}
	}
	return parseRange(item)
}

// rangeByPosition returns a range of which an end is a name with the positions of its ends, and any other as it is.
func (s *Schema) rangeByPosition(item string) string {
	ends := strings.Split(item, "-")
	if !slices.ContainsFunc(ends, func(end string) bool { return end != "" && s.MeansName(end) }) {
		return item
	}
	for i, end := range ends {
		if column, err := s.Find(end); err == nil && end != "" {
			ends[i] = strconv.Itoa(column + 1)
		}
	}
	return strings.Join(ends, "-")
}
