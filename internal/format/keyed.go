package format

import (
	"strings"
	"sync/atomic"

	"mrtools/internal/hint"
	"mrtools/internal/record"
)

// keyedFields is the record.Maker of a format whose records name their own fields. It gives a column to each
// key that is asked for.
type keyedFields struct {
	origin      *record.Origin
	firstRecord []byte // as stored
	firstKeys   []string
	newStage    func() record.Stage

	// kindOf is set if the output keeps the input's types. It gives that of a key in the first record.
	kindOf func(key string) record.Kind

	columns []*keyedColumn
	index   map[columnID]int
	closed  bool // a record with other keys is bad
	anyRead atomic.Bool
}

// A key has a second column if it is both compared and copied with its type.
type columnID struct {
	key  string
	kind record.Kind
}

type keyedColumn struct {
	columnID
	seen atomic.Bool
}

func (k *keyedFields) settle(first *record.Origin, firstKeys []string, newStage func() record.Stage) {
	k.origin, k.firstRecord, k.firstKeys, k.newStage, k.index = first, first.First, firstKeys, newStage, map[columnID]int{}
	first.Maker, first.Columns = k, min(first.Columns, 1)
}

// Find implements record.Maker.
func (k *keyedFields) Find(list string, copied bool) (record.List, error) {
	return k.choose(record.SplitList(list), copied), nil
}

// AnyName implements record.Maker.
func (k *keyedFields) AnyName() bool { return true }

// All implements record.Maker.
func (k *keyedFields) All(unchanged bool) (record.List, error) {
	if unchanged && k.kindOf != nil {
		defer k.describe()
		return record.List{k.columnOf(columnID{kind: record.JSONRecord})}, nil
	}
	k.closed = true
	return k.choose(k.firstKeys, true), nil
}

func (k *keyedFields) choose(keys []string, copied bool) (list record.List) {
	for _, key := range keys {
		id := columnID{key: key}
		if k.kindOf != nil && copied {
			id.kind = record.JSON
		} else if k.kindOf != nil {
			id.kind = k.kindOf(key)
		}
		list = append(list, k.columnOf(id))
	}
	k.describe()
	return list
}

func (k *keyedFields) columnOf(id columnID) record.Range {
	column, known := k.index[id]
	if !known {
		column = len(k.columns)
		k.index[id], k.columns = column, append(k.columns, &keyedColumn{columnID: id})
	}
	return record.Range{First: column, End: column + 1}
}

// describe brings the origin up to date with the columns.
func (k *keyedFields) describe() {
	var names []string
	k.origin.Kinds = nil
	for _, column := range k.columns {
		names = append(names, string(record.AppendValue(nil, []byte(column.key))))
		k.origin.Kinds = append(k.origin.Kinds, column.kind)
	}
	k.origin.SetNames(names)
	k.origin.First = convertFirst(k.newStage(), k.firstRecord)
}

// noteSeen is called for each value that is there, and so writes only once.
func (c *keyedColumn) noteSeen() {
	if !c.seen.Load() {
		c.seen.Store(true)
	}
}

// counting notes that a stage has read a record.
func (k *keyedFields) counting(stage record.Stage) record.Stage {
	return func(in, out *record.Block) error {
		err := stage(in, out)
		if len(out.Data) > 0 {
			k.anyRead.Store(true)
		}
		return err
	}
}

// Unseen implements Keyed.
func (k *keyedFields) Unseen() (names []string, anyRead bool) {
	for _, column := range k.columns {
		if !column.seen.Load() {
			names = append(names, column.key)
		}
	}
	return names, k.anyRead.Load()
}

// FirstKeys implements Keyed.
func (k *keyedFields) FirstKeys() []string { return k.firstKeys }

// UnseenError refuses a field that no record of a whole input has.
func UnseenError(name string, firstKeys []string) error {
	const mostShown = 30
	return hint.Errorf("the first record has "+strings.Join(firstKeys[:min(len(firstKeys), mostShown)], ", "), "no record has the field %q", name)
}

func strayKeyError(key string) error {
	return hint.Errorf("choose the fields with mrmap -f", "a field that the first record lacks: %q", key)
}
