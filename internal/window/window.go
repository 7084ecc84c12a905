package window

import (
	"errors"
	"fmt"
	"iter"
	"time"
)

// Limits on a Spec.
const (
	maxOverlap = 100_000
	maxSize    = 100 * 366 * 24 * time.Hour
)

// Spec describes windows of length Size that start every Slide.
type Spec struct {
	Size, Slide time.Duration
	Zone        *time.Location
}

// Check refuses windows that would leave records out, or put each in a huge number.
func (s Spec) Check() error {
	switch {
	case s.Size <= 0 || s.Slide <= 0 || s.Size%time.Millisecond != 0 || s.Slide%time.Millisecond != 0:
		return errors.New("--window and --slide must be whole milliseconds, above zero")
	case s.Size > maxSize:
		return errors.New("--window is longer than the limit of 100 years")
	case s.Slide > s.Size:
		return errors.New("--slide is longer than --window, so some records would be in no window")
	case s.Size/s.Slide > maxOverlap:
		return fmt.Errorf("--window is more than the limit of %d times --slide", maxOverlap)
	}
	return nil
}

// Slides reports whether windows overlap.
func (s Spec) Slides() bool { return s.Slide < s.Size }

// Calendar answers questions about the windows of a Spec. Each thread needs its own.
//
// A pane is the longest stretch that no window begins or ends within. Records are counted once, in
// their pane, and panes are then merged into the windows that cover them.
type Calendar struct {
	panes, starts grid
	length        int64 // of a window, in panes
	layout        string

	pane, paneEnd int64 // the last answer of Pane
}

// NewCalendar returns the calendar of a checked Spec.
func NewCalendar(s Spec) *Calendar {
	size, slide := s.Size.Milliseconds(), s.Slide.Milliseconds()
	pane := size
	for other := slide; other != 0; {
		pane, other = other, pane%other
	}
	c := &Calendar{panes: newGrid(pane, s.Zone), starts: newGrid(slide, s.Zone), length: size / pane, layout: time.RFC3339}
	c.panes.origin = c.starts.origin
	if slide%1000 != 0 {
		c.layout = MilliLayout
	}
	return c
}

// MilliLayout is RFC 3339 with milliseconds. Its width is fixed, so that such times sort as text.
const MilliLayout = "2006-01-02T15:04:05.000Z07:00"

// Pane returns the start of the pane that holds t.
func (c *Calendar) Pane(t int64) int64 {
	if t < c.pane || t >= c.paneEnd {
		c.pane = c.panes.floor(t)
		c.paneEnd = c.panes.advance(t, 1)
	}
	return c.pane
}

// End returns the end of the window that has the given start.
func (c *Calendar) End(start int64) int64 { return c.panes.advance(start, c.length) }

// Covering yields the start and end of each window that holds t, newest first.
func (c *Calendar) Covering(t int64) iter.Seq2[int64, int64] {
	return func(yield func(start, end int64) bool) {
		for start := c.starts.floor(t); ; start = c.starts.floor(start - 1) {
			if end := c.End(start); end <= t || !yield(start, end) {
				return
			}
		}
	}
}

// AppendStart prints the start of a window.
func (c *Calendar) AppendStart(dst []byte, start int64) []byte {
	return time.UnixMilli(start).In(c.panes.location).AppendFormat(dst, c.layout)
}
