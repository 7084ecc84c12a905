package mrreduce

import (
	"slices"
	"strings"
	"time"

	"mrtools/internal/aggregate"
	"mrtools/internal/hint"
	"mrtools/internal/key"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// orderedKey is an item of -k that has flags, such as week:n.
type orderedKey struct {
	spelling string // without them
	flags    key.Flags
}

// cutOrderFlags removes an ending such as :n, :t or :nr.
func cutOrderFlags(item string) (name string, flags key.Flags, found bool) {
	colon := strings.LastIndexByte(item, ':')
	letters := item[colon+1:]
	if colon <= 0 || !slices.Contains([]string{"n", "t", "r", "nr", "rn", "tr", "rt"}, letters) {
		return item, flags, false
	}
	for _, letter := range []byte(letters) {
		flags.Set(letter)
	}
	return item[:colon], flags, true
}

func isOrderedAsTime(item string) bool {
	_, flags, _ := cutOrderFlags(item)
	return flags.Time
}

// settleKeyOrder takes the flags off the keys, and gives the plan their order. A column's own name, which
// isName knows by the field's position in the key, may end as flags do.
func (q *query) settleKeyOrder(isName func(item string, position int) bool, width rangeWidth) error {
	var items []string
	var fields []key.Flags
	ordered := 0 // fields, up to the last that has flags
	for _, item := range schema.SplitList(q.keyList) {
		name, flags, hasFlags := cutOrderFlags(item)
		if hasFlags && isName(item, len(fields)) {
			name, flags, hasFlags = item, key.Flags{}, false
		}
		count := 1
		if r, ok := asRange(name); ok && r.End == schema.Open {
			count = maxRange
		} else if ok {
			count, _ = width(name, r, len(fields)) // a mistake shows when the keys are looked up
		}
		fields = append(fields, slices.Repeat([]key.Flags{flags}, min(max(count, 1), maxRange))...)
		items = append(items, strings.ReplaceAll(name, ",", `\,`))
		if !hasFlags {
			continue
		}
		if len(fields) >= maxRange {
			return hint.Errorf("give each range its last field", "-k %s: a key with flags cannot be an open range, or follow one", item)
		}
		ordered, q.orderedKeys = len(fields), append(q.orderedKeys, orderedKey{items[len(items)-1], flags})
	}
	if ordered > 0 {
		q.keyList = strings.Join(items, ",")
		q.plan.Order = aggregate.NewKeyOrder(fields[:ordered], q.Window.Zone, q.clockForKeys())
		q.plan.Order.EmptyFirst = q.plan.Windowed && q.isLive()
	}
	return nil
}

// clockForKeys gives times with no year theirs. A saved state is in key order, so there it must never change.
func (q *query) clockForKeys() time.Time {
	if q.State != "" {
		return time.Date(2000, time.December, 28, 23, 59, 59, 0, time.UTC)
	}
	return q.Batch.Clock
}

// checkOrderedKeys makes a record bad if a key that is ordered as numbers or times holds something else.
func (f *fields) checkOrderedKeys(q *query, first *record.Origin) error {
	for _, k := range q.orderedKeys {
		list, err := f.program.ParseList(k.spelling)
		if err != nil {
			return err
		}
		for _, column := range list.Columns(first.Width()) {
			if k.flags.Numeric {
				f.program.Numbers(column)
			} else if k.flags.Time {
				f.program.Times(column)
			}
		}
	}
	return nil
}
