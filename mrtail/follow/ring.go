package follow

import (
	"strings"
	"time"
)

// A ring is a set of names that differ only in the weekday, such as postgresql-Mon.log. Its writer goes round, and
// overwrites each in its turn. A file that was read after the writer had left it loses nothing by that.

// ringOf returns a path without its weekday, or "" if it has none.
func ringOf(path string) string {
	start := strings.LastIndexByte(path, '/') + 1
	for day := time.Sunday; day <= time.Saturday; day++ {
		before, after, found := strings.Cut(path[start:], day.String()[:3])
		after = strings.TrimPrefix(after, day.String()[3:])
		if found && (after == "" || !isLetter(after[0])) {
			return path[:start] + before + wildcard + after
		}
	}
	return ""
}

// markSuperseded notes the live files that have been read to their ends since their writer left them.
func (r *Reader) markSuperseded() {
	var members []*family
	newest := map[string]int64{}
	for _, s := range r.sources {
		if f, ok := s.(*family); ok && f.ring != "" && f.fault == nil && f.current() != nil {
			members, newest[f.ring] = append(members, f), max(newest[f.ring], f.current().Stamp.Modified)
		}
	}
	for _, f := range members {
		c := f.current()
		c.Superseded = c.Stamp.Size >= 0 && newest[f.ring] > c.Stamp.Modified
	}
}
