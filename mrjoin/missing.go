package mrjoin

import (
	"bytes"
	"math"
	"slices"

	"mrtools/internal/record"
)

// missingKeys is the ways in which a key's field can be NULL, besides being empty.
type missingKeys struct {
	texts      []string
	longestKey int // no longer one has such a field
}

// newMissingKeys also tells the sides which of those texts to blank, where keys that hold them must compare as empty.
func newMissingKeys(j *join) (m missingKeys) {
	var marks []string
	if j.left.first.MarksEmpty || j.right.first.MarksEmpty {
		marks = []string{record.QuotedEmpty}
	}
	m.texts = slices.Concat(marks, j.Input.Nulls.Texts)
	switch {
	case j.MatchEmpty:
		j.left.blanked, j.right.blanked = m.texts, m.texts
	case j.Sorted: // mrsort puts a marked field among the empty ones
		j.left.blanked, j.right.blanked = marks, marks
	}
	m.longestKey = len(record.QuotedEmpty) * len(marks)
	if len(j.left.keys) > 1 || j.Input.Nulls.Texts != nil {
		m.longestKey = math.MaxInt
	}
	return m
}

// canMatch reports whether a key is not NULL, which it is if any of its fields is.
func (j *join) canMatch(key []byte) bool {
	if j.MatchEmpty || j.LeftKey == "" || len(key) > j.missing.longestKey {
		return true
	}
	for start, end := 0, 0; end <= len(key); end++ {
		if end < len(key) && key[end] != j.Input.Format.Separator {
			continue
		}
		if start == end || j.missing.texts != nil && isAmong(key[start:end], j.missing.texts) {
			return false
		}
		start = end + 1
	}
	return true
}

func isAmong(field []byte, texts []string) bool { return (&record.Nulls{Texts: texts}).Has(field) }

// blankMissing empties, in place, the fields of a key that are among texts, and returns its new length.
func blankMissing(key []byte, separator byte, texts []string) int {
	kept := key[:0]
	for rest, more := key, true; more; {
		var field []byte
		if field, rest, more = bytes.Cut(rest, []byte{separator}); !isAmong(field, texts) {
			kept = append(kept, field...)
		}
		if more {
			kept = append(kept, separator)
		}
	}
	return len(kept)
}
