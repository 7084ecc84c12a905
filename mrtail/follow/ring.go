package follow

import (
	"path/filepath"
	"slices"
	"time"
)

// ring is a set of names that a writer goes round, overwriting each in its turn, as PostgreSQL does with
// postgresql-Mon.log. A file that was read after the writer had left it loses nothing by that.
type ring struct {
	pattern string        // "" if the name has no serial
	lead    time.Duration // how much newer another file must be to show that the writer has left
}

func ringOf(path string) *ring {
	parsed := parseName(filepath.Base(path), nil)
	if len(parsed.serial) == 0 {
		return &ring{}
	}
	r := &ring{pattern: filepath.Join(filepath.Dir(path), parsed.pattern)}
	if !slices.ContainsFunc(parsed.serial, isCalendarWord) {
		r.lead = 12 * time.Hour // numbers may as well tell writers apart as hours or days
	}
	return r
}

// markSuperseded notes the live files that have been read to their ends since their writer left them.
func (r *Reader) markSuperseded() {
	var members []*family
	newest := map[string]int64{}
	for _, s := range r.sources {
		f, ok := s.(*family)
		if !ok || f.fault != nil || f.current() == nil {
			continue
		}
		if f.ring == nil {
			f.ring = ringOf(string(f.Path))
		}
		if f.ring.pattern != "" {
			members, newest[f.ring.pattern] = append(members, f), max(newest[f.ring.pattern], f.current().Stamp.Modified)
		}
	}
	for _, f := range members {
		c := f.current()
		c.Superseded = c.Stamp.Size >= 0 && newest[f.ring.pattern]-c.Stamp.Modified > int64(f.ring.lead)
	}
}

// isOverwritten reports whether a file named for a weekday or month has had its turn again, with as many bytes.
func (m *matching) isOverwritten(c *Cursor) bool {
	return c.Superseded && isRewritten(m.live, c) && ringOf(m.target).lead == 0 && !wasTouched(m.live.info) && !m.hasMoved()
}
