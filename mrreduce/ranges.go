package mrreduce

import (
	"fmt"
	"strconv"
	"strings"

	"mrtools/internal/aggregate"
	"mrtools/internal/expr"
	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// maxRange bounds the fields of an aggregate such as sum:2-4, each of which costs a buffer in every thread.
const maxRange = 4096

// asRange reads a field that is spelled as a range. It may still be a column's name, such as 18-24.
func asRange(field string) (r schema.Range, ok bool) {
	list, err := new(record.Origin).ParseList(field)
	if err != nil || len(list) != 1 || !strings.Contains(field, "-") {
		return r, false
	}
	return list[0], true
}

// IsRange reports whether an aggregate's field is spelled as a range.
func IsRange(field string) bool {
	_, ok := asRange(field)
	return ok
}

// checkRanges refuses an open range where states outlive the input, which alone says how wide that is.
func (q *query) checkRanges() error {
	statesOutliveInput := q.Partial || q.Merge || q.isLive()
	for _, spec := range q.Aggregates {
		if r, ok := asRange(spec.Field); ok && r.End == schema.Open && statesOutliveInput {
			return hint.Errorf(fmt.Sprintf("give its last field too, as in %s%d", spec, r.First+3),
				"%s: an open range cannot be used with --partial, --merge, --every or --state", spec)
		}
	}
	return nil
}

// rangeWidth returns how many fields a range has in the input, or 0 if it is a column's name. position is
// that of its first field among the keys or the aggregates.
type rangeWidth func(field string, r schema.Range, position int) (int, error)

// expandRanges replaces each aggregate of a range by one for each of its fields, and plans the states anew.
func (q *query) expandRanges(width rangeWidth) (err error) {
	var specs []aggregate.Spec
	for _, spec := range q.Aggregates {
		count := 0
		r, ok := asRange(spec.Field)
		if ok {
			count, err = width(spec.Field, r, len(specs))
		}
		switch {
		case err != nil:
			return err
		case count == 0:
			specs = append(specs, spec)
		case count > maxRange:
			return fmt.Errorf("%s: the range has more than the limit of %d fields", spec, maxRange)
		case count > 1 && spec.Name != "":
			return hint.Errorf("leave out "+spec.Name+"=, or list the fields one by one", "%s: one name cannot serve %d columns", spec, count)
		}
		for i := range count {
			spec.Field = strconv.Itoa(r.First + i + 1)
			specs = append(specs, spec)
		}
	}
	q.Aggregates = specs
	q.plan, err = aggregate.NewPlan(specs, q.plan.Keys)
	return err
}

func widthInRecords(program *expr.Program, first *record.Origin) rangeWidth {
	return func(field string, r schema.Range, _ int) (int, error) {
		if first.Width() == 0 {
			return max(r.End-r.First, 1), nil
		}
		list, err := program.ParseList(field)
		if columns := list.Columns(first.Width()); len(columns) > 1 {
			return len(columns), nil
		} else if err == nil && columns[0] == r.First {
			return 1, nil
		}
		return 0, err
	}
}

// widthInPartials is given the names of the keys' or the aggregates' fields, if the partials have a header.
func widthInPartials(names []string) rangeWidth {
	return func(field string, r schema.Range, position int) (int, error) {
		if position < len(names) && strings.TrimSpace(names[position]) == strings.TrimSpace(field) {
			return 0, nil
		}
		return r.End - r.First, nil
	}
}
