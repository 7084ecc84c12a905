package window

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	_ "time/tzdata"
)

func location(t testing.TB, name string) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func millis(t *testing.T, text string) int64 {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.UnixMilli()
}

func TestWindowsAroundClockChanges(t *testing.T) {
	for _, c := range []struct {
		zone      string
		size      time.Duration
		at, start string
		length    time.Duration
	}{
		{"UTC", time.Minute, "1969-12-31T23:58:59Z", "1969-12-31T23:58:00Z", time.Minute},
		{"UTC", 168 * time.Hour, "2024-01-07T23:00:00Z", "2024-01-01T00:00:00Z", 168 * time.Hour},
		{"Europe/Berlin", 24 * time.Hour, "2024-03-31T12:00:00Z", "2024-03-31T00:00:00+01:00", 23 * time.Hour},
		{"Europe/Berlin", 24 * time.Hour, "2024-10-27T12:00:00Z", "2024-10-27T00:00:00+02:00", 25 * time.Hour},
		{"Europe/Berlin", time.Hour, "2024-10-27T00:30:00Z", "2024-10-27T02:00:00+02:00", time.Hour},
		{"Europe/Berlin", time.Hour, "2024-10-27T01:30:00Z", "2024-10-27T02:00:00+01:00", time.Hour},
		{"Europe/Berlin", 2 * time.Hour, "2024-10-27T01:30:00Z", "2024-10-27T02:00:00+02:00", 3 * time.Hour},
		{"Europe/Berlin", 2 * time.Hour, "2024-03-31T01:30:00Z", "2024-03-31T03:00:00+02:00", time.Hour},
		{"Europe/Berlin", 24 * time.Hour, "2040-12-31T12:00:00Z", "2040-12-31T00:00:00+01:00", 24 * time.Hour},
		{"America/Havana", 24 * time.Hour, "2024-03-10T12:00:00Z", "2024-03-10T01:00:00-04:00", 23 * time.Hour},
		{"America/Havana", 24 * time.Hour, "2024-11-03T12:00:00Z", "2024-11-03T00:00:00-04:00", 25 * time.Hour},
		{"Asia/Kathmandu", time.Hour, "2024-01-01T00:00:00Z", "2024-01-01T05:00:00+05:45", time.Hour},
	} {
		calendar := NewCalendar(Spec{c.size, c.size, location(t, c.zone)})
		start := calendar.Pane(millis(t, c.at))
		got, length := string(calendar.AppendStart(nil, start)), time.Duration(calendar.End(start)-start)*time.Millisecond
		if got != c.start || length != c.length {
			t.Errorf("%v: the window starts at %s and lasts %v", c, got, length)
		}
	}
}

// Whatever the zone does, panes must tile time, and all of a pane must lie in the same windows.
func TestPanesTileTheWindows(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	steps := []time.Duration{10, 25, 30, 45, 60, 90, 120, 360, 1440, 2880, 10080}
	for _, name := range []string{"UTC", "Europe/Berlin", "America/Havana", "Australia/Lord_Howe", "Pacific/Apia"} {
		zone := location(t, name)
		for range 400 {
			size, slide := steps[r.IntN(len(steps))]*time.Minute, steps[r.IntN(len(steps))]*time.Minute
			spec := Spec{max(size, slide), min(size, slide), zone}
			at := time.Date(2011+30*r.IntN(2), time.Month(1+r.IntN(12)), 1, 0, 0, 0, 0, zone)
			if _, change := at.ZoneBounds(); !change.IsZero() {
				at = change
			}
			checkPane(t, spec, at.UnixMilli()+(r.Int64N(49)-24)*900_000-r.Int64N(2))
		}
	}
}

func checkPane(t *testing.T, spec Spec, at int64) {
	t.Helper()
	windows := func(at int64) (bounds []int64) {
		for start, end := range NewCalendar(spec).Covering(at) {
			bounds = append(bounds, start, end)
		}
		return bounds
	}
	c := NewCalendar(spec)
	pane, end := c.Pane(at), c.paneEnd
	if at < pane || at >= end || NewCalendar(spec).Pane(end-1) != pane || c.Pane(end) != end {
		t.Fatalf("%v: %d is given the pane from %d to %d", spec, at, pane, end)
	}
	if covering := windows(pane); len(covering) == 0 || !slices.Equal(covering, windows(end-1)) || !spec.Slides() && len(covering) != 2 {
		t.Fatalf("%v: the pane from %d to %d lies in %v and in %v", spec, pane, end, covering, windows(end-1))
	}
}

func TestParse(t *testing.T) {
	now := time.Date(2025, 1, 2, 0, 0, 0, 0, time.UTC)
	for _, c := range [][3]string{
		{"", "-61", "1969-12-31T23:58:59Z"},
		{"", "-0.0001", "1969-12-31T23:59:59.999Z"},
		{"", " 1700000000.25 ", "2023-11-14T22:13:20.25Z"},
		{"", "1700000000250", "2023-11-14T22:13:20.25Z"},
		{"", "1.7e9", "2023-11-14T22:13:20Z"},
		{"", "2024-07-01", "2024-06-30T22:00:00Z"},
		{"", "2024-07-01 12:30", "2024-07-01T10:30:00Z"},
		{"", "2024-07-01 12:30:01,5 -0130", "2024-07-01T14:00:01.5Z"},
		{"", "2024-07-01 12:30:01+02", "2024-07-01T10:30:01Z"},
		{"", "20240701T123001Z", "2024-07-01T12:30:01Z"},
		{"", "2016-12-31T23:59:60Z", "2016-12-31T23:59:59Z"},
		{"", "2024-02-29T24:00:00 UTC", "2024-03-01T00:00:00Z"},
		{"", "2024-10-27T02:30:00", "2024-10-27T00:30:00Z"},
		{"", "2024-03-31T02:30:00", "2024-03-31T01:30:00Z"},
		{"", "2024-03-31T03:00:00", "2024-03-31T01:00:00Z"},
		{"%d/%b/%Y:%T %z", "03/Mar/2024:10:00:00 -0500", "2024-03-03T15:00:00Z"},
		{"%F %T %Z", "2024-07-01 12:00:00 CEST", "2024-07-01T10:00:00Z"},
		{"%b %e %T", "Dec 31 23:00:00", "2024-12-31T22:00:00Z"},
		{"%b %e %T", "Jan  2 01:00:00", "2025-01-02T00:00:00Z"},
		{"%Y %j", "2024 061", "2024-02-29T23:00:00Z"},
		{"%s", "1709251200", "2024-03-01T00:00:00Z"},
		{"%s", "202603", "1970-01-03T08:16:43Z"},
		{"%s.%N", "-1.25", "1969-12-31T23:59:58.75Z"},
		{"", "1700000000250999", "2023-11-14T22:13:20.25Z"},
		{"", "1700000000250999999", "2023-11-14T22:13:20.25Z"},
		{"", "1.70000000025e18", "2023-11-14T22:13:20.25Z"},
		{"", "253402300799999", "9999-12-31T23:59:59.999Z"},
		{"", "20240701 123001", "2024-07-01T10:30:01Z"},
		{"", "Mar  1 09:00:00", "2024-03-01T08:00:00Z"},
		{"", "Jan  4 09:00:00.125", "2025-01-04T08:00:00.125Z"},
		{"", "Jan 12 09:00:00", "2024-01-12T08:00:00Z"},
		{"spreadsheet", "46082", "2026-02-28T23:00:00Z"},
		{"spreadsheet", "46082.3333333333", "2026-03-01T07:00:00Z"},
		{"", "Feb 29 09:00:00", "2024-02-29T08:00:00Z"},
		{"", "[03/Mar/2024:10:00:00 -0500]", "2024-03-03T15:00:00Z"},
		{"", "Wed, 01 Jul 2026 23:30:00 GMT", "2026-07-01T23:30:00Z"},
		{"", "Wed, 1 Jul 2026 23:30:00 +0100", "2026-07-01T22:30:00Z"},
		{"", "Wed Jul  1 23:30:00 2026", "2026-07-01T21:30:00Z"},
		{"", "Wed Jul  1 23:30:00 CET 2026", "2026-07-01T22:30:00Z"},
		{"", "2024/07/01 12:30:01", "2024-07-01T10:30:01Z"},
		{"", "2024-07", "2024-06-30T22:00:00Z"},
		{"%b %d %T", "Mar  1 09:00:00", "2024-03-01T08:00:00Z"},
		{"%B %e, %Y %I:%M %p", "MARCH 1, 2024 12:05 am", "2024-02-29T23:05:00Z"},
		{"%D %R %p", "3/1/69 01:05 PM", "1969-03-01T12:05:00Z"},
		{"%F %T %Z", "2024-10-27 02:30:00 CET", "2024-10-27T01:30:00Z"},
		{"%F %T %Z", "2024-10-27 02:30:00 CEST", "2024-10-27T00:30:00Z"},
		{"%Y-Q%q", "2024-Q3", "2024-06-30T22:00:00Z"},
	} {
		if got, err := NewParser(c[0], location(t, "Europe/Berlin"), now).Parse([]byte(c[1])); err != nil || got != millis(t, c[2]) {
			t.Errorf("%q: got %v, %v", c, time.UnixMilli(got).UTC(), err)
		}
	}
	for _, c := range []struct {
		format, text string
		want         error
	}{
		{"", "01/02/2024", ErrSyntax}, {"", "2024-13-01", ErrSyntax}, {"", "2024-01-01T24:00:01", ErrSyntax},
		{"", "2024-01-01 10:00 EST", ErrSyntax}, {"", "2023-02-29", errDate}, {"", "2023-00-01", errDate},
		{"", "-1e14", errRange}, {"", "1e30", errRange}, {"", "9999999999999999999", errRange},
		{"", "2026", ErrAmbiguous}, {"", "202603", ErrAmbiguous}, {"", "202603.0", ErrAmbiguous}, {"", "2026060", ErrAmbiguous},
		{"", "19650301", ErrAmbiguous}, {"", "2026030109", ErrAmbiguous}, {"", "20260301090000.5", ErrAmbiguous},
		{"", "20260301090000123", ErrAmbiguous}, {"%Y %j", "2023 366", errDate}, {"%G-W%V", "2024-W53", errDate},
		{"%d.%m.%Y", "31.02.2024", errDate}, {"%F %Z", "2024-01-01 EST", errZoneName},
	} {
		if _, err := NewParser(c.format, time.UTC, now).Parse([]byte(c.text)); !errors.Is(err, c.want) {
			t.Errorf("%q: got %v, want %v", c.text, err, c.want)
		}
	}
}

func TestCalendarMonths(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for _, name := range []string{"UTC", "Pacific/Kiritimati", "Pacific/Pago_Pago", "America/Asuncion", "America/Havana"} {
		zone := location(t, name)
		for range 500 {
			text := []string{"1mo", "3mo", "6mo", "1y", "10y"}[r.IntN(5)]
			size, _ := ParseMonths(text)
			months, spec := int(size/Month), Spec{size, size, zone}
			at := time.Date(1950+r.IntN(100), time.Month(1+r.IntN(12)), 1, 0, 0, 0, 0, zone).UnixMilli() + (r.Int64N(5)-2)*3600_000 - r.Int64N(2)
			step := func(t int64) int64 {
				local := time.UnixMilli(t).In(zone)
				return floorTo(int64((local.Year()-1970)*12+int(local.Month())-1), int64(months))
			}
			c := NewCalendar(spec)
			start := c.Pane(at)
			end := c.End(start)
			if spec.Check() != nil || step(start) != step(at) || step(start-1) == step(at) || step(end-1) != step(at) || step(end) == step(at) || c.Next(start) != end {
				t.Fatalf("%s in %s: %v lies from %v to %v", text, name, time.UnixMilli(at).In(zone), time.UnixMilli(start).In(zone), time.UnixMilli(end).In(zone))
			}
			checkPane(t, Spec{size + 5*Month, size, zone}, at)
		}
	}
	huge, _ := ParseMonths("4000000000y")
	for _, spec := range []Spec{{Month, 24 * time.Hour, time.UTC}, {huge, huge, time.UTC}} {
		if spec.Check() == nil {
			t.Errorf("%v is allowed", spec)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"2024-02-29T23:59:59.123456+05:45", "0001-01-01T00:00:00Z", "20240101T00", "-1.5", " ", "2024-01-01T"} {
		f.Add(seed)
	}
	zone := location(f, "Europe/Berlin")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := NewParser("", zone, time.Time{}).Parse([]byte(text))
		if want, wrong := time.Parse(time.RFC3339Nano, text); wrong == nil && want.Format(time.RFC3339Nano) == text && err == nil && got != want.UnixMilli() {
			t.Fatalf("%q reads as %d, want %d", text, got, want.UnixMilli())
		}
		if err == nil {
			checkPane(t, Spec{time.Hour, time.Hour, zone}, got)
		}
	})
}
