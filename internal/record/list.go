package record

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mrtools/internal/hint"
)

// MaxFields bounds field numbers, so that a typing error cannot ask for a huge list, and what a line of nothing but
// separators costs.
const MaxFields = 1 << 20

// Range is the columns from First up to End, counted from 0. An End of Open means the row's end.
type Range struct{ First, End int }

// Open is the End of a range such as "5-".
const Open = -1

// Has reports whether a column is in the range.
func (r Range) Has(column int) bool { return column >= r.First && (column < r.End || r.End == Open) }

// List is a choice of fields, in the user's order.
type List []Range

// ParseList reads a list such as "3,1", "2-4", "5-" or, if the fields have names, "name,age".
func (o *Origin) ParseList(text string) (List, error) { return o.choose(text, false) }

// ParseCopied is ParseList for fields that are only copied to the output. Their values may be in the input's own
// spelling, as their Kind says.
func (o *Origin) ParseCopied(text string) (List, error) { return o.choose(text, true) }

// ChooseAll says that whole records are needed, and returns their columns, or nil if that is all of a line.
// unchanged says that they are written with no field added, set or left out.
func (o *Origin) ChooseAll(unchanged bool) (List, error) {
	if o.Use != nil {
		o.Use.All = true
	}
	if o.Maker == nil {
		return nil, nil
	}
	return o.Maker.All(unchanged)
}

func (o *Origin) choose(text string, copied bool) (list List, err error) {
	if o.Maker != nil {
		list, err = o.Maker.Find(text, copied)
	} else {
		list, err = o.FindList(text)
	}
	o.Use.Note(list, !copied)
	return list, err
}

// FindList is ParseList among the columns that there are.
func (o *Origin) FindList(text string) (List, error) {
	names := newNameIndex(o.Names())
	if column, err := names.find(text); err == nil && strings.Contains(text, ",") && !isNumeric(text) {
		return List{{column, column + 1}}, nil
	}
	var list List
	for _, item := range SplitList(text) {
		r, err := o.parseItem(names, item)
		if err != nil {
			return nil, err
		}
		list = append(list, r)
	}
	return list, nil
}

// Find returns the column of a name among those that are Listed so far, or -1 if several have it.
// It is no look-up: Use and Maker do not hear of it.
func (o *Origin) Find(name string) (column int, ok bool) {
	if o.Maker != nil && o.Maker.AnyName() {
		column = slices.Index(o.Names(), name)
		return column, column >= 0
	}
	column, err := newNameIndex(o.Listed().Names()).find(name)
	return column, !errors.Is(err, errNoName)
}

// FindMade is FindList for lines that a stage makes, whose header is in no file.
func (o *Origin) FindMade(text string) (List, error) {
	list, err := o.FindList(text)
	if placed, ok := errors.AsType[*Error](err); ok {
		err = placed.Err
	}
	if o.Header != nil {
		err = hint.With(err, "the fields are "+strings.Join(o.Names(), ", "))
	}
	return list, err
}

// SplitList returns the items of a list, in which \, is a comma in a name.
func SplitList(text string) []string {
	items := strings.Split(strings.ReplaceAll(text, `\,`, "\n"), ",") // no name holds an LF
	for i, item := range items {
		items[i] = strings.ReplaceAll(item, "\n", ",")
	}
	return items
}

// ParseColumn reads the number or name of a single field.
func (o *Origin) ParseColumn(text string) (int, error) {
	list, err := o.ParseList(text)
	if err != nil {
		return 0, err
	}
	return list.Single(text)
}

// Single returns the only column of a list that was read from text.
func (l List) Single(text string) (int, error) {
	if len(l) != 1 || l[0].End != l[0].First+1 {
		return 0, fmt.Errorf("%q is not a single field", text)
	}
	return l[0].First, nil
}

func (o *Origin) parseItem(names *nameIndex, item string) (Range, error) {
	if !isNumeric(item) || names.isName(item) {
		column, err := names.find(item)
		return Range{column, column + 1}, o.explainName(item, err)
	}
	if positions := names.rangeByPosition(item); positions != item {
		return Range{}, o.AtHeader(hint.Errorf("give the columns' positions: "+positions, "bad field %q: a range cannot run between names", item))
	}
	r, err := parseRange(strings.TrimSpace(item))
	if err != nil {
		return r, err
	}
	if need := (List{r}).Need(); o.Header != nil && need > len(names.names) {
		return r, o.AtHeader(o.MissingField(o.Header, len(names.names), need))
	}
	if o.Use != nil {
		o.Use.ByPosition = true
	}
	return r, nil
}

// IsPositions reports whether an item of a list is a number or a range that stands for positions.
func (o *Origin) IsPositions(item string) bool {
	names := newNameIndex(o.Listed().Names())
	return isNumeric(item) && !names.isName(item) && names.rangeByPosition(item) == item
}

// isName reports whether a number is no position, since only a column's name fits: a year, say, or a month such as 03.
func (n *nameIndex) isName(number string) bool {
	if _, err := n.find(number); errors.Is(err, errNoName) {
		return false
	}
	r, err := parseRange(strings.TrimSpace(number))
	return err != nil || strings.HasPrefix(number, "0") || List{r}.Need() > len(n.names)
}

// rangeByPosition returns a range such as 01-12, of which an end is a name, with the positions of its ends.
// It returns any other as it is.
func (n *nameIndex) rangeByPosition(item string) string {
	ends := strings.Split(item, "-")
	if !slices.ContainsFunc(ends, func(end string) bool { return end != "" && n.isName(end) }) {
		return item
	}
	for i, end := range ends {
		if column, err := n.find(end); err == nil && end != "" {
			ends[i] = strconv.Itoa(column + 1)
		}
	}
	return strings.Join(ends, "-")
}

func isNumeric(item string) bool { return strings.Trim(item, "0123456789-, ") == "" }

func parseRange(item string) (Range, error) {
	from, to, isRange := strings.Cut(item, "-")
	if !isRange {
		to = from
	} else if from == "" && to != "" {
		from = "1"
	}
	first, firstErr := strconv.Atoi(from)
	last, lastErr := strconv.Atoi(to)
	switch {
	case firstErr == nil && (first > MaxFields || last > MaxFields):
		return Range{}, fmt.Errorf("bad field %q: the highest field number is %d", item, MaxFields)
	case firstErr == nil && first > 0 && to == "":
		return Range{first - 1, Open}, nil
	case firstErr != nil || lastErr != nil || first < 1 || last < first:
		return Range{}, hint.Errorf("fields count from 1, in a list such as 3,1 or 2-4 or 5-", "bad field %q", item)
	}
	return Range{first - 1, last}, nil
}

// Need returns how many fields a record must have.
func (l List) Need() int {
	need := 0
	for _, r := range l {
		need = max(need, r.First+1, r.End)
	}
	return need
}

// IsOpen reports whether the number of fields chosen depends on the row.
func (l List) IsOpen() bool {
	for _, r := range l {
		if r.End == Open {
			return true
		}
	}
	return false
}

// Columns spells the list out, for rows of the given width.
func (l List) Columns(width int) []int {
	var columns []int
	for _, r := range l {
		if r.End == Open {
			r.End = max(width, r.First+1)
		}
		for column := r.First; column < r.End; column++ {
			columns = append(columns, column)
		}
	}
	return columns
}

// Append appends the chosen fields of a row, joined by separator.
func (l List) Append(dst []byte, t *Table, row int, separator byte) []byte {
	for i, r := range l {
		if r.End == Open {
			r.End = t.Width(row)
		}
		for column := r.First; column < r.End; column++ {
			if i > 0 || column > r.First {
				dst = append(dst, separator)
			}
			dst = append(dst, t.Field(row, column)...)
		}
	}
	return dst
}
