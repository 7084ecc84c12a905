package window

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"
)

func TestTheFastPathAgreesWithTheGeneralOne(t *testing.T) {
	r, p, fast := rand.New(rand.NewPCG(3, 4)), NewParser("", time.UTC, time.Now()), 0
	const rounds = 100_000
	for range rounds {
		at := time.Unix(earliest+r.Int64N(latest-earliest), r.Int64N(1e9)).In(time.FixedZone("", 1800*(r.IntN(5)-2)))
		text := at.AppendFormat(nil, []string{time.RFC3339, time.RFC3339Nano, time.DateTime, time.DateOnly, "2006-01-02 15:04:05.000-07"}[r.IntN(5)])
		for range r.IntN(3) {
			text[r.IntN(len(text))] = "0123456789-:/T Z.\xb0"[r.IntN(18)]
		}
		if got, ok := p.readPlainISO(text); ok {
			fast++
			if want, err := p.parseISO(text); err != nil || got != want {
				t.Fatalf("%q is %v; want %v, %v", text, got, want, err)
			}
		}
	}
	if fast < rounds/3 {
		t.Errorf("the fast path took only %d of %d times", fast, rounds)
	}
}

func TestEveryUsualFormMayBeATime(t *testing.T) {
	p := NewParser("", time.UTC, time.Now())
	for _, text := range []string{
		"2026-3", " 2026-03-01 ", "2026/3/1", "20260301T09", "Mar 1 9:0:0", "[1/Mar/2026:09:00:00 +0100]", "1/Mar/2026:09:00:00 Z", "Sun Mar  1 09:00:00 2026",
	} {
		if _, err := p.ParseTime([]byte(text)); err != nil || !MayBeTime([]byte(text)) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestYearsAreCountedBackFromTheFile(t *testing.T) {
	p := NewParser("", time.UTC, time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC))
	for changed, year := range map[time.Time]string{{}: "2026", time.Unix(1, 0): "2026", time.Date(2023, 2, 6, 0, 0, 0, 0, time.UTC): "2023"} {
		p.CountBackFrom(changed)
		for text, want := range map[string]string{"Jan 30 09:00:00": "-01-30T09:00:00Z", "Feb  5 09:00:00": "-02-05T09:00:00Z"} {
			if got, err := p.Parse([]byte(text)); err != nil || got != millis(t, year+want) {
				t.Errorf("%s in a file of %v is %v, %v", text, changed, time.UnixMilli(got).UTC(), err)
			}
		}
	}
}

func TestASpreadsheetsDayIsAmbiguousUnlessTheFirstTimeIsNot(t *testing.T) {
	for first, ambiguous := range map[string]bool{"46082": true, "0": false, "1772355600": false} {
		p := NewParser("", time.UTC, time.Now())
		p.SuspectSpreadsheetDays()
		p.Settle([]byte(first))
		if _, err := p.Parse([]byte("46083.5")); errors.Is(err, ErrAmbiguous) != ambiguous {
			t.Errorf("after %s: %v", first, err)
		}
	}
}

func TestLocalReadsTZAsLibcDoes(t *testing.T) {
	summer := time.Date(2026, 7, 1, 12, 0, 0, 0, time.UTC)
	for setting, want := range map[string]string{
		"JST-9": "21:00 JST", "CET-1CEST,M3.5.0,M10.5.0/3": "14:00 CEST", "<+0545>-5:45": "17:45 +0545", ":Asia/Tokyo": "21:00 JST", "": "12:00 UTC",
		"Europe/Olso": "", "JST": "", "/nonexistent": "", "CET-1CEST,M13.5.0,M10.5.0": "",
	} {
		t.Setenv("TZ", setting)
		portable, err := PortableZone("Local")
		if (err != nil) != (want == "") {
			t.Errorf("TZ=%s: %v", setting, err)
		} else if zone, err := LoadZone(portable); want != "" && (err != nil || summer.In(zone).Format("15:04 MST") != want) {
			t.Errorf("TZ=%s: got %v, %v; want %s", setting, zone, err, want)
		}
	}
}
