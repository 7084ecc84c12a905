package schema

import (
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

// One returns the range of a single column.
func One(column int) Range { return Range{column, column + 1} }

// Has reports whether a column is in the range.
func (r Range) Has(column int) bool { return column >= r.First && (column < r.End || r.End == Open) }

// List is a choice of fields, in the user's order.
type List []Range

// SplitList returns the items of a list, in which \, is a comma in a name.
func SplitList(text string) []string {
	items := strings.Split(strings.ReplaceAll(text, `\,`, "\n"), ",") // no name holds an LF
	for i, item := range items {
		items[i] = strings.ReplaceAll(item, "\n", ",")
	}
	return items
}

// Escape returns a name as an item of a list.
func Escape(name string) string { return strings.ReplaceAll(name, ",", `\,`) }

// IsNumeric reports whether an item is spelled as positions are.
func IsNumeric(item string) bool { return strings.Trim(item, "0123456789-, ") == "" }

func parseRange(item string) (Range, error) {
	item = strings.TrimSpace(item)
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

// Single returns the only column of a list that was read from text.
func (l List) Single(text string) (int, error) {
	if len(l) != 1 || l[0] != One(l[0].First) {
		return 0, fmt.Errorf("%q is not a single field", text)
	}
	return l[0].First, nil
}

// Has reports whether a column is in the list.
func (l List) Has(column int) bool {
	return slices.ContainsFunc(l, func(r Range) bool { return r.Has(column) })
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
	return slices.ContainsFunc(l, func(r Range) bool { return r.End == Open })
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

// NamesIn returns the items of some lists that can only be names.
func NamesIn(lists ...string) (names []string) {
	for _, list := range lists {
		names = append(names, slices.DeleteFunc(SplitList(list), IsNumeric)...)
	}
	return names
}

// JoinList is the reverse of SplitList.
func JoinList(names []string) string {
	items := make([]string, len(names))
	for i, name := range names {
		items[i] = Escape(name)
	}
	return strings.Join(items, ",")
}
