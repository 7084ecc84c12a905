// Package pivot is --pivot: it turns the rows that differ only in their last key field into one row.
package pivot

import (
	"bytes"
	"iter"
	"maps"
	"slices"
	"sync"

	"mrtools/internal/aggregate"
	"mrtools/internal/hint"
	"mrtools/internal/key"
)

// maxColumns bounds the columns that a pivot makes. More are nearly always a mistake in the choice of the field.
const maxColumns = 10_000

const slotBits = 10

// Table learns the values of the field, and then lays out rows.
type Table struct {
	keys       aggregate.Keys
	field      string // for messages
	aggregates int

	mu     sync.Mutex
	values map[string]bool
}

// New returns a table for so many aggregates.
func New(keys aggregate.Keys, field string, aggregates int) *Table {
	return &Table{keys: keys, field: field, aggregates: aggregates, values: map[string]bool{}}
}

// NoteKeys learns the last fields of some keys. It is safe for concurrent use.
func (t *Table) NoteKeys(keys iter.Seq[[]byte]) error {
	seen := map[string]bool{}
	var recent [1 << slotBits]string // spares most look-ups
	for whole := range keys {
		_, fields := t.keys.Cut(whole)
		value := fields[bytes.LastIndexByte(fields, t.keys.Separator)+1:]
		cached := &recent[slotOf(value)]
		if len(value) > 0 && *cached == string(value) {
			continue
		}
		*cached = string(value)
		seen[*cached] = true
		if len(seen) > maxColumns {
			break
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.Copy(t.values, seen)
	if len(t.values)*t.aggregates > maxColumns {
		return hint.Errorf("pivot on a field with fewer values, or give "+t.field+" to -k for a row for each",
			"--pivot %s would make more than the limit of %d columns", t.field, maxColumns)
	}
	return nil
}

func slotOf(value []byte) uint64 {
	low, high := key.Words(value, 0, min(len(value), key.Short))
	return (low + high*31) * key.GoldenRatio >> (64 - slotBits)
}

// Values returns the field's values in the order of their columns: as numbers if all are, and otherwise by their
// bytes. An empty one comes first.
func (t *Table) Values() []string {
	values := slices.Sorted(maps.Keys(t.values))
	numbers := map[string][]byte{}
	for _, value := range values {
		number, err := key.AppendNumber(nil, []byte(value))
		if err != nil {
			return values
		}
		numbers[value] = number
	}
	slices.SortStableFunc(values, func(a, b string) int { return bytes.Compare(numbers[a], numbers[b]) })
	return values
}
