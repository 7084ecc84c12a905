package parquet

import (
	"fmt"
	"sort"

	"golang.org/x/sync/errgroup"

	"mrtools/internal/record"
	"mrtools/internal/vector"
)

// reader does one task after another, for one thread at a time. It is the vector.Source of the task at hand.
//
// Rows pass through a stage for each condition, and a last one for all columns. A stage decodes its columns only
// where rows have come that far, so a page in which no row is wanted is not even decompressed.
type reader struct {
	scan    *Scan
	group   int
	columns []column
	stages  []stage

	block      *record.Block // of the task; its rows count from base
	base       int64
	next, end  uint32 // the rows that have not entered the first stage
	fault      error  // comes after the rows that are waiting
	dictionary dictionaryRows
	ranker     ranker
}

type stage struct {
	columns   []int
	filter    *filter // nil unless it applies a condition
	keepsBest bool
	waiting   []uint32 // rows that the stage before has passed on
}

func newReader(columns int, q *Query) *reader {
	r := &reader{columns: make([]column, columns)}
	for _, c := range q.Conditions {
		r.stages = append(r.stages, stage{columns: c.Columns, filter: &filter{test: c.NewTest()}})
	}
	if q.Best != nil {
		r.stages = append(r.stages, stage{columns: []int{q.Best.Column}, keepsBest: true})
	}
	all := make([]int, columns)
	for i := range all {
		all[i] = i
	}
	r.stages = append(r.stages, stage{columns: all})
	return r
}

// canGoOnTo reports whether the reader stands before a task, in its row group.
func (r *reader) canGoOnTo(t *task) bool {
	return r.scan == t.scan && r.group == t.group && r.base+int64(r.end) <= t.from
}

func (r *reader) begin(t *task) (err error) {
	defer contain(&err)
	if t.extremes != nil {
		r.beginExtremes(t)
		return nil
	} else if !r.canGoOnTo(t) {
		err = r.open(t.scan, t.group)
	}
	r.base, r.next, r.end, r.fault = t.from, 0, uint32(t.to-t.from), nil
	return r.inGroup(err)
}

// open starts on a row group. The first bytes of remote columns are fetched side by side.
func (r *reader) open(s *Scan, group int) error {
	r.scan, r.group = s, group
	for i, limits := range s.limits {
		r.stages[i].filter.limits = limits
	}
	leaves := 1
	for i, field := range s.fields {
		r.columns[i].bind(field)
		leaves += len(field.leaves)
	}
	stride := int64(32 << 10)
	if s.file.remote {
		stride = max(256<<10, 16<<20/int64(leaves))
	}
	var fetching errgroup.Group
	fetching.SetLimit(16)
	for i := range r.columns {
		c := &r.columns[i]
		c.from, c.to = 0, 0
		for _, chunk := range c.chunks {
			if err := chunk.open(s.file, &s.file.groups[group], stride); err != nil {
				_ = fetching.Wait() // this error comes first
				return c.blame(err)
			}
			if s.file.remote {
				fetching.Go(func() error { return c.blame(chunk.pages.fetch(1)) })
			}
		}
	}
	return fetching.Wait()
}

func (r *reader) inGroup(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: row group %d, %w", r.scan.origin.Name, r.group+1, err)
}

// Next implements vector.Source.
func (r *reader) Next() (rows []uint32, err error) {
	defer contain(&err)
	if rows, err = r.pull(len(r.stages) - 1); err != nil || len(rows) > 0 {
		return rows, r.inGroup(err)
	}
	for i := 0; i < len(r.columns) && r.fault == nil; i++ {
		r.fault = r.inGroup(r.columns[i].finish(r.scan.file.groups[r.group].rows))
	}
	return nil, r.fault
}

// pull returns the next rows that leave a stage, or none at the end.
func (r *reader) pull(index int) (rows []uint32, err error) {
	if index < 0 {
		from := r.next
		r.next = min(from+windowSize, r.end)
		return countTo(int(r.end))[from:r.next], nil
	}
	for s := &r.stages[index]; len(rows) == 0; {
		if len(s.waiting) == 0 {
			if s.waiting, err = r.pull(index - 1); len(s.waiting) == 0 {
				return nil, err
			}
		}
		if rows, err = r.cover(s.columns, s.waiting); err != nil {
			return nil, err
		}
		s.waiting = s.waiting[len(rows):]
		if s.keepsBest {
			rows = r.keepBest(rows)
		} else if s.filter != nil {
			if rows, err = s.filter.apply(r, s.columns, rows); err != nil {
				r.stopAt(index, err)
			}
		}
	}
	return rows, nil
}

// cover returns the first rows, as many as the windows of all columns can have together.
func (r *reader) cover(columns []int, rows []uint32) ([]uint32, error) {
	for _, index := range columns {
		c, last := &r.columns[index], r.base+int64(rows[len(rows)-1])
		if err := c.cover(r.base+int64(rows[0]), last); err != nil {
			return nil, err
		} else if c.to <= last {
			rows = rows[:sort.Search(len(rows), func(i int) bool { return r.base+int64(rows[i]) >= c.to })]
		}
	}
	return rows, nil
}

// stopAt drops all rows after a bad one. Later stages see only earlier rows, so their faults replace this one.
func (r *reader) stopAt(index int, fault error) {
	r.fault, r.next = fault, r.end
	for i := range r.stages[:index+1] {
		r.stages[i].waiting = nil
	}
}

// Texts implements vector.Source.
func (r *reader) Texts(column int, rows []uint32, store *vector.Store) vector.Texts {
	if len(rows) == 0 { // there may be no window yet
		return vector.Texts{Data: noBytes, Spans: []vector.Span{}}
	}
	c := &r.columns[column]
	return c.pool.textsOf(c.codesOf(r.base, rows, store), store)
}

// Numbers implements vector.Source.
func (r *reader) Numbers(column int, rows []uint32, store *vector.Store) (vector.Numbers, bool) {
	if len(rows) == 0 {
		return vector.Numbers{}, false
	}
	c := &r.columns[column]
	return c.pool.numbersOf(c.codesOf(r.base, rows, store), c.hasNulls, store)
}

// Integers implements vector.Source.
func (r *reader) Integers(column int, rows []uint32, store *vector.Store) (vector.Integers, bool) {
	c := &r.columns[column]
	if len(rows) == 0 || !c.pool.isPlainInteger {
		return vector.Integers{}, false
	}
	codes := c.codesOf(r.base, rows, store)
	return vector.Integers{Values: choose(&store.Units, c.pool.integers, codes), Empty: c.pool.nullsOf(codes, c.hasNulls, store)}, true
}

// Codes implements vector.Source.
func (r *reader) Codes(column int, rows []uint32, store *vector.Store) (vector.Codes, bool) {
	c := &r.columns[column]
	if len(rows) == 0 || c.pool.dictionary == 0 {
		return vector.Codes{}, false
	}
	return vector.Codes{Codes: c.codesOf(r.base, rows, store), Count: c.pool.size(), Dictionary: c.pool.dictionary}, true
}
