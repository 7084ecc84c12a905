package job

import (
	"cmp"
	"container/heap"
	"slices"
)

// queue hands out entries in the order of their output, so that little has to wait for its turn.
type queue struct{ entries entryHeap }

func (q *queue) push(e *Entry) { heap.Push(&q.entries, e) }

func (q *queue) pop() { heap.Pop(&q.entries) }

// first returns nil if the queue is empty.
func (q *queue) first() *Entry {
	if len(q.entries) == 0 {
		return nil
	}
	return q.entries[0]
}

func (q *queue) takeAll() (entries []*Entry) {
	entries, q.entries = q.entries, nil
	return entries
}

// Before reports whether a task comes before another in the output.
func (t *Task) Before(other *Task) bool {
	return cmp.Or(cmp.Compare(t.Kind, other.Kind), slices.Compare(t.Lineage, other.Lineage), cmp.Compare(t.Number, other.Number)) < 0
}

type entryHeap []*Entry

func (h entryHeap) Len() int           { return len(h) }
func (h entryHeap) Less(i, j int) bool { return h[i].Before(&h[j].Task) }
func (h entryHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }

func (h *entryHeap) Push(e any) { *h = append(*h, e.(*Entry)) }

func (h *entryHeap) Pop() any {
	last := len(*h) - 1
	(*h)[last], *h = nil, (*h)[:last]
	return nil
}
