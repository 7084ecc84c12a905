package live

import (
	"bytes"
	"cmp"
	"slices"

	"mrtools/internal/aggregate"
	"mrtools/mrreduce/live/lsm"
)

// Limits that keep the leaders small. Beyond them, each tick ranks every key.
const (
	mostLeaders   = 2000
	longestLeader = 2 << 10 // its key and rank
)

// leaders are the best keys of the running totals, so that --top need not read the others. The invariant:
// every key that is ahead of Bar is in List, with its present rank. A rank changes only when its key has a
// new record, so only those keys need be offered. A leader that falls behind Bar leaves.
type leaders struct {
	List      []leader `json:"list"`
	Bar       *leader  `json:"bar,omitempty"` // nil while List has every key
	Size      int      `json:"size"`          // to which List is cut when it has doubled
	Separator byte     `json:"separator"`     // of the keys' fields; only earlier releases read it

	keys   aggregate.Keys // for ties
	places map[string]int // in List
}

type leader struct {
	Key  []byte `json:"key"`
	Rank []byte `json:"rank"`
}

func newLeaders(top int, keys aggregate.Keys) *leaders {
	const spare = 32
	return &leaders{Size: top + top/2 + spare, Separator: keys.Separator, keys: keys}
}

func (l *leaders) compare(a, b leader) int {
	if order := bytes.Compare(a.Rank, b.Rank); order != 0 {
		return order
	}
	return l.keys.Compare(a.Key, b.Key)
}

func (l *leaders) index() {
	l.places = make(map[string]int, len(l.List))
	for i, entry := range l.List {
		l.places[string(entry.Key)] = i
	}
}

// offer notes the present rank of a key.
func (l *leaders) offer(key, rank []byte) {
	if l.places == nil {
		l.index()
	}
	if i, ok := l.places[string(key)]; ok {
		last := len(l.List) - 1
		l.places[string(l.List[last].Key)] = i
		l.List[i], l.List = l.List[last], l.List[:last]
		delete(l.places, string(key))
	}
	switch {
	case l.Bar != nil && l.compare(leader{key, rank}, *l.Bar) >= 0:
	case len(key)+len(rank) > longestLeader: // the bar rises to just ahead of it
		bar := leader{Rank: bytes.Clone(rank[:min(len(rank), longestLeader)])}
		l.List = slices.DeleteFunc(l.List, func(entry leader) bool { return l.compare(entry, bar) >= 0 })
		l.Bar = &bar
		l.places = nil
	default:
		l.places[string(key)] = len(l.List)
		if l.List = append(l.List, leader{append([]byte{}, key...), bytes.Clone(rank)}); len(l.List) > 2*l.Size {
			l.sort(l.compare)
			l.List, l.Bar = l.List[:l.Size], new(l.List[l.Size])
		}
	}
}

func (l *leaders) sort(compare func(a, b leader) int) {
	slices.SortFunc(l.List, compare)
	l.places = nil
}

func (l *leaders) dropExpired(held *lsm.Reader) (err error) {
	l.sort(func(a, b leader) int { return l.keys.Compare(a.Key, b.Key) })
	l.List = slices.DeleteFunc(l.List, func(entry leader) bool {
		gone := true
		err = cmp.Or(err, held.Get(entry.Key, func(int64, []byte) error {
			gone = false
			return nil
		}))
		return gone
	})
	return err
}

// suffice reports whether the n best keys are all leaders.
func (l *leaders) suffice(n int) bool { return l.Bar == nil || len(l.List) >= n }

// best returns the n best leaders, in key order.
func (l *leaders) best(n int) (keys [][]byte) {
	l.sort(l.compare)
	for _, entry := range l.List[:min(n, len(l.List))] {
		keys = append(keys, entry.Key)
	}
	slices.SortFunc(keys, l.keys.Compare)
	return keys
}
