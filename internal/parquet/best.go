package parquet

import (
	"cmp"
	"errors"
	"math"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sync/errgroup"

	"mrtools/internal/key"
	"mrtools/internal/record"
	"mrtools/internal/vector"
)

// Best says that a job keeps only the first rows in the order of a column, in which an empty value is the least.
// A file's column is then read ahead by itself, and the other columns only for the rows that can be among those.
type Best struct {
	Column     int
	As         record.Reading
	Descending bool
	Count      int

	ahead  Query // keeps the readers of the column
	mu     sync.Mutex
	ranked string  // the type of the column whose ranks are known
	ranks  []int64 // the greatest so far, from all files
	cutoff atomic.Int64
}

// A rank stands for a value: a row with a greater one comes earlier. Different values may share one.
const lowestRank = math.MinInt64

// canRank reports whether ranks order a field as the job does.
func (b *Best) canRank(field *node) bool {
	if field.shape != scalar {
		return false
	}
	l := field.leaves[0]
	switch b.As {
	case record.AsNumbers:
		return l.kind == Number && (l.isInteger() || l.physical == format.Double)
	case record.AsTimes:
		return l.tick != 0
	}
	return b.As == record.AsBytes && l.isVerbatim()
}

// ranker is one thread's memory for ranks.
type ranker struct {
	codes, texts vector.Store
	ranks        []int64
	kept         []uint32
}

// rank returns those of some rows in a column's window, unless one is NaN or infinite, which is the job's to judge.
func (k *ranker) rank(b *Best, c *column, base int64, rows []uint32) (_ []int64, ok bool) {
	p := c.pool
	codes := c.codesOf(base, rows, &k.codes)
	ranks := vector.Resize(&k.ranks, len(rows))
	switch {
	case p.isInteger():
		vector.Gather(ranks, p.integers, codes)
		for i := 0; p.isUnsigned && i < len(ranks); i++ {
			ranks[i] ^= math.MinInt64
		}
	case p.physical == format.Double:
		for i, code := range codes {
			if int(code) == p.count {
				continue
			}
			word := littleEndian[int64](p.stored.Data)[code]
			size := word & math.MaxInt64
			if size >= int64(math.Float64bits(math.Inf(1))) {
				return nil, false
			}
			ranks[i] = (size ^ word>>63) - word>>63 // the size, with the sign
		}
	default:
		texts := p.textsOf(codes, &k.texts)
		for i, span := range texts.Spans {
			start, _ := key.Words(texts.Data, int(span.From), min(int(span.To-span.From), 8))
			ranks[i] = int64(bits.ReverseBytes64(start)) ^ math.MinInt64
		}
	}
	for i := 0; c.hasNulls && i < len(codes); i++ {
		if int(codes[i]) == p.count {
			ranks[i] = lowestRank
		}
	}
	for i := 0; !b.Descending && i < len(ranks); i++ {
		ranks[i] = ^ranks[i]
	}
	return ranks, true
}

// offer notes the ranks that are above the cutoff.
func (b *Best) offer(ranks []int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	cutoff := b.cutoff.Load()
	for _, rank := range ranks {
		if rank > cutoff {
			b.ranks = append(b.ranks, rank)
		}
	}
	if len(b.ranks) >= 2*b.Count {
		b.trim()
	}
}

func (b *Best) trim() {
	if len(b.ranks) >= b.Count {
		slices.Sort(b.ranks)
		b.ranks = slices.Delete(b.ranks, 0, len(b.ranks)-b.Count)
		b.cutoff.Store(b.ranks[0])
	}
}

// readAhead finds the rank that a row must reach, and the greatest in each row group. If it cannot, all rows are kept,
// and any fault is met again as they are read.
func (s *Scan) readAhead(b *Best) {
	field := s.fields[b.Column]
	if !b.canRank(field) {
		return
	} else if name := field.leaves[0].typeName; name != b.ranked {
		b.ranked, b.ranks = name, nil
		b.cutoff.Store(lowestRank)
	}
	// Groups whose statistics promise most come first, and may make it needless to read the others.
	greatest, order := make([]int64, s.endGroup), []int(nil)
	for group := s.group; group < s.endGroup; group++ {
		greatest[group], order = s.file.promise(b, field.leaves[0], group), append(order, group)
	}
	slices.SortStableFunc(order, func(x, y int) int { return cmp.Compare(greatest[y], greatest[x]) })
	ahead := &Scan{query: &b.ahead, file: s.file, origin: s.origin, fields: []*node{field}}
	var reading errgroup.Group
	reading.SetLimit(max(s.query.Threads, 1))
	for _, group := range order {
		reading.Go(func() (err error) {
			if greatest[group] >= b.cutoff.Load() {
				greatest[group], err = ahead.offerGroup(b, group)
			}
			return err
		})
	}
	if reading.Wait() == nil {
		b.trim()
		s.cutoff, s.greatest = b.cutoff.Load(), greatest
	}
}

// promise returns a rank that none in a row group exceeds. Statistics do not tell for sure that there is no null.
func (f *File) promise(b *Best, l *leaf, group int) int64 {
	if least, greatest, known := f.boundsOf(l, group); known && b.Descending && l.isInteger() && !l.isUnsigned {
		if from, to := l.unitsOf(least), l.unitsOf(greatest); from != nil && to != nil && from.Cmp(to) <= 0 {
			return to.Int64()
		}
	}
	return math.MaxInt64
}

var errNotFinite = errors.New("a value is not finite")

func (s *Scan) offerGroup(b *Best, group int) (greatest int64, err error) {
	greatest = lowestRank
	for from, all := int64(0), s.file.groups[group].rows; from < all; from += mostRows {
		t := &task{scan: s, group: group, from: from, to: min(from+mostRows, all), done: func() {}}
		source := blockRows{task: t}
		rows, err := source.Next()
		for ; len(rows) > 0; rows, err = source.Next() {
			ranks, ok := t.ranker.rank(b, &t.columns[0], from, rows)
			if !ok {
				return 0, errNotFinite
			}
			best := vector.TotalsOf(ranks).Greatest
			greatest = max(greatest, best)
			if best > b.cutoff.Load() {
				b.offer(ranks)
			}
		}
		if err != nil {
			return 0, err
		}
	}
	return greatest, nil
}

// keepBest returns the rows that reach the scan's cutoff.
func (r *reader) keepBest(rows []uint32) []uint32 {
	b, cutoff := r.scan.query.Best, r.scan.cutoff
	if r.scan.greatest == nil {
		return rows
	}
	ranks, ok := r.ranker.rank(b, &r.columns[b.Column], r.base, rows)
	if !ok {
		return rows
	}
	return keepWithin(vector.Resize(&r.ranker.kept, len(rows)), rows, ranks, uint64(cutoff), math.MaxInt64-uint64(cutoff))
}
