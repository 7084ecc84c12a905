package spec

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"mrtools/internal/batch"
	"mrtools/internal/decimal"
	"mrtools/internal/hint"
	"mrtools/internal/window"
)

// Period is the values of --since and --until, and where a record has its time.
type Period struct {
	Since, Until string
	Field        string // a list, if the date and the time of day are apart; "" for the log format's own
	Format       string // "" for the usual forms

	Now time.Time `json:",omitzero"` // from which a length of time counts back; zero for that of the job
}

// IsZero reports whether all records are wanted.
func (p Period) IsZero() bool { return p.Since == "" && p.Until == "" }

// Bounds returns the times of --since and --until, each of which is nil if it was not given.
func (o Options) Bounds() (since, until *window.Time, err error) {
	now := o.Period.Now
	if now.IsZero() {
		now = batch.Now()
	}
	zone, err := o.Location()
	if err == nil {
		since, err = readBound("--since", o.Period.Since, zone, now)
	}
	if err == nil {
		until, err = readBound("--until", o.Period.Until, zone, now)
	}
	if err == nil && since != nil && until != nil && since.Compare(*until) > 0 {
		err = hint.Errorf("a length of time counts back from now, as in --since 2h --until 1h", "--since is later than --until")
	}
	return since, until, err
}

func readBound(option, text string, zone *time.Location, now time.Time) (*window.Time, error) {
	if text == "" {
		return nil, nil
	}
	if length, isLength := lengthAgo(text); isLength {
		at := now.Truncate(time.Second).Add(-length)
		return &window.Time{Seconds: at.Unix(), Nanos: int32(at.Nanosecond()), Form: window.InUTC}, nil
	}
	t, err := window.NewParser("", zone, batch.Now()).ParseTime([]byte(text))
	remedy := "give a time such as 2026-03-01 or 2026-03-01T09:00, or a length of time such as 15m, 2h or 7d"
	if errors.Is(err, window.ErrNoZone) {
		remedy = "give --tz Local or --tz UTC, or the zone's name, such as --tz Europe/Berlin"
	}
	if err != nil {
		return nil, hint.Errorf(remedy, "bad value %q for %s: it %w", text, option, err)
	}
	return &t, nil
}

// lengthAgo reads a bound that counts back from now. A bare number does so unless it could be a year, a date or an epoch time.
func lengthAgo(text string) (length time.Duration, isLength bool) {
	const firstEpoch = 1e8
	if _, notNumber := decimal.Split([]byte(text)); notNumber == nil {
		seconds, _ := strconv.ParseFloat(text, 64)
		if _, err := window.NewParser("", time.UTC, batch.Now()).ParseTime([]byte(text)); err != nil || seconds >= firstEpoch {
			return 0, false
		}
	}
	length, err := window.ParseLength(strings.TrimPrefix(text, "-"))
	return length, err == nil
}

// countsFromNow reports whether a bound depends on the clock.
func (p Period) countsFromNow() bool {
	_, since := lengthAgo(p.Since)
	_, until := lengthAgo(p.Until)
	return since || until
}
