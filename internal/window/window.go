// Package window reads and prints times, and places them in windows. A time that is a plain number is in
// milliseconds since 1970.
package window

import (
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"time"
)

// Limits on a Spec.
const (
	maxOverlap = 100_000
	maxSize    = 100 * 366 * 24 * time.Hour
)

// Month is the unit of lengths in calendar months. It is a mean month and a nanosecond, so that such
// lengths compare rightly with fixed ones, and never equal one: those are whole milliseconds.
const Month = 2629746*time.Second + time.Nanosecond

// ParseMonths reads a length such as 3mo or 1y.
func ParseMonths(text string) (length time.Duration, ok bool) {
	for suffix, unit := range map[string]uint64{"mo": 1, "y": 12} {
		if digits, found := strings.CutSuffix(text, suffix); found {
			n, err := strconv.ParseUint(digits, 10, 32)
			return time.Duration(min(n*unit, uint64(maxSize/Month)+1)) * Month, err == nil && n > 0 // Check names the limit
		}
	}
	return 0, false
}

func inMonths(length time.Duration) bool { return length > 0 && length%Month == 0 }

// Spec describes windows of length Size that start every Slide.
type Spec struct {
	Size, Slide time.Duration
	Zone        *time.Location
}

// Check refuses windows that would leave records out, or put each in a huge number.
func (s Spec) Check() error {
	isMilliseconds := func(length time.Duration) bool { return length > 0 && length%time.Millisecond == 0 }
	switch {
	case inMonths(s.Size) != inMonths(s.Slide):
		return errors.New("--window and --slide must both be in months or years, or neither")
	case !inMonths(s.Size) && (!isMilliseconds(s.Size) || !isMilliseconds(s.Slide)):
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

// String spells the options. Stored states and partials are known by this text, so it must never change.
func (s Spec) String() string {
	if inMonths(s.Size) {
		return fmt.Sprintf("--window %dmo --slide %dmo --tz %s", int64(s.Size/Month), int64(s.Slide/Month), s.Zone)
	}
	return fmt.Sprintf("--window %gs --slide %gs --tz %s", s.Size.Seconds(), s.Slide.Seconds(), s.Zone)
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
	location      *time.Location
	layout        string

	pane, paneEnd int64 // the last answer of Pane
}

// NewCalendar returns the calendar of a checked Spec.
func NewCalendar(s Spec) *Calendar {
	pane := s.Size
	for other := s.Slide; other != 0; {
		pane, other = other, pane%other
	}
	c := &Calendar{length: int64(s.Size / pane), location: s.Zone, layout: time.RFC3339}
	z := &zone{location: s.Zone}
	if inMonths(s.Size) {
		c.panes, c.starts = &monthGrid{z, int64(pane / Month)}, &monthGrid{z, int64(s.Slide / Month)}
		return c
	}
	slide, origin := s.Slide.Milliseconds(), int64(0)
	if slide%week == 0 {
		origin = firstMonday
	}
	if slide%1000 != 0 {
		c.layout = MilliLayout
	}
	c.panes, c.starts = &clockGrid{z, pane.Milliseconds(), origin}, &clockGrid{z, slide, origin}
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

// Next returns the start of the first window that starts after t.
func (c *Calendar) Next(t int64) int64 { return c.starts.advance(t, 1) }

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
	return time.UnixMilli(start).In(c.location).AppendFormat(dst, c.layout)
}
