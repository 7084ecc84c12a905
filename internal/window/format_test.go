package window

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"mrtools/internal/clitest"
)

func randomTime(r *rand.Rand) Time {
	return Time{Seconds: r.Int64N(4e9) - 2e8, Nanos: r.Int32N(1e9) >> r.IntN(30)}
}

func TestDatesAgreeWithPackageTime(t *testing.T) {
	for days := int64(earliest/daySeconds - 40_000); days < latest/daySeconds+40_000; days += 3 {
		want := time.Unix(days*daySeconds, 0).UTC()
		year, month, day := dateFromDays(days)
		if y, m, d := want.Date(); year != int64(y) || month != int64(m) || day != int64(d) || daysFromDate(year, month, day) != days || weekday(days) != int64(want.Weekday()) {
			t.Fatalf("day %d is %d-%d-%d, want %v", days, year, month, day, want)
		}
	}
}

func TestFormatterAgreesWithGNUDate(t *testing.T) {
	if exec.Command("date", "--version").Run() != nil {
		clitest.Missing(t, "GNU date")
	}
	const format = "%a %A %b %B %c %C %d %D %e %F %g %G %h %H %I %j %k %l %m %M %N %3N %p %P %q %r %R %s %S %T %u %U %V %w %W %x %X %y %Y %z %:z %::z %Z %% %-d %_m %0e %-j"
	r := rand.New(rand.NewPCG(3, 3))
	for _, name := range []string{"UTC", "America/St_Johns", "Asia/Kathmandu"} {
		f, err := NewFormatter(format, location(t, name))
		if err != nil {
			t.Fatal(err)
		}
		var input, got []byte
		for range 2000 {
			at := randomTime(r)
			at.Seconds = max(at.Seconds, -at.Seconds)
			input = fmt.Appendf(input, "@%d.%09d\n", at.Seconds, at.Nanos)
			got, _ = f.Append(got, at)
			got = append(got, '\n')
		}
		cmd := exec.Command("date", "-f-", "+"+format)
		cmd.Env = []string{"TZ=" + name, "LC_ALL=C"}
		want := strings.Split(clitest.Run(t, cmd, string(input)).Stdout, "\n")
		for i, line := range strings.Split(string(got), "\n") {
			if line != want[i] {
				t.Fatalf("got  %s\nwant %s", line, want[i])
			}
		}
	}
}

func TestParserReadsWhatIsPrinted(t *testing.T) {
	r, zone := rand.New(rand.NewPCG(4, 4)), location(t, "America/New_York")
	for _, format := range []string{
		"%F %T.%N %Z", "%Y%m%d%H%M%S%N%z", "%A, %B %-d %Y %l:%M:%S,%N %P %:z", "%C%y %j %r %N %z", "%+ %N",
		"%G-W%V-%u %T.%N%z", "%Y %U %w %T.%N%z", "%Y %W %a %T.%N%z", "%v%k%M%S.%N %Z", "%s %N",
	} {
		f, err := NewFormatter(format, zone)
		if err != nil {
			t.Fatal(err)
		}
		p, text := NewParser(format, zone, time.Now()), make([]byte, 0, 100)
		roundTrip := func() {
			want := randomTime(r)
			text, _ = f.Append(text[:0], want)
			if got, err := p.ParseTime(text); err != nil || got.Seconds != want.Seconds || got.Nanos != want.Nanos {
				t.Fatalf("%q in %q reads as %v, %v; want %v", text, format, got, err, want)
			}
		}
		if n := testing.AllocsPerRun(5000, roundTrip); n > 0 {
			t.Errorf("%q allocates %v times for a record", format, n)
		}
	}
}

func TestTextsThatDoNotFit(t *testing.T) {
	for _, c := range [][2]string{
		{"%d/%m/%Y", "01/03/26"}, {"%H%M", "130"}, {"%Y%m%d", "2026031"}, {"%d %H", "112"}, {"%F", "2026-03-01x"},
		{"%R %p", "13:00 AM"}, {"%T", "24:00:01"}, {"%b", "Marc"}, {"%s", "2026-03-01"}, {"%Q", "1"},
	} {
		if got, err := NewParser(c[0], time.UTC, time.Now()).ParseTime([]byte(c[1])); err == nil {
			t.Errorf("%q reads as %v", c, got)
		}
	}
	for _, format := range []string{"%", "%Q", "%:::z", "%10N", "%-b", "%5Y"} {
		if CheckFormat(format) == nil {
			t.Errorf("%q passes for a format", format)
		}
	}
}

func TestNumbersThatCouldBeDates(t *testing.T) {
	parse := func(now int64, first, text string) error {
		p := NewParser("", time.UTC, time.Unix(now, 0))
		p.Settle([]byte(first))
		_, err := p.Parse([]byte(text))
		return err
	}
	if err := errors.Join(parse(0, "17", "202603"), parse(2026030000, "", "2026030109")); err != nil {
		t.Error(err)
	}
	for _, first := range []string{"", "NA", "202602", "2026-02-01"} {
		if err := parse(0, first, "202603"); !errors.Is(err, ErrAmbiguous) {
			t.Errorf("after %q: %v", first, err)
		}
	}
}

func TestTheYearFollowsALongRun(t *testing.T) {
	p := NewParser("", time.UTC, time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC))
	p.nowSetAt = p.nowSetAt.AddDate(0, -7, 0)
	if got, err := p.Parse([]byte("Dec 28 09:00:00")); err != nil || got != millis(t, "2026-12-28T09:00:00Z") {
		t.Errorf("got %v, %v", time.UnixMilli(got).UTC(), err)
	}
}

func TestUnknownZoneRefusesOnlyLocalTimes(t *testing.T) {
	for text, refused := range map[string]bool{"2026-03-01T09:00": true, "Mar  1 09:00:00": true, "2026-03-01T09:00Z": false, "1700000000": false} {
		if _, err := NewParser("", UnknownZone, time.Now()).Parse([]byte(text)); errors.Is(err, ErrAmbiguous) != refused || !refused && err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}

// Each format that a remedy offers must read the text, in the way that the remedy says.
func TestRemediesWork(t *testing.T) {
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range [][]string{
		{"", "202603", "2026-03-01T00:00:00Z", "1970-01-03T08:16:43Z"},
		{"", "20260301090000123", "2026-03-01T09:00:00.123Z", "2612-01-10T05:24:50Z"},
		{"", "03/04/2026 09:00", "2026-04-03T09:00:00Z", "2026-03-04T09:00:00Z"},
		{"", "31.03.2026", "2026-03-31T00:00:00Z"},
		{"", "3/31/2026 9:05:00 PM", "2026-03-31T21:05:00Z"},
		{"", "Mar 1, 2026", "2026-03-01T00:00:00Z"},
		{"%d/%m/%Y", "2026-03-01 09:00:00+02:00", "2026-03-01T07:00:00Z"},
		{"%F", "1700000000250999", "2023-11-14T22:13:20.25Z"},
		{"", "NA"}, {"%F", "time"},
	} {
		p, text := NewParser(c[0], time.UTC, now), []byte(c[1])
		_, err := p.Parse(text)
		remedy := p.Remedy(text, err, AsOption)
		offers := regexp.MustCompile(`'(.*?)'`).FindAllStringSubmatch(remedy, -1)
		if len(offers) != len(c)-2 {
			t.Fatalf("%q: %v: %s", c, err, remedy)
		}
		for i, offer := range offers {
			if got, err := NewParser(offer[1], time.UTC, now).Parse(text); err != nil || got != millis(t, c[2+i]) {
				t.Errorf("%q as %s: %v, %v", text, offer[0], time.UnixMilli(got).UTC(), err)
			}
		}
	}
}

func FuzzFormat(f *testing.F) {
	for _, seed := range [][2]string{{"%c", "Sun Mar  1 09:00:00 2026"}, {"%G-W%V-%u %r", "2026-W53-7 12:00:00 AM"}, {"%s.%3N%Z", "-1.5CET"}, {"%e%k %::z", " 1 2 +01:00:30"}} {
		f.Add(seed[0], seed[1])
	}
	zone := location(f, "Europe/Berlin")
	f.Fuzz(func(t *testing.T, format, text string) {
		p := NewParser(format, zone, time.Unix(1.8e9, 0))
		got, err := p.ParseTime([]byte(text))
		if err != nil {
			p.Remedy([]byte(text), err, AsOption)
			return
		}
		formatter, err := NewFormatter(format, zone)
		if err == nil {
			_, err = formatter.Append(nil, got)
		}
		if err != nil || got.Nanos < 0 || got.Nanos >= 1e9 {
			t.Fatalf("%q in %q reads as %v, which prints with %v", text, format, got, err)
		}
	})
}

func BenchmarkReformat(b *testing.B) {
	for _, format := range []string{"%d/%b/%Y:%T %z", "%FT%TZ"} {
		var texts [][]byte
		r := rand.New(rand.NewPCG(5, 5))
		in, _ := NewFormatter(format, time.UTC)
		for range 1024 {
			text, _ := in.Append(nil, randomTime(r))
			texts = append(texts, text)
		}
		p, dst := NewParser(strings.TrimSuffix(format, "%FT%TZ"), time.UTC, time.Now()), []byte(nil)
		out, _ := NewFormatter("%Y-%m-%d %H:%M:%S", time.UTC)
		b.Run(format, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				at, _ := p.ParseTime(texts[i%1024])
				dst, _ = out.Append(dst[:0], at)
			}
		})
	}
}
