package parquet

import (
	"math/big"
	"time"
)

// extremesOf returns each field's least and greatest value in a row group, or nil unless the statistics have them all.
// Those are only bounds, unless the writer calls them exact.
func (s *Scan) extremesOf(group int) (extremes [][2]int64) {
	for _, field := range s.fields {
		if field.shape != scalar {
			return nil
		}
		l := field.leaves[0]
		stated := &s.file.groups[group].chunkOf(l).MetaData.Statistics
		areExact := stated.IsMinValueExact.V && stated.IsMaxValueExact.V && s.file.isOrdered(l)
		if !areExact || !l.isInteger() {
			return nil
		}
		least, greatest := l.unitsOf(stated.MinValue), l.unitsOf(stated.MaxValue)
		if !l.isComparable(least) || !l.isComparable(greatest) || least.Cmp(greatest) > 0 {
			return nil
		}
		extremes = append(extremes, [2]int64{least.Int64(), greatest.Int64()})
	}
	return extremes
}

// isComparable reports whether the tools read a stored integer as a number or a time. Any other value is bad input,
// which must be met in its own row.
func (l *leaf) isComparable(units *big.Int) bool {
	if units == nil || !units.IsInt64() {
		return false
	} else if l.tick == 0 {
		return l.kind == Number
	}
	const firstYear, lastYear = 1000, 9999
	seconds := float64(units.Int64()) * l.tick.Seconds()
	startOf := func(year int) float64 { return float64(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).Unix()) }
	return seconds > startOf(firstYear) && seconds < startOf(lastYear)
}

// beginExtremes makes two rows stand for all of a task's.
func (r *reader) beginExtremes(t *task) {
	const rows = 2
	r.scan = t.scan
	r.group = t.group
	r.base = 0
	r.next = 0
	r.end = rows
	r.fault = nil
	for i, field := range t.scan.fields {
		c := &r.columns[i]
		c.bind(field)
		c.window = window{pool: &pool{leaf: field.leaves[0], count: rows, integers: t.extremes[i][:]}, codes: countTo(rows)}
		c.from, c.to = 0, rows
	}
}
