package window

import "cmp"

// The range of times, in seconds.
const (
	earliest = -62135596800
	latest   = 253402300799
)

// Time is an instant, to the nanosecond.
type Time struct {
	Seconds int64 // since 1970
	Nanos   int32 // after that
	Form    Form
}

// Form is how a time's text placed it among the zones.
type Form uint8

// The forms.
const (
	Zoneless Form = iota // it was read in the parser's zone
	InUTC
	WithOffset // from UTC, other than 0
	Epoch      // it is a number
)

// Compare returns -1, 0 or 1 as t is before, at or after other. All tools order times by it.
func (t Time) Compare(other Time) int {
	if t.Seconds != other.Seconds {
		return cmp.Compare(t.Seconds, other.Seconds)
	}
	return cmp.Compare(t.Nanos, other.Nanos)
}

// inZone turns a reading of the clocks of a zone, which are so many seconds ahead of UTC, into a time.
func (t Time) inZone(offset int64) Time {
	if offset == 0 {
		return Time{t.Seconds, t.Nanos, InUTC}
	}
	return Time{t.Seconds - offset, t.Nanos, WithOffset}
}
