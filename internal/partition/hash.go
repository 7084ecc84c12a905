// Package partition assigns records to parts by the hash of their key, and writes directories of parts.
package partition

import (
	"bytes"

	"github.com/cespare/xxhash/v2"

	"mrtools/internal/record"
	"mrtools/internal/schema"
)

// MaxParts is the most parts that a user may ask for.
const MaxParts = 100_000

// Of returns the part of a key whose fields are joined by TAB. Stored directories and logs depend on
// the result, so it can never change.
func Of(key []byte, parts int) int { return int(xxhash.Sum64(key) % uint64(parts)) }

// Hasher finds the parts of rows. Each thread needs its own.
type Hasher struct {
	Key   schema.List
	Parts int

	joined []byte
}

// Part returns the part of a row that has the key's fields.
func (h *Hasher) Part(t *record.Table, row int) int {
	if first := h.Key[0]; len(h.Key) == 1 && first.End == first.First+1 {
		return Of(t.Block.Origin.Unmarked(t.Field(row, first.First)), h.Parts)
	}
	h.joined = t.AppendFields(h.joined[:0], row, h.Key, '\t')
	if t.Block.Origin.MarksEmpty && bytes.Contains(h.joined, []byte(record.QuotedEmpty)) {
		h.joined = bytes.ReplaceAll(h.joined, []byte(record.QuotedEmpty), nil)
	}
	return Of(h.joined, h.Parts)
}
