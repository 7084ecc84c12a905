package extsort

import (
	"bytes"
	"sync/atomic"
)

// Limit says which of the sorted records to keep.
type Limit struct {
	Count int64 // of each group
	// GroupLength, if not nil, returns the length of the start of a key that is its group.
	// No group may be the start of another.
	GroupLength func(key []byte) int
	// Uncounted, if not nil, marks the records whose order among equal keys the caller settles later.
	// They use up no place, so all of them are kept while there is one left.
	Uncounted func(value []byte) bool
}

// Limiter is a Sorter that keeps only the first records of each group, in memory for a few times as many.
// Keys must sort by their plain bytes. Only Cutoff is safe for concurrent use.
type Limiter struct {
	limit             Limit
	candidates, spare *Sorter
	least             int64                  // the weight before which they are not pruned
	weight            int64                  // of the candidates
	kept              int64                  // the weight that the last pruning left
	cutoff            atomic.Pointer[[]byte] // without groups
}

// NewLimiter returns an empty limiter, which the caller must close.
func NewLimiter(config Config, limit Limit) *Limiter {
	config.Resources = config.Share(2)
	l := &Limiter{limit: limit, candidates: New(config), spare: New(config), least: 1 << 15}
	if limit.GroupLength == nil { // it pays to prune early, as that gives a cutoff
		l.least = 1 << 10
	}
	return l
}

// Cutoff returns a key after which no record can be kept, or nil if none is known, as with groups.
func (l *Limiter) Cutoff() []byte {
	if key := l.cutoff.Load(); key != nil {
		return *key
	}
	return nil
}

// weightOf counts long records for more, so that few of them are held.
func weightOf(records, size int) int64 { return int64(records) + int64(size/256) }

// Add copies a record into the limiter.
func (l *Limiter) Add(key, value []byte) error {
	if err := l.candidates.Add(key, value); err != nil {
		return err
	}
	return l.grow(weightOf(1, len(key)+len(value)))
}

// AddBatch copies a batch's records into the limiter.
func (l *Limiter) AddBatch(b *Batch) error {
	if err := l.candidates.AddBatch(b); err != nil {
		return err
	}
	return l.grow(weightOf(b.Len(), b.Size()))
}

// grow prunes once the candidates outweigh the survivors severalfold, so that a record is sorted again
// only a few times.
func (l *Limiter) grow(weight int64) error {
	l.weight += weight
	if l.weight < max(l.least, 4*l.kept) {
		return nil
	}
	var records, size int
	err := l.eachKept(func(key, value []byte) error {
		records, size = records+1, size+len(key)+len(value)
		return l.spare.Add(key, value)
	})
	l.candidates, l.spare = l.spare, l.candidates
	l.weight = weightOf(records, size)
	l.kept = l.weight
	return err
}

// eachKept drains the candidates.
func (l *Limiter) eachKept(use func(key, value []byte) error) error {
	var group []byte
	var places int64 // that the group has used
	return l.candidates.Drain(Each(func(key, value []byte) error {
		if l.limit.GroupLength != nil && (group == nil || !bytes.HasPrefix(key, group)) {
			group, places = append(group[:0], key[:l.limit.GroupLength(key)]...), 0
		}
		if places >= l.limit.Count {
			return nil
		}
		if l.limit.Uncounted == nil || !l.limit.Uncounted(value) {
			places++
		}
		if places == l.limit.Count && l.limit.GroupLength == nil {
			l.cutoff.Store(new(bytes.Clone(key)))
		}
		return use(key, value)
	}))
}

// Drain passes the records that are kept to use, in order, and leaves the limiter empty.
func (l *Limiter) Drain(use func(key, value []byte) error) error {
	defer l.cutoff.Store(nil)
	l.weight, l.kept = 0, 0
	return l.eachKept(use)
}

// Close frees the limiter's memory and its spill files.
func (l *Limiter) Close() {
	l.candidates.Close()
	l.spare.Close()
}
