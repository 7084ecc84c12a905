package record

import (
	"bytes"
	"slices"

	"mrtools/internal/hint"
)

// SameHeader reports whether two inputs name the same columns, ignoring case and outer spaces.
func (o *Origin) SameHeader(other *Origin) bool {
	if bytes.Equal(o.Header, other.Header) {
		return true
	}
	ours, theirs := o.Names(), newNameIndex(other.Names())
	for column, name := range ours {
		if len(ours) != len(theirs.names) {
			return false
		}
		// Names that differ only by case could have changed places.
		if found, err := theirs.find(name); name != theirs.names[column] && (err != nil || found != column) {
			return false
		}
	}
	return len(ours) == len(theirs.names)
}

// CheckHeader refuses a header that is not that of the first input.
func (o *Origin) CheckHeader(first *Origin) error {
	if o.Header == nil || o.SameHeader(first) {
		return nil
	}
	return o.headerDiffers(first, "bring the columns into one order first, with mrmap -H -f NAME,... on all of the files")
}

func (o *Origin) headerDiffers(first *Origin, remedy string) error {
	return o.AtHeader(hint.Errorf(remedy, "the header %s differs from that of %s, %s", Excerpt(o.Header), first.Name, Excerpt(first.Header)))
}

// Align returns, for each column of the first input, this one's column of that name, or -1 if the job does not
// use it. The result is nil if the headers are the same.
func (o *Origin) Align(first *Origin) ([]int, error) {
	if o.Header == nil || o.SameHeader(first) {
		return nil, nil
	}
	use, wanted, ours := first.Use, first.Names(), newNameIndex(o.Names())
	const chooseShared = "choose by name, as with mrmap -H -f, only fields that every file has"
	switch {
	case use.ByPosition:
		return nil, o.headerDiffers(first, "choose the fields by their names, which are then looked up in each file")
	case use.All && len(ours.names) != len(wanted):
		return nil, o.headerDiffers(first, chooseShared)
	}
	needed := use.Chosen
	if use.All {
		needed = List{{End: len(wanted)}}
	}
	order, taker := slices.Repeat([]int{-1}, len(wanted)), map[int]int{}
	for _, column := range needed.Columns(len(wanted)) {
		found, err := ours.find(wanted[column])
		if other, taken := taker[found]; err != nil || taken && other != column {
			return nil, o.headerDiffers(first, chooseShared)
		}
		order[column], taker[found] = found, column
	}
	return order, nil
}
