package job

import (
	"cmp"
	"slices"
)

// queue hands out entries in the order of their output, so that little has to wait for its turn.
type queue []*Entry

func (q *queue) push(e *Entry) {
	i, _ := slices.BinarySearchFunc(*q, e, compareEntries)
	*q = slices.Insert(*q, i, e)
}

func (q *queue) pop() (e *Entry) {
	e, (*q)[0], *q = (*q)[0], nil, (*q)[1:]
	return e
}

func compareEntries(a, b *Entry) int { return a.Compare(&b.Task) }

// Compare orders tasks as their output is.
func (t *Task) Compare(other *Task) int {
	return cmp.Or(cmp.Compare(t.Kind, other.Kind), slices.Compare(t.Lineage, other.Lineage), cmp.Compare(t.Number, other.Number))
}
