package mrwindow

import (
	"encoding/binary"
	"slices"
	"strings"

	"mrtools/internal/expr/spec"
	"mrtools/internal/extsort"
	"mrtools/internal/hint"
	"mrtools/internal/key"
	"mrtools/internal/record"
	"mrtools/internal/schema"
	"mrtools/internal/window"
)

// A record's sort key is the fields of -k, those of --order, and its place. The place keeps ties in the order of the
// input, and tells where a record came from if a later step finds it bad.

// keyLayout is what the sort keys are made of.
type keyLayout struct {
	parts  []key.Part
	groups int // how many of them are those of -k
}

func (j *job) findKeys() (k keyLayout, err error) {
	if err := j.refuseComputedKeys(); err != nil {
		return k, err
	}
	if j.Keys != "" {
		list, err := j.first.ParseList(j.Keys)
		if err != nil {
			return k, err
		}
		k.parts = key.Columns(list.Columns(j.first.Width()), j.first.Format)
		k.groups = len(k.parts)
	}
	if j.Order == "" {
		return k, nil
	}
	items := schema.SplitList(j.Order)
	if j.first.Has(j.Order) {
		items = []string{j.Order}
	}
	for i, item := range items {
		items[i] = schema.Escape(item)
		if schema.IsNumeric(item) { // to mrsort, that would run to the end of the line
			items[i] += ":"
		}
	}
	order, err := key.Parse(items, key.Flags{}, j.first)
	if err != nil {
		return k, err
	}
	zone, err := j.Expressions.Location()
	for i := range order {
		order[i].Zone = zone
	}
	if err == nil && j.binder.usesTimes {
		err = orderAsTime(&order[0], j.first)
	}
	k.parts = append(k.parts, order...)
	return k, err
}

// refuseComputedKeys catches a name that only --set gives. Records that name their fields would all lack it.
func (j *job) refuseComputedKeys() error {
	for _, item := range schema.SplitList(j.Keys + "," + j.Order) {
		name, _, _ := strings.Cut(item, ":")
		isSet := slices.ContainsFunc(j.Expressions.Steps, func(step spec.Step) bool {
			target, _, _ := strings.Cut(step.Text, "=")
			return step.Option() == "--set" && strings.TrimSpace(target) == name
		})
		if isSet && !j.first.Has(name) && !schema.IsNumeric(name) {
			return hint.Errorf("give that --set to an mrmap before mrwindow", "the records are put in order before --set gives them %s", name)
		}
	}
	return nil
}

// orderAsTime is for the part that frames of a length of time go by.
func orderAsTime(part *key.Part, first *record.Origin) error {
	plain := key.Flags{Time: part.Time, Numeric: part.Numeric, SkipStartBlanks: part.SkipStartBlanks}
	if part.Flags != plain {
		return hint.Errorf("leave out its flags", "a frame of a length of time needs the earliest record first, but --order has %s in another order", first.FieldName(part.StartField))
	}
	part.Time, part.Numeric = true, false
	return nil
}

// compareKeys returns how a sort key differs from the one before it, which has so long a group. Padding must follow both.
func compareKeys(before, next []byte, group int) mark {
	switch common := extsort.CommonLength(before, next); {
	case common < group:
		return nextKey
	case common < len(before)-placeSize: // no encoded key is the start of another
		return nextOrder
	}
	return tied
}

// need returns how many fields a record must have.
func (k keyLayout) need() (fields int) {
	for _, part := range k.parts {
		fields = max(fields, part.StartField+1)
	}
	return fields
}

func (k keyLayout) groupLength(sortKey []byte) int { return key.TextLength(sortKey, k.groups) }

// cutTime reads what key.AppendTime wrote.
func cutTime(encoded []byte) window.Time {
	t := window.Time{Seconds: int64(encoded[0])<<32 | int64(binary.BigEndian.Uint32(encoded[1:]))}
	t.Seconds -= 1 << 39
	if encoded[5] != 0 {
		t.Nanos = int32(binary.BigEndian.Uint32(encoded[5:]) &^ (1 << 31))
	}
	return t
}
