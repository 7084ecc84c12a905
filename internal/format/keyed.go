package format

import (
	"strings"
	"sync"
	"sync/atomic"

	"mrtools/internal/hint"
	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// keyedFields is what the readers of Keyed formats share: a column for each key that is chosen, and whether any
// record has had it.
type keyedFields struct {
	first     *record.Origin
	firstKeys []string
	united    []string
	anyRead   atomic.Bool

	mu    sync.Mutex
	known []*keyedColumn
}

type keyedColumn struct {
	key  string
	kind schema.Type
	seen atomic.Bool
}

func (k *keyedFields) settle(first *record.Origin, firstKeys []string, newStage func() record.Stage) {
	if k.united != nil {
		firstKeys = k.united
	}
	k.first, k.firstKeys = first, firstKeys
	columns := make([]schema.Column, len(firstKeys))
	for i, key := range firstKeys {
		columns[i].Name = string(record.AppendValue(nil, []byte(key)))
	}
	first.DeclareKeyed(columns, first.Width() > 0)
	first.Convert = converter(newStage)
}

// columns returns those that have been chosen so far.
func (k *keyedFields) columns() []*keyedColumn {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, column := range k.first.Columns()[len(k.known):] {
		k.known = append(k.known, &keyedColumn{key: record.Value(column.Name), kind: column.Type})
	}
	return k.known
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
	k.first.Convert(k.first.First) // it counts also for a piece that starts later
	for _, column := range k.columns() {
		if !column.seen.Load() {
			names = append(names, column.key)
		}
	}
	return names, k.anyRead.Load()
}

// Unite implements Keyed.
func (k *keyedFields) Unite(keys []string) { k.united = keys }

// FirstKeys implements Keyed.
func (k *keyedFields) FirstKeys() []string { return k.firstKeys }

// UnseenError refuses a field that no record of a whole input has.
func UnseenError(name string, firstKeys []string) error {
	const mostShown = 30
	return hint.Errorf("the first record has "+strings.Join(firstKeys[:min(len(firstKeys), mostShown)], ", "), "no record has the field %q", name)
}

func strayKeyError(key string) error {
	return hint.Errorf("take those of all records with --union, or choose some with mrmap -f", "a field that the first record lacks: %q", key)
}
