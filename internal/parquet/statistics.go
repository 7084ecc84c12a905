package parquet

import (
	"strings"

	"github.com/parquet-go/parquet-go/format"
)

// rowRange is some rows of a row group.
type rowRange struct{ from, to int64 }

// isOrdered reports whether the file's statistics order a leaf's values as its type does.
func (f *File) isOrdered(l *leaf) bool {
	if l.index >= len(f.orders) {
		return false
	}
	_, byType := f.orders[l.index].Value.(*format.TypeDefinedOrder)
	misordersBytes := strings.HasPrefix(f.writer, "parquet-cpp version") // Arrow before 4.0, in decimals
	return byType && (l.isInteger() || !misordersBytes)
}

// boundsOf returns two values between which a chunk's lie, if the file has any that can be trusted.
func (f *File) boundsOf(l *leaf, group int) (least, greatest []byte, known bool) {
	s := &f.groups[group].chunkOf(l).MetaData.Statistics
	if f.isOrdered(l) && s.MinValue != nil && s.MaxValue != nil {
		return s.MinValue, s.MaxValue, true
	}
	// The older pair is always in the order of signed numbers.
	return s.Min, s.Max, l.isInteger() && !l.isUnsigned && s.Min != nil && s.Max != nil
}

// candidates returns the rows of a group that the statistics do not rule out.
func (s *Scan) candidates(group int) []rowRange {
	f := s.file
	if s.greatest != nil && s.greatest[group] < s.cutoff {
		return nil
	}
	for _, m := range s.limits {
		if m == nil {
			continue
		}
		chunk := f.groups[group].chunkOf(m.leaf)
		nulls := chunk.MetaData.Statistics.NullCount
		if chunk.err != nil || m.allowsNull && nulls != 0 {
			continue
		}
		allNull := nulls == chunk.MetaData.NumValues
		if least, greatest, known := f.boundsOf(m.leaf, group); known && !m.allows(least, greatest) || !known && allNull {
			return nil
		}
	}
	ranges := []rowRange{{0, f.groups[group].rows}}
	if f.remote { // the requests for a page index would cost more than they spare
		return ranges
	}
	for _, m := range s.limits {
		if m != nil && !m.allowsNull && len(ranges) > 0 && f.isOrdered(m.leaf) {
			if pages, known := f.candidatePages(m, group); known {
				ranges = intersect(ranges, pages)
			}
		}
	}
	return ranges
}

// candidatePages reads a chunk's page index. One that is missing or makes no sense rules out nothing.
func (f *File) candidatePages(m *limits, group int) (ranges []rowRange, known bool) {
	var bounds format.ColumnIndex
	var places format.OffsetIndex
	chunk := f.groups[group].chunkOf(m.leaf)
	if !readIndex(f, &bounds, chunk.ColumnIndexOffset, chunk.ColumnIndexLength) || !readIndex(f, &places, chunk.OffsetIndexOffset, chunk.OffsetIndexLength) {
		return nil, false
	}
	pages := places.PageLocations
	n := len(pages)
	boundsEachPage := len(bounds.NullPages) == n && len(bounds.MinValues) == n && len(bounds.MaxValues) == n
	if n == 0 || pages[0].FirstRowIndex != 0 || !boundsEachPage {
		return nil, false
	}
	for i, page := range pages {
		rows := rowRange{page.FirstRowIndex, f.groups[group].rows}
		if i+1 < len(pages) {
			rows.to = pages[i+1].FirstRowIndex
		}
		switch last := len(ranges) - 1; {
		case rows.to < rows.from:
			return nil, false
		case !bounds.NullPages[i] && !m.allows(bounds.MinValues[i], bounds.MaxValues[i]): // some writers call a page null when they know nothing of it
		case last >= 0 && ranges[last].to == rows.from:
			ranges[last].to = rows.to
		default:
			ranges = append(ranges, rows)
		}
	}
	return ranges, true
}

func readIndex[T format.ColumnIndex | format.OffsetIndex](f *File, index *T, offset int64, size int32) (ok bool) {
	if offset <= 0 || size <= 0 || int64(size) > f.size-offset {
		return false
	}
	data, err := f.read(nil, offset, int64(size))
	return err == nil && decodeThrift(data, index) == nil
}

func intersect(a, b []rowRange) (common []rowRange) {
	for len(a) > 0 && len(b) > 0 {
		if shared := (rowRange{max(a[0].from, b[0].from), min(a[0].to, b[0].to)}); shared.from < shared.to {
			common = append(common, shared)
		}
		if a[0].to < b[0].to {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return common
}
