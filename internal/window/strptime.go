package window

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"mrtools/internal/memory"
)

var errZoneName = errors.New("has a zone name that --tz does not know")

// strptime closes the gaps in timefmt, which takes February 31 for March 3, a missing year for 1900,
// and an unknown zone name for UTC.
type strptime struct {
	format   string
	location *time.Location
	now      time.Time
	hasYear  bool
	byName   bool // the zone is known only by its name
	mismatch error
}

func newStrptime(format string, location *time.Location, now time.Time) *strptime {
	var verbs string
	for _, piece := range strings.Split(strings.ReplaceAll(format, "%%", ""), "%")[1:] {
		piece = strings.TrimLeft(piece, ":")
		verbs += piece[:min(1, len(piece))]
	}
	return &strptime{
		format: format, location: location, now: now,
		hasYear:  strings.ContainsAny(verbs, "YyGgFDxcsv+"),
		byName:   strings.ContainsAny(verbs, "Z+") && !strings.Contains(verbs, "z"),
		mismatch: fmt.Errorf("does not fit the time format %q", format),
	}
}

func (s *strptime) parse(text []byte) (int64, error) {
	if s.hasYear {
		return s.parseAs(memory.String(text), s.format)
	}
	inYear := func(year int) (int64, error) {
		return s.parseAs(string(text)+" "+strconv.Itoa(year), s.format+" %Y")
	}
	// A month's allowance lets a January line be read on a clock that still says December.
	limit := s.now.AddDate(0, 1, 0)
	if t, err := inYear(limit.Year()); err == nil && t <= limit.UnixMilli() {
		return t, nil
	}
	return inYear(limit.Year() - 1)
}

func (s *strptime) parseAs(text, format string) (int64, error) {
	t, err := timefmt.ParseInLocation(text, format, s.location)
	if err != nil {
		return 0, s.mismatch
	}
	if name, offset := t.Zone(); s.byName && offset == 0 && t.Location() != s.location && name != "UTC" && name != "GMT" {
		return 0, errZoneName
	}
	// A day past the month's end lands in the first three of the next. The last %d read wins, so this
	// shows which month was written. Formats that count days in other ways name no month.
	if _, month, day := t.Date(); day <= 3 && month > time.February {
		first, err := timefmt.ParseInLocation(text+" 15", format+" %d", s.location)
		if err == nil && first.Month() == month-1 {
			return 0, errDate
		}
	}
	return t.UnixMilli(), nil
}
